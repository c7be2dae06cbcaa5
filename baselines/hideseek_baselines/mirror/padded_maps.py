"""MirrorBot's maps as arrays, and distances, lines of sight and rays on them.

A grid is the marks on one map's cells, padded with a border of walls. Arrays have a row for each grid.
"""

import numpy as np

from hideseek_env.policy_kit import lines_of_sight
from hideseek_env.view import TeamView

from ..navigation import BOX, WALL, blocking_marks, map_marks, step_distances
from .directions import to_complex
from .team_turn import Turn

UNREACHABLE = 30_000  # The distance of a free cell that no path reaches. A blocked cell has one more.
_RAYS = np.exp(2j * np.pi * np.arange(16) / 16)
_RAY_LENGTH = 4


class PaddedMaps:
    def __init__(self, view: TeamView) -> None:
        self.blocking = blocking_marks(view.role)
        self._drawn: object = None
        self.update(view)
        self.shape = self.layers.shape[1:]
        self.cells = to_complex(np.moveaxis(np.indices(self.shape), 0, -1) - 1)

    def update(self, view: TeamView) -> None:
        """Draws the layers again if the pool has changed."""
        if self._drawn is not view.maps:
            self.layers = np.pad(map_marks(view.maps), ((0, 0), (1, 1), (1, 1)), constant_values=WALL)
            self._drawn = view.maps

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_drawn": None}

    def marks(self, turn: Turn, places: np.ndarray) -> np.ndarray:
        """Returns the map's marks at a place for each member."""
        return values_at(self.layers, places, turn.view.map_indices[turn.envs])

    def grids(self, turn: Turn, rows: np.ndarray) -> np.ndarray:
        """Returns the grids of some members, with the boxes where each last saw them."""
        grids = self.layers[turn.view.map_indices[turn.envs[rows]]]
        if (boxes := turn.own(turn.view.boxes)[rows]).size:
            top, left, bottom, right = np.moveaxis(boxes, -1, 0)[..., None]
            down, across = self.cells[:, 0].real, self.cells[0].imag
            in_rows, in_cols = (top <= down) & (down <= bottom), (left <= across) & (across <= right)
            grids[in_rows.swapaxes(1, 2).astype(np.float32) @ in_cols.astype(np.float32) > 0] |= BOX
        return grids


def index_of(
    layers: np.ndarray, places: np.ndarray, rows: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """Returns the index of places[i, ...] in layer i, or layer rows[i], clipped to the border."""
    rows = np.arange(len(places)) if rows is None else rows
    return (
        rows.reshape(-1, *[1] * (places.ndim - 1)),
        np.minimum(np.maximum(places.real + 1.5, 0), layers.shape[1] - 1).astype(np.intp),
        np.minimum(np.maximum(places.imag + 1.5, 0), layers.shape[2] - 1).astype(np.intp),
    )


def values_at(layers: np.ndarray, places: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    return layers[index_of(layers, places, rows)]


def distances(blocked: np.ndarray, starts: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """Returns the number of steps to each cell from the nearest start in its grid."""
    is_start = np.zeros(blocked.shape, bool)
    is_start[index_of(is_start, starts, rows)] = True
    steps = np.minimum(step_distances(blocked, is_start, UNREACHABLE), UNREACHABLE)
    return steps.astype(np.int16) + (blocked & ~is_start)


def visible_cells(grids: np.ndarray, eyes: np.ndarray, rows: np.ndarray, vision: int) -> np.ndarray:
    """Returns the cells of each grid that any of its eyes could see by turning. Eye i is in grid rows[i]."""
    squares = lines_of_sight(grids & (WALL | BOX) > 0, np.transpose(index_of(grids, eyes, rows)), vision)
    eye, row, col = squares.nonzero()
    seen = np.zeros(grids.shape, bool)
    seen[index_of(seen, eyes[eye] + row - vision + 1j * (col - vision), rows[eye])] = True
    return seen


def escape_vector(blocked: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Casts 16 rays from each place. Each that hits a blocker pushes back, and more if the hit is near."""
    lengths = np.arange(1, _RAY_LENGTH + 1)
    hits = values_at(blocked, places[:, None, None] + (_RAYS[:, None] * lengths).round())
    return -((hits / lengths).max(axis=2) * _RAYS).sum(axis=1).round(6)
