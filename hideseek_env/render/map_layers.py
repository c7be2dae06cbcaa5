"""Classifies each cell of a map as floor, yard, doorway, spot, wall or furniture, for drawing."""

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import mask_of

FLOOR, YARD, DOORWAY, SPOT, WALL, FURNITURE = range(6)


def cell_kinds(game_map: GameMap) -> np.ndarray:
    """uint8[rows, cols]: the kind of each cell. Where two apply, the later one in the list above wins."""
    kinds = np.full(game_map.shape, FLOOR, np.uint8)
    kinds[game_map.yard] = YARD
    kinds[mask_of(game_map.doorways, game_map.shape)] = DOORWAY
    kinds[mask_of(game_map.spots, game_map.shape)] = SPOT
    kinds[game_map.walls] = WALL
    kinds[game_map.furniture] = FURNITURE
    return kinds


def characters(game_map: GameMap) -> np.ndarray:
    """Each cell's kind, as the character that a map file uses for it."""
    return np.array([*".~+oX#"])[cell_kinds(game_map)]
