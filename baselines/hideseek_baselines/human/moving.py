"""Moving from place to place: along a cubic spline (M1), or along people's segments (M2)."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from .ground import Ground
from .segments import ALONG, KNOTS, Segment, walked

_POINTS_PER_CELL = 4
_BEST = 10  # One of so many segments is taken.
_YAW_COST = 1.0  # Of a radian, against a stretch by 1.
_REPAIRS = 24  # Rounds, in each of which every piece that collides is halved.


class Leg(NamedTuple):
    """From one stop to the next, both included. Time runs from 0, and in 1 a walker covers a cell."""

    points: np.ndarray
    yaw: np.ndarray
    time: np.ndarray


def stop_for(ground: Ground, start: complex, place: complex, reach: float) -> complex:
    """The first point of the shortest route that is within reach of the place, with nothing between."""
    route = ground.route(start, place)
    for point in route[abs(route - place) <= reach]:
        if ground.is_clear(_line(point, place)).all():
            return point
    return route[-1]


def legs_through(
    ground: Ground, stops: Sequence[complex], yaw: float, library: "Library | None", rng: np.random.Generator
) -> list[Leg]:
    """By M2, or by M1 without a library. Each stop must be the middle of a cell, and reachable."""
    distinct = [stops[0], *(stop for last, stop in pairwise(stops) if stop != last)]
    splined = iter(_spline(ground, distinct) if library is None and len(distinct) > 1 else ())
    legs = []
    for start, stop in pairwise(stops):
        if start == stop:
            legs.append(Leg(np.array([stop]), np.array([yaw]), np.zeros(1)))
        elif library is None:
            legs.append(next(splined))
        else:
            legs.append(library.leg(ground, start, stop, yaw, rng) or _spline(ground, [start, stop])[0])
        yaw = legs[-1].yaw[-1]
    return legs


def _spline(ground: Ground, stops: list[complex]) -> list[Leg]:
    """Wherever it collides, the middle of the shortest route becomes a knot, and it is drawn again."""
    knots, is_stop = np.array(stops), np.ones(len(stops), bool)
    for _ in range(_REPAIRS):
        along = walked(knots)
        counts = np.ceil(np.diff(along) * _POINTS_PER_CELL).astype(int)
        firsts = np.append(0, counts.cumsum())
        samples = np.interp(np.arange(firsts[-1] + 1), firsts, along)
        spline = CubicSpline(along, knots, bc_type="natural")
        points = spline(samples)
        points[firsts] = knots
        colliding = np.flatnonzero(~np.logical_and.reduceat(ground.is_clear(points), firsts[:-1]))
        if not len(colliding):
            yaw, pieces = (
                np.angle(spline(samples, 1)),
                [np.s_[a : b + 1] for a, b in pairwise(firsts[is_stop])],
            )
            return [Leg(points[piece], yaw[piece], walked(points[piece])) for piece in pieces]
        middles = [_middle(ground, knots[piece], knots[piece + 1]) for piece in colliding]
        knots, is_stop = np.insert(knots, colliding + 1, middles), np.insert(is_stop, colliding + 1, False)
    routes = [ground.route(start, stop) for start, stop in pairwise(stops)]  # What the repairs tend to.
    return [Leg(route, np.angle(np.gradient(route)), walked(route)) for route in routes]


def _middle(ground: Ground, start: complex, stop: complex) -> complex:
    route = ground.route(start, stop)
    return route[len(route) // 2] if len(route) > 2 else (start + stop) / 2


def _line(start: complex, stop: complex) -> np.ndarray:
    return np.linspace(start, stop, math.ceil(abs(stop - start) * _POINTS_PER_CELL) + 1)


class Library:
    """Segments, side by side."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.chords = np.array([segment.chord for segment in segments])
        x, y, self.yaws, self.times = (
            np.reshape([getattr(segment, name) for segment in segments], (-1, KNOTS))
            for name in ("x", "y", "yaw", "time")
        )
        self.shapes = x + 1j * y

    def leg(
        self, ground: Ground, start: complex, stop: complex, yaw: float, rng: np.random.Generator
    ) -> Leg | None:
        """One of the best segments that touch no blocker, if there is any."""
        chord = stop - start
        stretches = np.maximum(abs(chord) / self.chords, self.chords / abs(chord))
        turns = abs(np.angle(chord * np.exp(1j * (self.yaws[:, 0] - yaw))))
        ranked = np.argsort(stretches + _YAW_COST * turns, kind="stable")
        ranked = ranked[~ground.is_blocked(start + chord * self.shapes[ranked]).any(axis=1)]
        fitting: list[tuple[int, np.ndarray]] = []
        while len(fitting) < _BEST and len(ranked):  # Tracing is dear, so the worst are seldom traced.
            batch, ranked = ranked[: 2 * _BEST], ranked[2 * _BEST :]
            widest = abs(np.diff(self.shapes[batch])).max() * abs(chord)
            lines = start + chord * (self.shapes[batch] @ _tracing(math.ceil(widest * _POINTS_PER_CELL)))
            lines[:, 0], lines[:, -1] = start, stop
            clear = ground.is_clear(lines).all(axis=1)
            fitting += zip(batch[clear], lines[clear], strict=True)
        if not fitting:
            return None
        index, points = fitting[rng.integers(min(len(fitting), _BEST))]
        along = np.linspace(0, 1, len(points))
        yaws, times = (np.interp(along, ALONG, values[index]) for values in (self.yaws, self.times))
        return Leg(points, yaws + np.angle(chord), times * abs(chord))


@cache
def _tracing(steps: int) -> np.ndarray:
    """The matrix that takes a segment's knots to its spline, with so many steps from knot to knot."""
    return CubicSpline(ALONG, np.eye(KNOTS), bc_type="natural")(np.linspace(0, 1, steps * (KNOTS - 1) + 1)).T
