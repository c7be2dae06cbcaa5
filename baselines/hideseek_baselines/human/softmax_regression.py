"""Softmax regression (conditional logit): fits choices among options whose logits are linear in features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.optimize import minimize


@dataclass(frozen=True)
class Decisions:
    """Training data with a row for each option. The options of one decision are in consecutive rows."""

    features: np.ndarray  # float32[options, features].
    sizes: np.ndarray  # How many options each decision has.
    taken: np.ndarray  # bool[options].
    multiplicity: np.ndarray  # How many options a row represents: more than 1 if they were sampled.

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def subset(self, kept: np.ndarray) -> "Decisions":
        """Returns the decisions that the mask, bool[decisions], selects."""
        rows = np.repeat(kept, self.sizes)
        return Decisions(self.features[rows], self.sizes[kept], self.taken[rows], self.multiplicity[rows])

    def log_probs(self, weights: np.ndarray) -> np.ndarray:
        """Returns each option's log-probability within its decision."""
        logits = self.features @ weights.astype(np.float32) + np.log(self.multiplicity, dtype=np.float64)
        logits -= np.repeat(np.maximum.reduceat(logits, self.starts), self.sizes)
        return logits - np.repeat(np.log(np.add.reduceat(np.exp(logits), self.starts)), self.sizes)

    def negative_log_likelihoods(self, weights: np.ndarray) -> np.ndarray:
        return -self.log_probs(weights)[self.taken]

    def log_likelihood(self, weights: np.ndarray) -> float:
        return float(self.log_probs(weights)[self.taken].sum())

    def derivatives(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the gradient of the log-likelihood, and the information matrix."""
        probs = np.exp(self.log_probs(weights)).astype(np.float32)[:, None]
        means = np.add.reduceat(probs * self.features, self.starts)
        centred = self.features - np.repeat(means, self.sizes, axis=0)
        scaled = np.sqrt(probs) * centred
        return centred[self.taken].sum(axis=0, dtype=np.float64), scaled.T @ scaled


def fit_softmax(decisions: Decisions, prior_mean: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Returns the most probable weights under a normal prior with this mean and precision matrix."""
    features = decisions.features

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs, shift = decisions.log_probs(weights), weights - prior_mean
        errors = (np.exp(log_probs) - decisions.taken).astype(np.float32)
        prior_gradient = precision @ shift
        value = shift @ prior_gradient / 2 - log_probs[decisions.taken].sum()
        return value, errors @ features + prior_gradient

    def hessian(weights: np.ndarray) -> np.ndarray:
        return decisions.derivatives(weights)[1] + precision

    options = {"initial_trust_radius": 8.0, "gtol": 1e-5 * len(decisions.sizes), "maxiter": 40}
    return minimize(loss, prior_mean, jac=True, hess=hessian, method="trust-exact", options=options).x


def concatenate_decisions(parts: Sequence[Decisions]) -> Decisions:
    return Decisions(
        *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Decisions))
    )
