"""The map's graph as members know it: distances over it, lines of sight, and rays.

A chart is a member's marks on the map's cells, with a margin of walls. Arrays have a row for each chart.
"""

import numpy as np

from hideseek_env.policy_kit import PATTERNS, Kernel, shadows
from hideseek_env.view import TeamView

from ..scripted.charts import BOX, WALL, YARD, atlas, chart_shape
from .compass import points
from .turn import Turn

FAR = 30_000  # The distance of a free cell that no path reaches. A blocker's is one more.
_RAYS = np.exp(2j * np.pi * np.arange(16) / 16)
_RAY_LENGTH = 4


class Ground:
    def __init__(self, view: TeamView) -> None:
        self.barred = WALL | BOX | (0 if view.role == "seeker" else YARD)
        marks = atlas(view.maps, self.barred & ~BOX)[0].reshape(-1, *chart_shape(view.maps))
        self.maps = np.pad(marks[..., : view.heat.shape[3]], ((0, 0), (1, 1), (1, 1)), constant_values=WALL)
        self.shape = self.maps.shape[1:]
        self.cells = points(np.moveaxis(np.indices(self.shape), 0, -1) - 1)

    def marks(self, turn: Turn, places: np.ndarray) -> np.ndarray:
        """What the map has at a place for each member."""
        return at(self.maps, places, turn.view.map_indices[turn.envs])

    def charts(self, turn: Turn, rows: np.ndarray) -> np.ndarray:
        """With the boxes where each member last saw them."""
        charts = self.maps[turn.view.map_indices[turn.envs[rows]]]
        if (boxes := turn.own(turn.view.boxes)[rows]).size:
            top, left, bottom, right = np.moveaxis(boxes, -1, 0)[..., None]
            down, across = self.cells[:, 0].real, self.cells[0].imag
            in_rows, in_cols = (top <= down) & (down <= bottom), (left <= across) & (across <= right)
            charts[in_rows.swapaxes(1, 2).astype(np.float32) @ in_cols.astype(np.float32) > 0] |= BOX
        return charts


def index_of(
    layers: np.ndarray, places: np.ndarray, rows: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """Picks places[i, ...] from layer i, or from layer rows[i]. What is off the map lies on the margin."""
    rows = np.arange(len(places)) if rows is None else rows
    return (
        rows.reshape(-1, *[1] * (places.ndim - 1)),
        np.minimum(np.maximum(places.real + 1.5, 0), layers.shape[1] - 1).astype(np.intp),
        np.minimum(np.maximum(places.imag + 1.5, 0), layers.shape[2] - 1).astype(np.intp),
    )


def at(layers: np.ndarray, places: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    return layers[index_of(layers, places, rows)]


def distances(blocked: np.ndarray, starts: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """The steps to each cell from the nearest start of its chart."""
    steps = blocked + np.int16(FAR)
    steps[index_of(steps, starts, rows)] = 0
    _spread(steps.reshape(len(steps), -1), steps.shape[2], np.zeros(steps[0].size, np.int32))
    return steps


@Kernel
def _spread(charts: np.ndarray, width: int, queue: np.ndarray) -> None:
    for chart in range(len(charts)):
        steps, head, tail = charts[chart], 0, 0
        for cell in range(len(steps)):
            if steps[cell] == 0:
                queue[tail], tail = cell, tail + 1
        while head < tail and steps[queue[head]] < FAR - 1:
            cell, head = queue[head], head + 1
            for down in (-width, 0, width):
                for across in (-1, 0, 1):
                    near = cell + down + across
                    if steps[near] == FAR and min(steps[cell + down], steps[cell + across]) <= FAR:
                        steps[near] = steps[cell] + 1
                        queue[tail], tail = near, tail + 1


def sight_lines(charts: np.ndarray, eyes: np.ndarray, rows: np.ndarray, vision: int) -> np.ndarray:
    """The cells of each chart that any of its eyes could see by turning, from the engine's shadows."""
    side, table = 2 * vision + 1, shadows(vision)
    frames = eyes[:, None, None] + points(np.moveaxis(np.indices((side + 2, side + 2)), 0, -1) - vision - 1)
    blocked = at(charts, frames, rows) & (WALL | BOX) > 0
    blocked[:, vision + 1, vision + 1] = False
    found = [
        blocked[:, 1:-1, 1:-1] & blocked[:, 1 + row : 1 + row + side, 1 + col : 1 + col + side]
        for row, col in PATTERNS
    ]
    cast = np.bitwise_or.reduce(np.stack(found, axis=1)[..., None] * table, axis=(1, 2, 3))
    bits = np.unpackbits(cast.view(np.uint8), axis=1, count=side * 8 * (vision // 4 + 1), bitorder="little")
    eye, row, col = np.nonzero(bits.reshape(len(eyes), side, -1)[..., :side] == 0)
    seen = np.zeros(charts.shape, bool)
    seen[index_of(seen, frames[eye, row + 1, col + 1], rows[eye])] = True
    return seen


def way_out(blocked: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Sixteen rays go out from each place. Each that hits something pushes back, the more the nearer."""
    lengths = np.arange(1, _RAY_LENGTH + 1)
    hits = at(blocked, places[:, None, None] + (_RAYS[:, None] * lengths).round())
    return -((hits / lengths).max(axis=2) * _RAYS).sum(axis=1).round(6)
