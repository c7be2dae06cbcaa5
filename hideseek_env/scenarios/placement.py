"""The keyword `placement`: a function gives each map the weights by which hiders and objects are placed."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hideseek_env.documents import resolve_path
from hideseek_env.limits import MAX_ODDS
from hideseek_env.lookup import look_up, policy_names
from hideseek_env.maps import GameMap

Placement = Callable[[GameMap], np.ndarray]


def placement_of(given: Any, folder: Path) -> Placement | None:
    """The placement function: `given` itself, or the method `placement` of a policy, its name or its file."""
    found = given
    if isinstance(given, str | os.PathLike):
        found = look_up(resolve_path(os.fspath(given), folder, policy_names()))
    if isinstance(found, type) and hasattr(found, "placement"):
        found = found()
    found = getattr(found, "placement", found)
    if given is not None and (isinstance(found, type) or not callable(found)):
        raise ValueError(f"placement should be a prior, or a function from a map to weights, not {given!r}")
    return found


def with_odds(game_map: GameMap, placement: Placement) -> GameMap:
    """The map with the placement's weights, scaled to whole numbers, as its `odds`."""
    weights = np.asarray(placement(game_map), float)
    if weights.shape != game_map.shape or not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ValueError(
            f"placement must give map {game_map.name!r} weights of shape {game_map.shape}: "
            "finite, none below 0, and some above"
        )
    return replace(game_map, odds=np.ceil(weights / weights.max() * MAX_ODDS).astype(np.int64))
