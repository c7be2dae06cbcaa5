"""A map for planning continuous paths: Euclidean routes, collision tests, and the places to choose from.

Points are complex numbers. The centre of a cell is col + 0.5 + (row + 0.5)i.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage

from hideseek_env.data.player_run import Task
from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import Box, Cell

from ..navigation import blocked_cells
from ..navigation.walking_paths import WalkingPaths
from .choice_factors import Places

SPACING = 4  # Cells between sampled places, unless that makes more than MAX_PLACES.
MAX_PLACES = 400


def point_of(cell: Cell) -> complex:
    return complex(cell[1] + 0.5, cell[0] + 0.5)


def cell_of(point: complex) -> Cell:
    return math.floor(point.imag), math.floor(point.real)


def nearest_sighting(sightings: list[Cell], here: complex) -> complex:
    """Returns the nearest opponent that a member sees. It must see at least one."""
    return min((point_of(cell) for cell in sightings if cell[0] >= 0), key=lambda point: abs(point - here))


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def spaced_sample(points: np.ndarray, seed: int = 0) -> np.ndarray:
    """Picks one of the points at random in each square of a lattice."""
    side = max(SPACING, math.sqrt(np.ptp(points.real) * np.ptp(points.imag) / MAX_PLACES))
    shuffled = np.random.default_rng(seed).permutation(points)
    across, down = (
        (axis // side - axis.min() // side).astype(int) for axis in (shuffled.real, shuffled.imag)
    )
    squares = across * (down.max() + 1) + down
    squares = squares.astype(np.min_scalar_type(squares.max()))  # NumPy sorts short integers in linear time.
    return shuffled[np.unique(squares, return_index=True)[1]]


class WalkingMap:
    """No route cuts a corner, so a line through the centres of its cells touches no blocker."""

    def __init__(self, blocked: np.ndarray, spots: np.ndarray) -> None:
        self.blocked, self.spots, self.width = blocked, spots, blocked.shape[1]
        self._padded = np.pad(blocked, 1, constant_values=True)
        self._regions = ndimage.label(~blocked)[0]
        self.paths = WalkingPaths(blocked)
        self._places: dict[tuple[int, int], MapPlaces] = {}

    def index(self, points: complex | np.ndarray) -> np.ndarray:
        """Returns the row-major index of each point's cell."""
        return np.asarray(points.imag, int) * self.width + np.asarray(points.real, int)

    def points(self, indices: np.ndarray) -> np.ndarray:
        return indices % self.width + 1j * (indices // self.width) + (0.5 + 0.5j)

    def route(self, start: complex, goal: complex) -> np.ndarray:
        """Returns the cell centres of a shortest route with both ends, or only the start if none exists."""
        return self.points(self.paths.route(int(self.index(start)), int(self.index(goal))))

    def middles(self, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Returns the point midway along each route, or along the line where no cell lies between."""
        sizes, cells = self.paths.middles(self.index(starts), self.index(goals))
        return np.where(sizes > 2, self.points(cells), (starts + goals) / 2)

    def is_blocked(self, points: np.ndarray) -> np.ndarray:
        return self._padded[self._padded_cells(points)]

    def is_clear(self, lines: np.ndarray) -> np.ndarray:
        """Whether each step along the last axis stays on free cells. A step that skips a cell is not."""
        rows, cols = self._padded_cells(lines)
        ends = (np.s_[..., :-1], np.s_[..., 1:])
        touches = [self._padded[rows[one], cols[other]] for one in ends for other in ends]
        return ~np.any(touches, axis=0) & (abs(np.diff(rows)) <= 1) & (abs(np.diff(cols)) <= 1)

    def yaw_to_centre(self, start: complex) -> float:
        return float(np.angle(complex(self.width, len(self.blocked)) / 2 - start))

    def region(self, start: complex) -> np.ndarray:
        """Returns the centres of the cells that can be reached from a start."""
        return self.points(np.flatnonzero(self._regions == self._regions[cell_of(start)]))

    def places(self, start: complex, seed: int = 0) -> "MapPlaces":
        """Returns the spots that can be reached from a start, or if none, a seeded sample of cells."""
        region = self._regions[cell_of(start)]
        if (region, seed) not in self._places:
            spots = self.spots[self._regions.flat[self.index(self.spots)] == region]
            points = spots if len(spots) else spaced_sample(self.region(start), seed)
            self._places[region, seed] = MapPlaces(points, self)
        return self._places[region, seed]

    def _padded_cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, cols = self._padded.shape
        y, x = (points.imag + 1).clip(0, rows - 1), (points.real + 1).clip(0, cols - 1)
        return y.astype(int), x.astype(int)


class MapPlaces(Places):
    """Places on a map. A distance is the straight line's length plus any detour that blockers force."""

    def __init__(self, points: np.ndarray, terrain: WalkingMap) -> None:
        super().__init__(points)
        self.terrain = terrain

    def distances(self, point: complex) -> np.ndarray:
        offsets = self.points - point
        across, down = abs(offsets.real), abs(offsets.imag)
        open_distance = np.maximum(across, down) + (math.sqrt(2) - 1) * np.minimum(across, down)
        walked = self.terrain.paths.toward(int(self.terrain.index(point)), self.terrain.index(self.points))[0]
        return abs(offsets) + np.maximum(walked - open_distance, 0).round(9)


@lru_cache(maxsize=512)
def walking_map_of(game_map: GameMap, hiding: bool, boxes: tuple[Box, ...]) -> WalkingMap:
    blocked = blocked_cells(game_map, "hider" if hiding else "seeker", boxes)
    return WalkingMap(blocked, np.array([point_of(spot) for spot in game_map.spots], complex))


def random_start(game_map: GameMap, task: Task, rng: np.random.Generator) -> Cell:
    """Draws one of the map's starts for the task, or if it has none, any cell where an agent may spawn."""
    starts = game_map.hiders if task == "hide" else game_map.seekers
    cells = starts or np.argwhere(game_map.spawnable & ~(game_map.yard & (task == "hide")))
    if not len(cells):
        raise ValueError(f"the map {game_map.name!r} has no cell for a hider to start on")
    row, col = cells[rng.integers(len(cells))]
    return int(row), int(col)
