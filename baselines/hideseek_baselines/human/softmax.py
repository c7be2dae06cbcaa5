"""Maximum likelihood for one choice among several, whose log-odds are linear in their features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.optimize import minimize


@dataclass(frozen=True)
class Decisions:
    """A row for each option, with the options of one decision side by side."""

    features: np.ndarray  # float32[options, features].
    sizes: np.ndarray  # How many options each decision has.
    taken: np.ndarray  # bool[options].
    stands_for: np.ndarray  # How many options a row stands for, where they are sampled.

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def among(self, kept: np.ndarray) -> "Decisions":
        """Those where bool[decisions] holds."""
        rows = np.repeat(kept, self.sizes)
        return Decisions(self.features[rows], self.sizes[kept], self.taken[rows], self.stands_for[rows])

    def log_odds(self, weights: np.ndarray) -> np.ndarray:
        """Of each row, within its decision."""
        scores = self.features @ weights.astype(np.float32) + np.log(self.stands_for, dtype=np.float64)
        scores -= np.repeat(np.maximum.reduceat(scores, self.starts), self.sizes)
        return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), self.starts)), self.sizes)

    def surprises(self, weights: np.ndarray) -> np.ndarray:
        """The negative log-likelihood of each decision, in nats."""
        return -self.log_odds(weights)[self.taken]


def fit_softmax(decisions: Decisions, usual: np.ndarray, firmness: np.ndarray) -> np.ndarray:
    """The likeliest weights, given a normal prior round `usual` whose precision matrix is `firmness`."""
    features = decisions.features

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, shift = decisions.log_odds(weights), weights - usual
        errors = (np.exp(log_odds) - decisions.taken).astype(np.float32)
        pull = firmness @ shift
        return shift @ pull / 2 - log_odds[decisions.taken].sum(), errors @ features + pull

    def curvature(weights: np.ndarray) -> np.ndarray:
        odds = np.exp(decisions.log_odds(weights)).astype(np.float32)[:, None]
        means = np.add.reduceat(odds * features, decisions.starts)
        spread = np.sqrt(odds) * (features - np.repeat(means, decisions.sizes, axis=0))
        return spread.T @ spread + firmness

    options = {"initial_trust_radius": 8.0, "gtol": 1e-5 * len(decisions.sizes), "maxiter": 40}
    return minimize(loss, usual, jac=True, hess=curvature, method="trust-exact", options=options).x


def joined(parts: Sequence[Decisions]) -> Decisions:
    return Decisions(
        *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Decisions))
    )
