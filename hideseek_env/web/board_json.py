"""A map and its cells, as static/board.js draws them."""

from typing import Any

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import cells_of
from hideseek_env.render.map_layers import characters

Message = dict[str, Any]


def ground_of(game_map: GameMap) -> Message:
    """The map's fixed parts, in the characters of a map file. It has no starts, boxes or name."""
    return {
        "ground": ["".join(row) for row in characters(game_map).tolist()],
        "rooms": game_map.rooms.ravel().tolist() if game_map.doorways else [],
        "room_names": {int(game_map.rooms[cell]): name for name, cell in game_map.room_names.items()},
    }


def outlines(game_map: GameMap) -> dict[str, str]:
    """For a thumbnail: by colour, an SVG path round the walls, the spots and the boxes."""
    shapes = {
        "#384052": [(*cell, *cell) for cell in cells_of(game_map.walls)],
        "#7e57c2": [(*cell, *cell) for cell in game_map.spots],
        "#c98f3c": game_map.boxes,
    }
    return {
        colour: "".join(
            f"M{left} {top}H{right + 1}V{bottom + 1}H{left}z" for top, left, bottom, right in boxes
        )
        for colour, boxes in shapes.items()
    }


def numbered(cells: np.ndarray) -> list[int]:
    """The true cells of bool[rows, cols], each as row * cols + col."""
    return np.flatnonzero(cells).tolist()
