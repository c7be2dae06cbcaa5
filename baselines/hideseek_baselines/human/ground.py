"""A map as a walker has it: shortest routes, what a line may cross, and the places to choose among.

Points are complex numbers. The middle of a cell is col + 0.5 + (row + 0.5)i.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from hideseek_env.data.player_run import Task
from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import Box, Cell, area

from .factors import Places

SPACING = 4  # Cells between sampled places, unless that makes more than MOST_PLACES.
MOST_PLACES = 400
_KEPT_CELLS = 2**15  # In all the searches that one ground remembers.


def point_of(cell: Cell) -> complex:
    return complex(cell[1] + 0.5, cell[0] + 0.5)


def cell_of(point: complex) -> Cell:
    return math.floor(point.imag), math.floor(point.real)


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def spaced(points: np.ndarray, seed: int = 0) -> np.ndarray:
    """A random one of the points in each square of a lattice."""
    side = max(SPACING, math.sqrt(np.ptp(points.real) * np.ptp(points.imag) / MOST_PLACES))
    shuffled = np.random.default_rng(seed).permutation(points)
    squares = shuffled.real // side + 1j * (shuffled.imag // side)
    return shuffled[np.unique(squares, return_index=True)[1]]


class Ground:
    """No route cuts a corner, so that a line through the middles of its cells keeps off every blocker."""

    def __init__(self, blocked: np.ndarray, spots: np.ndarray) -> None:
        self.blocked, self.spots, self.width = blocked, spots, blocked.shape[1]
        self._fenced = np.pad(blocked, 1, constant_values=True)
        self._regions = ndimage.label(~blocked)[0]
        self.graph = _graph(~blocked)
        self._searches: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._places: dict[tuple[int, int], Stations] = {}

    def index(self, points: complex | np.ndarray) -> np.ndarray:
        """Of their cells, row by row."""
        return np.asarray(points.imag, int) * self.width + np.asarray(points.real, int)

    def points(self, indices: np.ndarray) -> np.ndarray:
        return indices % self.width + 1j * (indices // self.width) + (0.5 + 0.5j)

    def search(self, goal: complex) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, its walking distance to the goal, and the next cell on the way."""
        index = int(self.index(goal))
        if index not in self._searches:
            if len(self._searches) * self.blocked.size > _KEPT_CELLS:
                del self._searches[next(iter(self._searches))]
            self._searches[index] = dijkstra(self.graph, indices=index, return_predecessors=True)
        return self._searches[index]

    def route(self, start: complex, goal: complex) -> np.ndarray:
        """The middles of a shortest route's cells, ends included. Only the start's, if there is no route."""
        following, cells = self.search(goal)[1], [int(self.index(start))]
        while following[cells[-1]] >= 0:
            cells.append(following[cells[-1]])
        return self.points(np.array(cells))

    def is_blocked(self, points: np.ndarray) -> np.ndarray:
        return self._fenced[self._fenced_cells(points)]

    def is_clear(self, lines: np.ndarray) -> np.ndarray:
        """Whether each step along the last axis keeps to free cells. Steps of over a cell do not count."""
        rows, cols = self._fenced_cells(lines)
        ends = (np.s_[..., :-1], np.s_[..., 1:])
        touches = [self._fenced[rows[one], cols[other]] for one in ends for other in ends]
        return ~np.any(touches, axis=0) & (abs(np.diff(rows)) <= 1) & (abs(np.diff(cols)) <= 1)

    def inward(self, start: complex) -> float:
        """The yaw of someone who has just come in."""
        return float(np.angle(complex(self.width, len(self.blocked)) / 2 - start))

    def region(self, start: complex) -> np.ndarray:
        """The middles of the cells that can be reached from a start."""
        return self.points(np.flatnonzero(self._regions == self._regions[cell_of(start)]))

    def places(self, start: complex, sample: int = 0) -> "Stations":
        """The spots that can be reached from a start. Failing those, a numbered sample of the cells."""
        region = self._regions[cell_of(start)]
        if (region, sample) not in self._places:
            cells = self.region(start)
            spots = self.spots[np.isin(self.spots, cells)]
            self._places[region, sample] = Stations(spots if len(spots) else spaced(cells, sample), self)
        return self._places[region, sample]

    def _fenced_cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, cols = self._fenced.shape
        return (points.imag + 1).clip(0, rows - 1).astype(int), (points.real + 1).clip(0, cols - 1).astype(
            int
        )


class Stations(Places):
    """Places on a ground. A distance is the straight line's, plus any detour that blockers force."""

    def __init__(self, points: np.ndarray, ground: Ground) -> None:
        super().__init__(points)
        self.ground = ground

    def distances(self, point: complex) -> np.ndarray:
        apart = self.points - point
        across, down = abs(apart.real), abs(apart.imag)
        unhindered = np.maximum(across, down) + (math.sqrt(2) - 1) * np.minimum(across, down)
        walked = self.ground.search(point)[0][self.ground.index(self.points)]
        return abs(apart) + np.maximum(walked - unhindered, 0).round(9)


@lru_cache(maxsize=512)
def ground_of(game_map: GameMap, hiding: bool, boxes: tuple[Box, ...]) -> Ground:
    blocked = game_map.walls | (game_map.yard & hiding)
    for box in boxes:
        blocked[area(box)] = True
    return Ground(blocked, np.array([point_of(spot) for spot in game_map.spots], complex))


def any_door(game_map: GameMap, task: Task, rng: np.random.Generator) -> Cell:
    """One of the map's starts for the task, else any cell where a start may be drawn."""
    starts = game_map.hiders if task == "hide" else game_map.seekers
    cells = starts or np.argwhere(game_map.spawnable & ~(game_map.yard & (task == "hide")))
    if not len(cells):
        raise ValueError(f"the map {game_map.name!r} has no cell for a hider to start on")
    row, col = cells[rng.integers(len(cells))]
    return int(row), int(col)


def _graph(free: np.ndarray) -> sparse.csr_array:
    width, fenced = free.shape[1], np.pad(free, 1)
    starts, ends, lengths = [], [], []
    for down, right in np.ndindex(3, 3):
        rows, cols = np.s_[down : down + len(free)], np.s_[right : right + width]
        if length := math.hypot(down - 1, right - 1):
            cells = np.flatnonzero(free & fenced[rows, cols] & fenced[rows, 1:-1] & fenced[1:-1, cols])
            starts.append(cells)
            ends.append(cells + (down - 1) * width + right - 1)
            lengths.append(np.full(len(cells), length))
    edges = (np.concatenate(starts).astype(np.int32), np.concatenate(ends).astype(np.int32))
    return sparse.csr_array((np.concatenate(lengths), edges), shape=(free.size, free.size))
