"""What a choice of place may depend on. Points are complex numbers, x + iy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

_NEIGHBOURS = 8


def ranks(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """From 1. Values that tie, rounding errors apart, share the mean of their ranks."""
    among = np.sort(among)
    return (np.searchsorted(among, values - 1e-7) + np.searchsorted(among, values + 1e-7) + 1) / 2


class Places:
    """All that can be chosen."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, point: complex) -> np.ndarray:
        return abs(self.points - point)

    @cached_property
    def outlying(self) -> np.ndarray:
        """Each one's rank by distance from the middle of them all, as a share."""
        radii = abs(self.points - self.points.mean())
        return (ranks(radii, radii) - 0.5) / len(self)

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a place and one of its nearest others. Those that tie for the last rank are all in."""
        nearest = []
        for index, point in enumerate(self.points):
            apart = abs(self.points - point)
            limit = np.sort(apart)[: _NEIGHBOURS + 1][-1] + 1e-7
            nearest.append(np.flatnonzero((apart <= limit) & (np.arange(len(self)) != index)))
        return np.repeat(np.arange(len(self)), [len(each) for each in nearest]), np.concatenate(nearest)


class Situation:
    """A player about to choose: its choices so far, and if they are known, its start and first yaw."""

    def __init__(
        self, places: Places, chosen: Sequence[int], start: complex | None = None, yaw: float | None = None
    ) -> None:
        self.places, self.chosen = places, np.array(chosen, int)
        trail = places.points[self.chosen] if start is None else np.append(start, places.points[self.chosen])
        legs = np.append([] if yaw is None else np.exp(1j * yaw), np.diff(trail))
        self.legs = legs[legs != 0] / abs(legs[legs != 0])  # The ways that it has gone.
        self.last_chosen = np.full(len(places), -1)
        np.maximum.at(self.last_chosen, self.chosen, np.arange(len(self.chosen)))
        self.fresh = self.last_chosen < 0
        self.distances = places.distances(trail[-1])
        self.elsewhere = self.distances > 0
        self.ways = np.exp(1j * np.angle(places.points - trail[-1]))
        self.unknown = np.full(len(places), np.nan)

    def distance(self) -> np.ndarray:
        return np.log2(ranks(self.distances, self.distances[self.elsewhere]))

    def distance_share(self) -> np.ndarray:
        return self.distance() - np.log2(len(self.places))

    @cached_property
    def angles(self) -> np.ndarray:
        """The turn to each place, in degrees from -180 to 180."""
        if not len(self.legs):
            return self.unknown
        return np.where(self.elsewhere, np.angle(self.ways / self.legs[-1], deg=True), np.nan)

    def turn(self) -> np.ndarray:
        sizes, known = abs(self.angles), ~np.isnan(self.angles)
        return np.where(known, (ranks(sizes, sizes[known]) - 0.5) / max(known.sum(), 1), np.nan)

    def recency(self) -> np.ndarray:
        ages = len(self.chosen) - self.last_chosen
        return np.where(self.fresh, np.nan, np.log2(ranks(ages, ages[~self.fresh])))

    @cached_property
    def fresh_distance(self) -> np.ndarray:
        return np.log2(np.maximum(ranks(self.distances, self.distances[self.fresh]), 1))

    def excess(self) -> np.ndarray:
        wanted = self.distances[self.fresh & self.elsewhere]
        return np.log2(np.maximum(self.distances / wanted.min(), 1)) if len(wanted) else self.unknown

    def near_angle(self) -> np.ndarray:
        return np.where(self.fresh_distance < 2.2, abs(self.angles), np.nan)

    def far_angle(self) -> np.ndarray:
        return np.where(self.fresh_distance < 2.2, np.nan, abs(self.angles))

    def curl(self) -> np.ndarray:
        sines = (self.legs[1:] / self.legs[:-1]).imag
        turns = sines[abs(sines) > 0.1]
        return np.sign(turns[-1]) * np.sin(np.radians(self.angles)) if len(turns) else self.unknown

    def company(self) -> np.ndarray:
        place, neighbour = self.places.neighbours
        spent = np.bincount(place, ~self.fresh[neighbour], len(self.places))
        return spent / np.maximum(np.bincount(place, minlength=len(self.places)), 1)

    def outlying(self) -> np.ndarray:
        return self.places.outlying

    def slope(self) -> np.ndarray:
        return np.where(
            self.elsewhere, np.degrees(np.arctan2(abs(self.ways.imag), abs(self.ways.real))), np.nan
        )

    def usual_line(self) -> np.ndarray:
        return self._habit(self.ways**2, self.legs**2)

    def usual_grid(self) -> np.ndarray:
        return self._habit(self.ways**4, self.legs**4)

    def usual_turn(self) -> np.ndarray:
        if len(self.legs) < 2:
            return self.unknown
        return self._habit(self.ways / self.legs[-1], self.legs[1:] / self.legs[:-1])

    def _habit(self, options: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """From -1 to 1: how well each direction agrees with the earlier ones, of which few say little."""
        return np.where(
            self.elsewhere, (options * earlier.sum().conjugate()).real / (len(earlier) + 3), np.nan
        )


class Factor(NamedTuple):
    """Its log-odds run straight from knot to knot, and level beyond. They are 0 where it measures NaN."""

    measure: Callable[[Situation], np.ndarray]
    knots: tuple[float, ...]


_RANKS = (0, 0.6, 1, 1.5, 2, 2.5, 3, 4, 5, 6.5, 9)
_ANGLES = (0, 20, 45, 90, 135, 180)

FACTORS = {
    "distance": Factor(Situation.distance, _RANKS),
    "distance_share": Factor(
        Situation.distance_share, (-9, -8, -7.5, -7, -6.5, -6, -5.5, -5, -4.5, -4, -3.5, -3, -2, -1, 0)
    ),
    "turn": Factor(Situation.turn, (0, 0.03, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1)),
    "recency": Factor(Situation.recency, (0, 1, 1.6, 2.3, 3.3, 4.5)),
    "fresh_distance": Factor(lambda situation: situation.fresh_distance, (0, 1, 2, 3, 5, 9)),
    "excess": Factor(Situation.excess, (0, 0.5, 1, 2, 4)),
    "near_angle": Factor(Situation.near_angle, _ANGLES),
    "far_angle": Factor(Situation.far_angle, _ANGLES),
    "curl": Factor(Situation.curl, (-1, 0, 1)),
    "company": Factor(Situation.company, (0, 0.125, 0.25, 0.5, 0.75, 1)),
    "outlying": Factor(Situation.outlying, (0, 0.5, 0.8, 1)),
    "slope": Factor(Situation.slope, (0, 20, 45, 70, 90)),
    "usual_line": Factor(Situation.usual_line, (-1, 0, 1)),
    "usual_grid": Factor(Situation.usual_grid, (-1, 0, 1)),
    "usual_turn": Factor(Situation.usual_turn, (-1, 0, 1)),
}
PAPER = ("distance_share", "turn", "recency")
FULL = tuple(name for name in FACTORS if name != "distance_share")
