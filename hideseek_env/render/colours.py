"""The colours of pictures and of the terminal."""

from functools import cache

import numpy as np

from hideseek_env.render import map_layers
from hideseek_env.render.render_state import RenderState

Colour = tuple[int, int, int]

BACKGROUND, INK, FAINT_INK, WHITE = (24, 28, 38), (236, 239, 244), (146, 156, 175), (255, 255, 255)
TEAMS = ((214, 48, 49), (24, 106, 222))
BOX, BOX_EDGE = (222, 170, 96), (140, 96, 40)
SPOT, FLARE, OBJECT, FOUND = (126, 87, 194), (214, 31, 160), (255, 193, 7), (28, 150, 84)
SIGHT, SIGHT_EDGE = (255, 232, 110), (222, 168, 20)

# The colour of each kind of cell, in the order of `map_layers`.
_BY_KIND = ((245, 243, 237), (196, 224, 180), (224, 208, 180), (218, 204, 240), (56, 64, 82), (146, 124, 108))
_HOT, _COLD, _FOG = (255, 112, 67), (112, 168, 208), (96, 104, 122)
_HALF_TINT = 5  # The heat at which a cell has half of its full tint.


def cell_colours(state: RenderState) -> np.ndarray:
    """uint8[rows, cols, 3]: each cell's colour, tinted by heat and sight."""
    return _colour_table(state.fog)[
        map_layers.cell_kinds(state.game_map), state.sight.view(np.uint8), state.heat.view(np.uint8)
    ]


@cache
def _colour_table(fog: bool) -> np.ndarray:
    """A lookup table of colours, indexed by the kind of cell, whether it is in sight, and its heat byte."""
    heat = np.arange(256, dtype=np.uint8).view(np.int8).astype(float)[:, None]
    tint, strength = np.where(heat > 0, _HOT, _COLD), 0.65 * abs(heat) / (abs(heat) + _HALF_TINT)
    table = np.empty((len(_BY_KIND), 2, 256, 3))
    table[:] = np.array(_BY_KIND)[:, None, None]
    unseen, seen = table[: map_layers.WALL, 0], table[: map_layers.WALL, 1]
    unseen += strength * (tint - unseen)
    unseen += 0.3 * fog * (_FOG - unseen)
    seen += 0.55 * (SIGHT - seen)
    seen += np.where(heat > 0, 0.7, 0.25) * strength * (tint - seen)
    return table.round().astype(np.uint8)
