"""Continuous paths between places: cubic splines (the paper's M1), or people's path segments (M2)."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from .segments import KNOT_POSITIONS, KNOTS, Segment, arc_lengths
from .walking_map import WalkingMap

_POINTS_PER_CELL = 4
_SHORTLIST = 10  # M2 picks among this many best-fitting segments.
_YAW_COST = 1.0  # Cost of turning one radian, relative to the segment's stretch factor.
_MAX_SPLITS = 24  # Most rounds of splitting the pieces of a spline that collide.


class Leg(NamedTuple):
    """A path from one stop to the next, both included. Time starts at 0, and its unit is one cell's walk."""

    points: np.ndarray
    yaw: np.ndarray
    time: np.ndarray


def stopping_point(terrain: WalkingMap, start: complex, place: complex, reach: float) -> complex:
    """Returns the first point of the shortest route that has the place in reach and in a clear line."""
    route = terrain.route(start, place)
    for point in route[abs(route - place) <= reach]:
        if terrain.is_clear(_line(point, place)).all():
            return point
    return route[-1]


def legs_through(
    terrain: WalkingMap,
    stops: Sequence[complex],
    yaw: float,
    library: "SegmentLibrary | None",
    rng: np.random.Generator,
) -> list[Leg]:
    """Joins the stops by M2, or by M1 without a library. Each must be a reachable cell centre."""
    distinct = [stops[0], *(stop for last, stop in pairwise(stops) if stop != last)]
    splined = iter(_spline(terrain, distinct) if library is None and len(distinct) > 1 else ())
    legs = []
    for start, stop in pairwise(stops):
        if start == stop:
            legs.append(Leg(np.array([stop]), np.array([yaw]), np.zeros(1)))
        elif library is None:
            legs.append(next(splined))
        else:
            legs.append(library.leg(terrain, start, stop, yaw, rng) or _spline(terrain, [start, stop])[0])
        yaw = legs[-1].yaw[-1]
    return legs


def _spline(terrain: WalkingMap, stops: list[complex]) -> list[Leg]:
    """Fits a spline through the stops. A piece that collides gets a knot midway along the shortest route."""
    knots, is_stop = np.array(stops), np.ones(len(stops), bool)
    for _ in range(_MAX_SPLITS):
        along = arc_lengths(knots)
        counts = np.ceil(np.diff(along) * _POINTS_PER_CELL).astype(int)
        firsts = np.append(0, counts.cumsum())
        samples = np.interp(np.arange(firsts[-1] + 1), firsts, along)
        spline = CubicSpline(along, knots, bc_type="natural")
        points = spline(samples)
        points[firsts] = knots
        colliding = np.flatnonzero(~np.logical_and.reduceat(terrain.is_clear(points), firsts[:-1]))
        if not len(colliding):
            yaw = np.angle(spline(samples, 1))
            pieces = [np.s_[a : b + 1] for a, b in pairwise(firsts[is_stop])]
            return [Leg(points[piece], yaw[piece], arc_lengths(points[piece])) for piece in pieces]
        middles = terrain.middles(knots[colliding], knots[colliding + 1])
        knots, is_stop = np.insert(knots, colliding + 1, middles), np.insert(is_stop, colliding + 1, False)
    routes = [terrain.route(start, stop) for start, stop in pairwise(stops)]  # The limit of splitting.
    return [Leg(route, np.angle(np.gradient(route)), arc_lengths(route)) for route in routes]


def _line(start: complex, stop: complex) -> np.ndarray:
    return np.linspace(start, stop, math.ceil(abs(stop - start) * _POINTS_PER_CELL) + 1)


class SegmentLibrary:
    """Path segments stacked into arrays, from which M2 picks."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.chords = np.array([segment.chord for segment in segments])
        x, y, self.yaws, self.times = (
            np.reshape([getattr(segment, name) for segment in segments], (-1, KNOTS))
            for name in ("x", "y", "yaw", "time")
        )
        self.shapes = x + 1j * y

    def leg(
        self, terrain: WalkingMap, start: complex, stop: complex, yaw: float, rng: np.random.Generator
    ) -> Leg | None:
        """Picks at random among the best-fitting segments that touch no blocker. None if all do."""
        chord = stop - start
        stretches = np.maximum(abs(chord) / self.chords, self.chords / abs(chord))
        turns = abs(np.angle(chord * np.exp(1j * (self.yaws[:, 0] - yaw))))
        ranked = np.argsort(stretches + _YAW_COST * turns, kind="stable")
        ranked = ranked[~terrain.is_blocked(start + chord * self.shapes[ranked]).any(axis=1)]
        fitting: list[tuple[int, np.ndarray]] = []
        while len(fitting) < _SHORTLIST and len(ranked):  # Collision tests are slow, so test the best first.
            batch, ranked = ranked[: 2 * _SHORTLIST], ranked[2 * _SHORTLIST :]
            widest = abs(np.diff(self.shapes[batch])).max() * abs(chord)
            to_spline = _spline_matrix(math.ceil(widest * _POINTS_PER_CELL))
            lines = start + chord * (self.shapes[batch] @ to_spline)
            lines[:, 0], lines[:, -1] = start, stop
            clear = terrain.is_clear(lines).all(axis=1)
            fitting += zip(batch[clear], lines[clear], strict=True)
        if not fitting:
            return None
        index, points = fitting[rng.integers(min(len(fitting), _SHORTLIST))]
        along = np.linspace(0, 1, len(points))
        yaws, times = (np.interp(along, KNOT_POSITIONS, values[index]) for values in (self.yaws, self.times))
        return Leg(points, yaws + np.angle(chord), times * abs(chord))


@lru_cache(maxsize=128)
def _spline_matrix(steps: int) -> np.ndarray:
    """Returns the matrix that maps a segment's knots to its spline, with `steps` points for each knot."""
    spline = CubicSpline(KNOT_POSITIONS, np.eye(KNOTS), bc_type="natural")
    return spline(np.linspace(0, 1, steps * (KNOTS - 1) + 1)).T
