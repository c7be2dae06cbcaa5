"""The values that two faster copies of the step have as constants.

They are those of a reference game: the default rules, with two against two who move at once. A game that
differs in a constant runs a more general copy. So a new rule costs nothing while it has its default.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.layout import layout_of
from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Rules, Scenario
from hideseek_env.world.kernel_settings import (
    CONSTANT_TEAMS,
    changeable_numbers,
    changeable_tables,
    frame_of,
    rule_numbers,
    rule_tables,
)
from hideseek_env.world.storage import array_plan

# The whole numbers that both copies read at run time, as they do all floats.
_VARIABLE = {
    *("seeker_vision", "hider_vision", "seeker_speed", "hider_speed", "flares", "flare_interval"),
    *("timed", "clock", "max_steps", "to_find", "all_hiders", "rows", "cols", "tiled_heat", "lazy_squares"),
    "map_starts",
}
_CONSTANT_AT_LEVEL_2 = {"seekers", "agents", "constant_teams", "alternating"}
_ARRAYS = ("obs", "masks", "sight", "places", "listed_flares", "rewards", "agents", "sees")

# The arrays that have a row for each agent of each env.
BY_AGENT = ("agents", "obs", "sight", "masks", "listed_flares", "sees", "checked_actions")


class Constants(NamedTuple):
    """For `KernelArgs`: a dict for level 1, and one for level 2."""

    rules: tuple[dict[str, Any], ...]
    shapes: tuple[dict[str, Any], ...]


@cache
def constants() -> Constants:
    rules = Rules(seekers=CONSTANT_TEAMS[0], hiders=CONSTANT_TEAMS[1], turns="simultaneous")
    game = Scenario("reference", rules, (GameMap(np.zeros((4, 4), bool)),))
    layout = layout_of(game)
    sizes = game, layout, frame_of(game, layout)

    numbers = rule_numbers(*sizes) | changeable_numbers(rules)
    numbers = {name: value for name, value in numbers.items() if not isinstance(value, float)}
    first: dict[str, Any] = {
        name: int(value) for name, value in numbers.items() if name not in _VARIABLE | _CONSTANT_AT_LEVEL_2
    }
    second = {name: int(value) for name, value in numbers.items() if name in _CONSTANT_AT_LEVEL_2}

    plan, tables = array_plan(*sizes), rule_tables(*sizes)
    whole = {name: plan[name][0] for name in _ARRAYS}
    whole |= {"checked_actions": plan["actions"][0], "cells": whole["places"][:1]}
    rows = {name: shape[1:] for name, shape in whole.items() if len(shape) > 1}
    rows["offsets"] = tables["offsets"].shape[1:]
    first["square_cones"] = changeable_tables(rules, sizes[2])["square_cones"].shape[1:]
    return Constants((first, second), (rows, whole))
