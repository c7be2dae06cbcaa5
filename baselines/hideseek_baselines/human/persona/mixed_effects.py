"""Fits a mixed-effects model: weights that all people share, and normal traits that shift each person's."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

_ROUNDS, _HALVINGS, _LARGEST_STEP, _TOLERANCE = 30, 6, 1.0, 3e-3
_PRIOR_PEOPLE = 4  # The covariance that a fit starts from counts as this many people.


class Evidence(Protocol):
    """What one person was seen to do."""

    def log_likelihood(self, weights: np.ndarray) -> float: ...

    def derivatives(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the gradient of the log-likelihood, and the information matrix."""


class MixedFit(NamedTuple):
    weights: np.ndarray
    covariance: np.ndarray  # Of the traits.
    traits: np.ndarray  # [people, traits]: each person's most probable ones.
    information: np.ndarray  # The inverse covariance of the error in `weights`.


def fit_mixed(
    people: Sequence[Evidence],
    directions: np.ndarray,
    start: np.ndarray,
    precision: np.ndarray,
    start_covariance: np.ndarray,
) -> MixedFit:
    """Alternates Newton steps for the weights and traits with EM steps for the covariance (Laplace's method).

    Args:
        directions: [traits, weights], what one unit of each trait adds to a person's weights.
        start, precision: The mean and the precision matrix of the weights' normal prior.
    """

    def log_posterior(weights: np.ndarray, traits: np.ndarray, inverse: np.ndarray) -> float:
        likelihood = sum(
            each.log_likelihood(weights + own @ directions) for each, own in zip(people, traits, strict=True)
        )
        return (
            likelihood
            - (np.sum(traits @ inverse * traits) + (weights - start) @ precision @ (weights - start)) / 2
        )

    weights, covariance, traits = start.copy(), start_covariance, np.zeros((len(people), len(directions)))
    for _ in range(_ROUNDS):
        pairs = (
            each.derivatives(weights + own @ directions) for each, own in zip(people, traits, strict=True)
        )
        gradients, informations = map(np.array, zip(*pairs, strict=True))
        inverse, coupling = np.linalg.inv(covariance), directions @ informations
        errors = np.linalg.inv(coupling @ directions.T + inverse)  # The covariance of each person's traits.
        own_steps = np.einsum("pst,pt->ps", errors, gradients @ directions.T - traits @ inverse)
        responses = errors @ coupling  # How each person's best traits fall as the weights rise.
        information = (
            precision + informations.sum(axis=0) - np.tensordot(coupling, responses, ((0, 1), (0, 1)))
        )
        gradient = gradients.sum(axis=0) - precision @ (weights - start)
        step = np.linalg.solve(information, gradient - np.einsum("ptw,pt->w", coupling, own_steps))
        own_steps -= responses @ step
        step, own_steps = (each / max(abs(step).max() / _LARGEST_STEP, 1) for each in (step, own_steps))
        own_steps /= np.maximum(abs(own_steps).max(axis=1, keepdims=True) / _LARGEST_STEP, 1)
        reached = log_posterior(weights, traits, inverse)
        for _ in range(_HALVINGS):
            if log_posterior(weights + step, traits + own_steps, inverse) >= reached:
                break
            step, own_steps = step / 2, own_steps / 2
        weights, traits, before = weights + step, traits + own_steps, covariance
        scatter = traits.T @ traits + errors.sum(axis=0) + _PRIOR_PEOPLE * start_covariance
        covariance = scatter / (len(people) + _PRIOR_PEOPLE)
        if max(abs(step).max(), abs(covariance - before).max()) < _TOLERANCE:
            break
    return MixedFit(weights, (covariance + covariance.T) / 2, traits, information)
