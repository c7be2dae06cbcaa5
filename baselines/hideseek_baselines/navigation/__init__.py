"""Searches, routes and known maps for the writers of policies. docs/policies.md describes each name."""

from .breadth_first import STEPS
from .grids import (
    BOX,
    SPOT,
    WALL,
    YARD,
    blocked_cells,
    blocking_marks,
    legal_steps,
    map_marks,
    step_distances,
)

__all__ = [
    "BOX",
    "SPOT",
    "STEPS",
    "WALL",
    "YARD",
    "blocked_cells",
    "blocking_marks",
    "legal_steps",
    "map_marks",
    "step_distances",
]
