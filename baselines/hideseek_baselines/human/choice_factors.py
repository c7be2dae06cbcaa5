"""The factors (features) that a choice of place depends on. Points are complex numbers, x + iy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

_NEIGHBOURS = 8


def ranks(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Ranks each value within `among`, from 1. Values within 1e-7 of each other share their mean rank."""
    among = np.sort(among)
    return (np.searchsorted(among, values - 1e-7) + np.searchsorted(among, values + 1e-7) + 1) / 2


class Places:
    """The places that a player can choose from."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, point: complex) -> np.ndarray:
        return abs(self.points - point)

    @cached_property
    def outlying(self) -> np.ndarray:
        """Each place's rank by distance from the centroid, as a fraction of their number."""
        radii = abs(self.points - self.points.mean())
        return (ranks(radii, radii) - 0.5) / len(self)

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Index pairs of a place and each of its nearest neighbours, including ties for the last."""
        tree = KDTree(np.column_stack([self.points.real, self.points.imag]))
        limits = tree.query(tree.data, [min(_NEIGHBOURS + 1, len(self))])[0][:, 0] + 1e-7
        nearest = tree.query_ball_point(tree.data, limits, return_sorted=True)
        place, neighbour = np.repeat(np.arange(len(self)), [*map(len, nearest)]), np.concatenate(nearest)
        return place[place != neighbour], neighbour[place != neighbour]


class ChoiceContext:
    """A player's earlier choices, start and first yaw, from which each factor is measured for each place.

    The methods are named after the factors, which docs/priors.md describes.
    """

    def __init__(
        self, places: Places, chosen: Sequence[int], start: complex | None = None, yaw: float | None = None
    ) -> None:
        self.places, self.chosen = places, np.array(chosen, int)
        visited = np.append([] if start is None else start, places.points[self.chosen])
        legs = np.append([] if yaw is None else np.exp(1j * yaw), np.diff(visited))
        self.legs = legs[legs != 0] / abs(legs[legs != 0])  # Unit vectors of its moves so far.
        self.last_chosen = np.full(len(places), -1)
        np.maximum.at(self.last_chosen, self.chosen, np.arange(len(self.chosen)))
        self.unchosen = self.last_chosen < 0
        self.distances = places.distances(visited[-1])
        self.elsewhere = self.distances > 0
        self.directions = np.exp(1j * np.angle(places.points - visited[-1]))
        self.all_nan = np.full(len(places), np.nan)

    def distance(self) -> np.ndarray:
        return np.log2(ranks(self.distances, self.distances[self.elsewhere]))

    def distance_share(self) -> np.ndarray:
        return self.distance() - np.log2(len(self.places))

    @cached_property
    def angles(self) -> np.ndarray:
        """The turn to each place, in degrees from -180 to 180."""
        if not len(self.legs):
            return self.all_nan
        return np.where(self.elsewhere, np.angle(self.directions / self.legs[-1], deg=True), np.nan)

    def turn(self) -> np.ndarray:
        sizes, known = abs(self.angles), ~np.isnan(self.angles)
        return np.where(known, (ranks(sizes, sizes[known]) - 0.5) / max(known.sum(), 1), np.nan)

    def recency(self) -> np.ndarray:
        ages = len(self.chosen) - self.last_chosen
        return np.where(self.unchosen, np.nan, np.log2(ranks(ages, ages[~self.unchosen])))

    @cached_property
    def fresh_distance(self) -> np.ndarray:
        return np.log2(np.maximum(ranks(self.distances, self.distances[self.unchosen]), 1))

    def excess(self) -> np.ndarray:
        wanted = self.distances[self.unchosen & self.elsewhere]
        return np.log2(np.maximum(self.distances / wanted.min(), 1)) if len(wanted) else self.all_nan

    def near_angle(self) -> np.ndarray:
        return np.where(self.fresh_distance < 2.2, abs(self.angles), np.nan)

    def far_angle(self) -> np.ndarray:
        return np.where(self.fresh_distance < 2.2, np.nan, abs(self.angles))

    def curl(self) -> np.ndarray:
        sines = (self.legs[1:] / self.legs[:-1]).imag
        turns = sines[abs(sines) > 0.1]
        return np.sign(turns[-1]) * np.sin(np.radians(self.angles)) if len(turns) else self.all_nan

    def company(self) -> np.ndarray:
        place, neighbour = self.places.neighbours
        chosen_neighbours = np.bincount(place, ~self.unchosen[neighbour], len(self.places))
        return chosen_neighbours / np.maximum(np.bincount(place, minlength=len(self.places)), 1)

    def outlying(self) -> np.ndarray:
        return self.places.outlying

    def slope(self) -> np.ndarray:
        slopes = np.degrees(np.arctan2(abs(self.directions.imag), abs(self.directions.real)))
        return np.where(self.elsewhere, slopes, np.nan)

    def usual_line(self) -> np.ndarray:
        return self._agreement(self.directions**2, self.legs**2)

    def usual_grid(self) -> np.ndarray:
        return self._agreement(self.directions**4, self.legs**4)

    def usual_turn(self) -> np.ndarray:
        if len(self.legs) < 2:
            return self.all_nan
        return self._agreement(self.directions / self.legs[-1], self.legs[1:] / self.legs[:-1])

    def _agreement(self, options: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """Scores from -1 to 1 how well each direction agrees with earlier ones, shrunk if they are few."""
        agreement = (options * earlier.sum().conjugate()).real / (len(earlier) + 3)
        return np.where(self.elsewhere, agreement, np.nan)


class Factor(NamedTuple):
    """A feature whose logit is linear between knots, constant beyond them, and 0 where it measures NaN."""

    measure: Callable[[ChoiceContext], np.ndarray]
    knots: tuple[float, ...]


_RANKS = (0, 0.6, 1, 1.5, 2, 2.5, 3, 4, 5, 6.5, 9)
_ANGLES = (0, 20, 45, 90, 135, 180)

FACTORS = {
    "distance": Factor(ChoiceContext.distance, _RANKS),
    "distance_share": Factor(
        ChoiceContext.distance_share, (-9, -8, -7.5, -7, -6.5, -6, -5.5, -5, -4.5, -4, -3.5, -3, -2, -1, 0)
    ),
    "turn": Factor(ChoiceContext.turn, (0, 0.03, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1)),
    "recency": Factor(ChoiceContext.recency, (0, 1, 1.6, 2.3, 3.3, 4.5)),
    "fresh_distance": Factor(lambda context: context.fresh_distance, (0, 1, 2, 3, 5, 9)),
    "excess": Factor(ChoiceContext.excess, (0, 0.5, 1, 2, 4)),
    "near_angle": Factor(ChoiceContext.near_angle, _ANGLES),
    "far_angle": Factor(ChoiceContext.far_angle, _ANGLES),
    "curl": Factor(ChoiceContext.curl, (-1, 0, 1)),
    "company": Factor(ChoiceContext.company, (0, 0.125, 0.25, 0.5, 0.75, 1)),
    "outlying": Factor(ChoiceContext.outlying, (0, 0.5, 0.8, 1)),
    "slope": Factor(ChoiceContext.slope, (0, 20, 45, 70, 90)),
    "usual_line": Factor(ChoiceContext.usual_line, (-1, 0, 1)),
    "usual_grid": Factor(ChoiceContext.usual_grid, (-1, 0, 1)),
    "usual_turn": Factor(ChoiceContext.usual_turn, (-1, 0, 1)),
}
PAPER_FACTORS = ("distance_share", "turn", "recency")
DEFAULT_FACTORS = tuple(name for name in FACTORS if name != "distance_share")
