"""Searches, routes and known maps. The names below are public, and docs/policies.md describes them."""

from .grids import (
    BOX,
    REACHABLE,
    SPOT,
    WALL,
    YARD,
    blocked_cells,
    blocking_marks,
    legal_steps,
    map_marks,
    step_distances,
)
from .known_map import NOWHERE, cell_at, is_free, own_cell, random_cell, row_col, update_known_map
from .navigating_policy import NavigatingPolicy, begin_turn, turn_random_bits
from .route_following import on_route, plan_route, use_spot, walk_route

__all__ = [
    "BOX",
    "NOWHERE",
    "REACHABLE",
    "SPOT",
    "WALL",
    "YARD",
    "NavigatingPolicy",
    "begin_turn",
    "blocked_cells",
    "blocking_marks",
    "cell_at",
    "is_free",
    "legal_steps",
    "map_marks",
    "on_route",
    "own_cell",
    "plan_route",
    "random_cell",
    "row_col",
    "step_distances",
    "turn_random_bits",
    "update_known_map",
    "use_spot",
    "walk_route",
]
