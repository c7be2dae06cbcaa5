"""Converts maps, scenes and sets of cells to the JSON that static/board.js draws."""

from typing import Any

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import cells_of
from hideseek_env.render.map_layers import characters
from hideseek_env.render.render_state import RenderState
from hideseek_env.world.global_state import Scene

Message = dict[str, Any]


def map_json(game_map: GameMap) -> Message:
    """The map's terrain, in the characters of a map file. It leaves out starts, boxes and the name."""
    return {
        # "ground" holds the map's cells. It is a message key that clients read, so it must not change.
        "ground": ["".join(row) for row in characters(game_map).tolist()],
        "rooms": game_map.rooms.ravel().tolist() if game_map.doorways else [],
        "room_names": {int(game_map.rooms[cell]): name for name, cell in game_map.room_names.items()},
    }


def state_json(scene: Scene, shown: RenderState) -> Message:
    """The agents, sight, boxes, flares and objects that are shown of a scene."""
    labels, seekers = scene.labels().tolist(), scene.scenario.teams[0]
    return {
        "figures": [
            [labels[each.member + each.team * seekers], each.team, *each.cell, each.facing]
            for each in shown.agents
        ],
        "sight": cell_indices(shown.sight),
        "boxes": shown.boxes,
        "flares": shown.flares,
        "objects": [[*cell, is_found] for cell, is_found in shown.objects.items()],
    }


def thumbnail_paths(game_map: GameMap) -> dict[str, str]:
    """SVG paths of the map's walls, spots and boxes, by colour."""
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


def cell_indices(cells: np.ndarray) -> list[int]:
    """The cells that are true in bool[rows, cols], each as row * cols + col."""
    return np.flatnonzero(cells).tolist()
