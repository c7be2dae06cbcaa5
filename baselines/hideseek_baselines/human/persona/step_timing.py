"""How long a step takes, with any pause before it. Log time has a sinh-arcsinh distribution.

Its four parameters, on the last axis, are the location, log scale, skew and log lightness of the tails.
Each is linear in the step's features. Time is counted in usual steps, so most steps take about 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

PARAMETERS = 4
LONGEST = 200.0  # No step takes longer than this many usual ones.
_NUDGE = 1e-5


def _split(parameters: np.ndarray) -> tuple[np.ndarray, ...]:
    location, log_scale, skew, log_tails = np.moveaxis(parameters, -1, 0)
    return location, np.exp(log_scale.clip(-5, 3)), skew.clip(-3, 3), np.exp(log_tails.clip(-2, 2))


def survival(parameters: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The probability that a step takes longer than this."""
    location, scale, skew, tails = _split(parameters)
    with np.errstate(divide="ignore", over="ignore"):
        return ndtr(-np.sinh(tails * np.arcsinh((np.log(times) - location) / scale) - skew))


def sample_times(parameters: np.ndarray, normals: np.ndarray) -> np.ndarray:
    location, scale, skew, tails = _split(parameters)
    log_times = location + scale * np.sinh((np.arcsinh(normals) + skew) / tails)
    return np.exp(np.minimum(log_times, np.log(LONGEST)))


def tick_bounds(waits: np.ndarray, tick: float) -> tuple[np.ndarray, np.ndarray]:
    """The times that round to a step after so many ticks of waiting, where a tick lasts `tick`."""
    return np.where(waits > 0, waits + 0.5, 0) * tick, (waits + 1.5) * tick


class StepTimes(NamedTuple):
    """Steps that were taken, each with the bounds of its time."""

    features: np.ndarray  # [steps, features].
    shortest: np.ndarray
    longest: np.ndarray

    def subset(self, kept: np.ndarray) -> "StepTimes":
        return StepTimes(*(column[kept] for column in self))

    def log_likelihoods(self, parameters: np.ndarray) -> np.ndarray:
        """The small constant keeps one stray time, such as a break, from steering a fit."""
        return np.log(survival(parameters, self.shortest) - survival(parameters, self.longest) + 1e-6)

    def log_likelihood(self, weights: np.ndarray) -> float:
        return float(self.log_likelihoods(self.features @ weights.reshape(-1, PARAMETERS)).sum())

    def derivatives(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's gradient, and the information as the sum of the steps' outer products."""
        parameters = self.features @ weights.reshape(-1, PARAMETERS)
        nudged = self.log_likelihoods(parameters + _NUDGE * np.eye(PARAMETERS + 1, PARAMETERS)[:, None])
        slopes = (nudged[:-1] - nudged[-1]).T / _NUDGE
        scores = (self.features[:, :, None] * slopes[:, None]).reshape(len(slopes), len(weights))
        return scores.sum(axis=0), scores.T @ scores
