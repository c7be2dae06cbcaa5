"""Makes runs from different sources comparable: on the same maps and cells, and sampled alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt

from hideseek_env.data.player_run import Run
from hideseek_env.maps import GameMap

_CELLS_ACROSS = 40  # For runs without a map. The area in van der Jagt's thesis is 40 units wide.
_MIN_SEGMENT_CELLS = 3  # In cells. On shorter segments, a grid's staircase pattern would look like turns.
_MAX_POINTS = 200_000  # The most points at which a path is resampled.


@dataclass(frozen=True, eq=False)
class MapGrid:
    """The coordinate grid that all runs on one map share."""

    name: str
    corner: np.ndarray  # The least x and y.
    size: np.ndarray
    cell: float  # The side of the squares that positions are rounded to.
    game_map: GameMap | None
    segment_length: float  # The distance between waypoints, long enough for every set's sampling rate.

    def snapped(self, points: np.ndarray) -> np.ndarray:
        """Rounds the points to the centres of their cells."""
        last = np.ceil(self.size / self.cell - 1e-9) - 1
        return self.corner + (np.floor((points - self.corner) / self.cell).clip(0, last) + 0.5) * self.cell

    @cached_property
    def clearance(self) -> np.ndarray | None:
        """Each cell's distance from the nearest wall."""
        if self.game_map is None:
            return None
        return distance_transform_edt(np.pad(~self.game_map.walls, 1))[1:-1, 1:-1]


def grids_of(sets: Mapping[str, Sequence[Run]]) -> dict[Run, MapGrid]:
    """The grid of each run. Maps count as the same if their walls and spots are.

    A run without a map is put on the map that it names, or on the only map that there is.
    """
    runs = [run for listed in sets.values() for run in listed]
    named: dict[str, dict[object, GameMap]] = defaultdict(dict)
    for run in runs:
        if run.game_map is not None:
            key = _terrain(run.game_map)
            named[run.map_name][key] = named[""][key] = run.game_map

    members: dict[object, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for name, listed in sets.items():
        for run in listed:
            maps = [run.game_map] if run.game_map else list(named[run.map_name].values())
            members[_terrain(maps[0]) if len(maps) == 1 else run.map_name][name].append(run)
    grids: dict[Run, MapGrid] = {}
    for key, by_set in members.items():
        grid = _grid(by_set, named[""].get(key))
        grids |= {run: grid for listed in by_set.values() for run in listed}
    return grids


def _terrain(game_map: GameMap) -> object:
    return game_map.shape, np.packbits(game_map.walls).tobytes(), frozenset(game_map.spots)


def _grid(sets: Mapping[str, Sequence[Run]], game_map: GameMap | None) -> MapGrid:
    runs = [run for listed in sets.values() for run in listed]
    points = {name: np.concatenate([run.points for run in listed]) for name, listed in sets.items()}
    if game_map is not None:
        corner, size, cell = np.zeros(2), np.array(game_map.shape[::-1], float), 1.0
        for name, own in points.items():
            if (outside := ((own < 0) | (own > size)).any(axis=1)).any():
                raise ValueError(
                    f"{name}: the point {tuple(own[outside][0].tolist())} is off the map {game_map.name!r}: "
                    f"there x is the column, from 0 to {size[0]:g}, and y the row, from 0 to {size[1]:g}"
                )
    else:
        corners = [np.reshape(run.extent, (2, 2)).T for run in runs if run.extent]
        known = np.concatenate([*points.values(), *corners])
        corner, size = known.min(axis=0), np.ptp(known, axis=0)
        cell = float(size.max()) / _CELLS_ACROSS or 1.0
        if lattices := [found for own in points.values() if (found := _lattice(own, cell / 2))]:
            cell, on_it = max(lattices, key=lambda lattice: lattice[0])
            start = on_it - cell * (np.round((on_it - corner) / cell) + 0.5)
            corner, size = start, cell * np.ceil((corner + size - start) / cell)
        size = np.maximum(size, cell)
    segment_length = max(_MIN_SEGMENT_CELLS * cell, *(2 * _long_step(listed) for listed in sets.values()))
    name = game_map.name if game_map else runs[0].map_name
    return MapGrid(name, corner, size, cell, game_map, segment_length)


def _lattice(points: np.ndarray, least: float) -> tuple[float, np.ndarray] | None:
    """The spacing of the grid that the points lie on, and one of them, if it is no finer than `least`."""
    gaps = np.concatenate([np.diff(np.unique(axis.round(6))) for axis in points.T])
    if len(gaps) < 4 or gaps.min() < least or not np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min())):
        return None
    return float(gaps.min()), points[0]


def _long_step(runs: Sequence[Run]) -> float:
    steps = np.concatenate([_steps(run.points) for run in runs])
    return float(np.quantile(steps[steps > 0], 0.75)) if steps.any() else 0.0


def _steps(points: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(points, axis=0).T)


def share_a_rate(runs: Sequence[Run]) -> bool:
    """Whether all were sampled at even intervals of one length."""
    intervals = np.concatenate([np.diff(run.time) for run in runs])
    return not len(intervals) or bool(np.allclose(intervals, np.median(intervals), rtol=0.05))


def at_even_times(run: Run) -> np.ndarray:
    """Resamples a run at even intervals of time."""
    time = run.time if run.time[-1] > run.time[0] else np.arange(len(run.time))
    return interpolated(run.points, time, np.linspace(time[0], time[-1], max(4 * len(time), 4000)))


def at_distances(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The points at these distances along the path. A distance beyond its end gives the last point."""
    return interpolated(points, np.r_[0, _steps(points).cumsum()], distances)


def interpolated(points: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(wanted, known, axis) for axis in points.T])


def waypoints(run: Run, grid: MapGrid) -> np.ndarray:
    """Reduces a path to cells: each is the first that lies `segment_length` or more from the one before.

    This removes the run's timing, its sampling rate, and its positions within cells.
    """
    length = _steps(run.points).sum()
    along = np.linspace(0, length, min(int(4 * length / grid.cell) + 2, _MAX_POINTS))
    cells = grid.snapped(at_distances(run.points, along)) @ [1, 1j]
    kept = [complex(cells[0])]
    for cell in cells[np.r_[True, np.diff(cells) != 0]].tolist():
        if abs(cell - kept[-1]) >= grid.segment_length * (1 - 1e-9):
            kept.append(cell)
    return np.array(kept)
