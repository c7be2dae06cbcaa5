"""Decides whether a game can use the fast observations of `engine.observe.tuned`, and builds their tables."""

from functools import lru_cache, reduce
from operator import or_

import numpy as np

from hideseek_env.engine.compiler.square_simd import SQUARE_RADIUS, SQUARE_SIDE
from hideseek_env.engine.geometry import cones, quarter_shadows
from hideseek_env.engine.observe.tuned.square_sight import SQUARE, square_words
from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Rules, Scenario
from hideseek_env.scenarios.rules import POOL_RULES
from hideseek_env.world.map_tables import heat_shape, shares_along

_MOST_SQUARES_CAST_AT_ONCE = 2**21

# The tuned path is right for any value of these rules. Any other rule must have its default.
_KNOWN_RULES = {
    *(*POOL_RULES, "tick_seconds"),
    *("seekers", "hiders", "spawn", "turns", "capture", "respawn", "clock", "max_steps", "preparation"),
    *("seeker_vision", "hider_vision", "seeker_speed", "hider_speed", "facing", "view_angle", "sprint"),
    *("reward", "tick_reward", "catch_reward", "timeout_reward", "flares", "flare_interval", "chosen_flares"),
    *("movable_boxes", "locks", "reach", "cooldown", "objects", "signals", "messages", "votes"),
    *("observation", "nearest"),
}


def observes_squares(scenario: Scenario, radius: int) -> bool:
    """Whether the tuned path suits a game whose frames have this radius."""
    rules, others = scenario.rules, Rules.model_fields.keys() - _KNOWN_RULES
    known = all(getattr(rules, name) == Rules.model_fields[name].default for name in others)
    return known and radius == SQUARE_RADIUS and rules.observation != "map"


def square_cones(visions: tuple[int, int], angle: float) -> np.ndarray:
    """`geometry.cones` for each team, with each square as one word."""
    rows = np.array([cones(SQUARE_RADIUS, vision, angle) for vision in visions], np.int64)
    return (rows << 8 * np.arange(SQUARE_SIDE)).sum(axis=-1)


def square_bytes(scenario: Scenario, margin: int) -> int:
    """The size of the table `squares`."""
    rows, cols = heat_shape(scenario.shape, margin)
    return len(scenario.maps) * rows * cols * SQUARE.itemsize


def has_lazy_squares(maps: int, shape: tuple[int, int]) -> bool:
    """In a large pool, sight is computed at a cell's first visit. That is slower, but saves memory."""
    return maps * shape[0] * shape[1] > _MOST_SQUARES_CAST_AT_ONCE


@lru_cache(maxsize=8)
def squares(maps: tuple[GameMap, ...], shape: tuple[int, int], margin: int) -> np.ndarray:
    """A `SQUARE` for each cell, one map after another. It lies where its frame begins in a heatmap."""
    table = np.zeros((len(maps), *heat_shape(shape, margin)), SQUARE)
    if has_lazy_squares(len(maps), shape):
        return table.ravel()
    (rows, cols), first = shape, margin - SQUARE_RADIUS
    shares = shares_along(rows, 0).astype(np.int64)[:, None], shares_along(cols, 0).astype(np.int64)
    for inside, each in zip(table[:, first : first + rows, first : first + cols], maps, strict=True):
        blocked = np.ones((rows + 2 * SQUARE_RADIUS, cols + 2 * SQUARE_RADIUS), np.int64)
        blocked[SQUARE_RADIUS:, SQUARE_RADIUS:][: each.shape[0], : each.shape[1]] = each.walls
        across = reduce(or_, (blocked[:, col : col + cols] << col for col in range(SQUARE_SIDE)))
        walls = reduce(or_, (across[row : row + rows] << 8 * row for row in range(SQUARE_SIDE)))
        inside["walls"], inside["sight"] = square_words(quarter_shadows(), walls, *shares)
    return table.ravel()
