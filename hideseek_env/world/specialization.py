"""The sets of values that faster copies of the step have as constants. `engine.state` names them.

They are those of a reference game: the default rules, with two against two who move at once. A game that
differs in a constant runs a more general copy. So a new rule costs nothing while it has its default.
"""

from collections.abc import Mapping, Set
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.engine.state import TWO_AGAINST_TWO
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

# The whole numbers that every copy reads at run time, as it does floats and most rules that can change.
_VARIABLE = {"flares", "to_find", "all_hiders", "rows", "cols", "tiled_heat"}
_OF_TEAMS = {"seekers", "agents", "constant_teams", "alternating"}
_CHANGEABLE = {"capture", "sight_reward"}  # Only the copy for two against two has these as constants.
_OF_FRAMES = {"frame_words", "row_bytes", "rows_per_word"}
# These only change what agents observe, as do the positions of planes and fields that every game has.
_OF_VIEW = {
    *("radius", "margin", "window", "shared_sight", "heat", "heat_plane", "self_plane"),
    *("at_place", "at_role", "at_clock", "at_flare_timer", "at_remaining", "at_flares", "at_nearest"),
    "first_optional_entry",
}
_ARRAYS = ("masks", "places", "listed_flares", "rewards", "agents", "sees", "checked_actions")

Shape = tuple[int, ...]

# The arrays that have a row for each agent of each env.
BY_AGENT = ("agents", "obs", "sight", "masks", "listed_flares", "sees", "checked_actions")


class Constants(NamedTuple):
    """For `KernelArgs`: a dict for each set, in the order of their bits."""

    rules: tuple[dict[str, Any], ...]
    shapes: tuple[dict[str, Any], ...]


@cache
def constants() -> Constants:
    (numbers, shapes), (wider_numbers, wider_shapes) = _reference_game(), _reference_game(window=9)
    plain = numbers.keys() - _VARIABLE - _OF_TEAMS - _CHANGEABLE - _OF_FRAMES - _OF_VIEW

    def rules(names: Set[str], source: dict[str, int] = numbers) -> dict[str, Any]:
        return {name: source[name] for name in names}

    def rows(*names: str, source: dict[str, Shape] = shapes) -> dict[str, Any]:
        return {name: source[name][1:] for name in names if len(source[name]) > 1}

    sets = [
        (rules(plain), rows(*_ARRAYS, "offsets")),
        (rules(_OF_TEAMS | _CHANGEABLE), {name: shapes[name] for name in (*_ARRAYS, "cells")}),
        (rules(_OF_VIEW), rows("obs")),
        (rules({*_OF_FRAMES, "radius"}) | rows("cones"), rows("sight")),
        (
            rules(_OF_FRAMES, wider_numbers) | rows("cones", source=wider_shapes),
            rows("sight", source=wider_shapes),
        ),
    ]
    return Constants(*zip(*sets, strict=True))


def variant_sets(numbers: Mapping[str, Any]) -> int:
    """The sets that these values of the changeable rules do not break."""
    usual = constants().rules[TWO_AGAINST_TWO.bit_length() - 1]
    return -1 if all(numbers[name] == usual[name] for name in _CHANGEABLE) else ~TWO_AGAINST_TWO


def _reference_game(**changes: Any) -> tuple[dict[str, int], dict[str, Shape]]:
    """Its whole numbers, and the shapes of its arrays for one env."""
    rules = Rules(seekers=CONSTANT_TEAMS[0], hiders=CONSTANT_TEAMS[1], turns="simultaneous", **changes)
    game = Scenario("reference", rules, (GameMap(np.zeros((4, 4), bool)),))
    layout = layout_of(game)
    frame = frame_of(game, layout)
    numbers = rule_numbers(game, layout, frame) | {
        name: changeable_numbers(rules)[name] for name in _CHANGEABLE
    }
    tables = rule_tables(game, layout, frame) | changeable_tables(rules, frame)
    shapes = {name: shape for name, (shape, _) in array_plan(game, layout, frame).items()}
    shapes |= {name: table.shape for name, table in tables.items()}
    shapes |= {"checked_actions": shapes["actions"], "cells": shapes["places"][:1]}
    return {name: int(value) for name, value in numbers.items() if not isinstance(value, float)}, shapes
