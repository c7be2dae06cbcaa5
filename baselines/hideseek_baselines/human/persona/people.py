"""A batch of people drawn from a population, and the probabilities of their steps and pauses."""

import numpy as np
from scipy.special import softmax

from .population import MoveModel, Style, TimingModel
from .step_timing import LONGEST, PARAMETERS, survival, tick_bounds
from .walkers import FEATURES, MOVE_COLUMNS, TIMING_COLUMNS

# A person is this many normal numbers. The first ones give the traits of moves and of places alike.
NORMALS = len(MoveModel.TRAITS) + len(TimingModel.TRAITS)


def step_weights(style: Style, normals: np.ndarray) -> np.ndarray:
    """Returns [people, FEATURES, 5]: the weights of a step's logit, and then of its timing's parameters."""
    weights, count = (
        np.zeros((len(normals), len(FEATURES), 1 + PARAMETERS), np.float32),
        len(MoveModel.TRAITS),
    )
    weights[:, MOVE_COLUMNS, 0] = style.moves.draw(normals[:, :count])
    timing = style.timing.draw(normals[:, count:])
    weights[:, TIMING_COLUMNS, 1:] = timing.reshape(len(normals), len(TIMING_COLUMNS), PARAMETERS)
    return weights


def next_steps(features: np.ndarray, weights: np.ndarray, legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the probability of each of the eight steps, and the parameters of its timing."""
    predicted = np.ascontiguousarray(features) @ weights
    return softmax(np.where(legal, predicted[..., 0], -1e30), axis=1) * legal, predicted[..., 1:]


def tick_probs(probs: np.ndarray, timing: np.ndarray, waits: np.ndarray, tick: float) -> np.ndarray:
    """Returns [people, 9]: the probability of waiting for one more tick, and of taking each step now."""
    shortest, longest = (bound[:, None].astype(np.float32) for bound in tick_bounds(waits, tick))
    due, later = np.ones_like(probs), survival(timing, longest) * (longest < LONGEST)
    due[waits > 0] = survival(timing[waits > 0], shortest[waits > 0])
    stuck = ~probs.any(axis=1)
    odds = np.column_stack([(probs * later).sum(axis=1) + stuck, probs * np.maximum(due - later, 1e-12)])
    return odds / odds.sum(axis=1, keepdims=True)
