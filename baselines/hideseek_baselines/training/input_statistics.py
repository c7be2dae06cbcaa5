"""Sets a new network's standardisation from what random play shows it."""

import numpy as np
import torch

from hideseek_env.api.team import TeamEnv
from hideseek_env.scenarios import Scenario
from hideseek_env.view import team_of

from ..scripted.simple import Random
from .layers import Convolutions
from .model import ActorCritic, Standardize
from .symmetry import GridSymmetry

_ENVS, _STEPS = 32, 200
_LEAST_SPREAD = 0.1  # Of an entry's range, so that what random play seldom changes is not magnified.


def fit_standardization(
    model: ActorCritic, scenario: Scenario, role: str, seed: int, symmetry: GridSymmetry | None
) -> None:
    """Heat and offsets use little of their range, so dividing by the bounds would leave them too small."""
    env, player = TeamEnv(scenario, role, Random(), _ENVS, copy=False), Random()
    high, state_high = (
        env.observation_space.high.ravel().astype(float),
        env.compact_state_space.high.astype(float),
    )
    observations = env.reset(seed)
    player.start(env.view, seed)
    count, sums, state_sums = 0, np.zeros((2, len(high))), np.zeros((2, len(state_high)))
    least, most = np.full(len(high), np.inf), np.full(len(high), -np.inf)
    has_layout = env._world.observation_layout(team_of(role)) is not None
    for _ in range(_STEPS):
        seen = observations[env.alive].reshape(-1, len(high))
        if not has_layout and len(seen):
            least, most = np.minimum(least, seen.min(axis=0)), np.maximum(most, seen.max(axis=0))
        count += len(seen)
        sums += _sums(seen)
        state_sums += _sums(env.compact_state())
        observations = env.step(player.act(env.view))[0]
    env.close()

    moments = sums / max(count, 1)
    if not has_layout:  # Its space may be far wider than its values, or have no bounds.
        high = most - least
    if len(model.shared) and isinstance(model.shared[0], Convolutions):  # Their padding needs a mean of 0.
        moments = np.stack([0 * high, high**2])
    _fit(model.observations, symmetry.symmetric_moments(moments, high) if symmetry else moments, high)
    if model.states is not None:
        _fit(model.states, state_sums / (_ENVS * _STEPS), state_high)


def _sums(rows: np.ndarray) -> np.ndarray:
    wide = rows.astype(np.uint32 if rows.dtype == np.uint8 else float)
    return np.stack([wide.sum(axis=0), np.square(wide).sum(axis=0)])


def _fit(standardize: Standardize, moments: np.ndarray, high: np.ndarray) -> None:
    mean, square = moments
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    standardize.mean.copy_(torch.tensor(mean))
    standardize.scale.copy_(torch.tensor(1 / np.maximum(spread, _LEAST_SPREAD * np.maximum(high, 1))))
