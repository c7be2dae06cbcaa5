"""The fixed parts of a map, as every drawing lays them over each other."""

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import mask_of

FLOOR, YARD, DOORWAY, SPOT, WALL, FURNITURE = range(6)


def kinds(game_map: GameMap) -> np.ndarray:
    """uint8[rows, cols]: one of the above for each cell."""
    ground = np.full(game_map.shape, FLOOR, np.uint8)
    ground[game_map.yard] = YARD
    ground[mask_of(game_map.doorways, game_map.shape)] = DOORWAY
    ground[mask_of(game_map.spots, game_map.shape)] = SPOT
    ground[game_map.walls] = WALL
    ground[game_map.furniture] = FURNITURE
    return ground


def characters(game_map: GameMap) -> np.ndarray:
    """The same, as a map file has them."""
    return np.array([*".~+oX#"])[kinds(game_map)]
