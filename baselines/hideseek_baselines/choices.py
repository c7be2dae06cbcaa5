"""What the choices of an action are aimed at, and drawing one by its odds."""

import math

import numpy as np

from hideseek_env.policy_kit import offsets, targets
from hideseek_env.view import TeamView


def move_offsets(view: TeamView) -> np.ndarray:
    """The (row, col) of each choice of the part `move`. They stay when `set_rules` lowers a speed."""
    return offsets(math.isqrt(view.layout.parts[0].size) // 2)


def spot_offsets(view: TeamView) -> np.ndarray:
    """Those of the last choices of the part `use`, or none without spots. The ones before handle boxes."""
    return targets(view.rules.reach)[: None if view.layout.plane_index("spots") else 0]


def drawn(odds: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """A choice along the last axis of the odds, which need not sum to 1, from a random word each."""
    odds_so_far = odds.cumsum(axis=-1, dtype=np.float64)
    uniform = (luck >> np.uint64(32)) / 2**32
    return (odds_so_far <= uniform[..., None] * odds_so_far[..., -1:]).sum(axis=-1)


sample_choice = drawn
