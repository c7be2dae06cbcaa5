"""How well the routes of two sets can be told apart, by a model that has not seen the player before."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from hideseek_env.data.player_run import Run
from hideseek_env.likeness.jackknife import Figure, combined, mean_of_runs
from hideseek_env.likeness.normalize import Ground, waypoints

_FEWEST_PLAYERS, _FEWEST_LEGS, _MOST_LEGS = 3, 3, 500
_FOLDS, _ROUNDS, _HALVINGS = 5, 4, 10
# Each player sways the model's answers for the others about as much as their own answers sway the score.
_TRAINING_SWAY = math.sqrt(2)


class Classifier:
    def __init__(self, grounds: Mapping[Run, Ground], seed: int) -> None:
        self._grounds, self._seed = grounds, seed
        self._routes = {run: waypoints(run, ground)[: _MOST_LEGS + 1] for run, ground in grounds.items()}

    def accuracy(
        self,
        ours: Sequence[Run],
        theirs: Sequence[Run],
        groups: Mapping[Run, Hashable],
        rounds: int = _ROUNDS,
    ) -> Figure | None:
        """The mean of the two sets' shares of runs told rightly, so 0.5 is chance whatever their sizes.

        The sets are balanced within each group, whose runs share a map.
        """
        rng = np.random.default_rng(self._seed)
        examples = [each for sides in _grouped(groups, ours, theirs) for each in self._examples(sides, rng)]
        if not examples:
            return None
        features, labels, weights, whos = map(np.array, zip(*examples, strict=True))
        if min(len(set(whos[labels == side])) for side in (0, 1)) < _FEWEST_PLAYERS:
            return None
        features = scale(features.round(9))
        right = np.mean([_told_rightly(features, labels, weights, whos, rng) for _ in range(rounds)], axis=0)
        shares = (mean_of_runs(right[own], whos[own], weights[own]) for own in (labels == 0, labels == 1))
        figure = combined(*((0.5, share) for share in shares))
        return figure._replace(pulls={who: _TRAINING_SWAY * pull for who, pull in figure.pulls.items()})

    def accuracy_between_halves(self, runs: Sequence[Run]) -> Figure | None:
        """The mean over random halvings of the players, with the interval that a single one has."""
        rng, players = np.random.default_rng(self._seed), sorted({run.who for run in runs})
        figures: list[Figure] = []
        for _ in range(_HALVINGS):
            half = set(rng.permutation(players)[::2].tolist())
            ours, theirs = ([run for run in runs if (run.who in half) == side] for side in (True, False))
            figures += filter(None, [self.accuracy(ours, theirs, self._grounds, rounds=1)])
        if not figures:
            return None
        squares = {who: np.mean([each.pulls.get(who, 0) ** 2 for each in figures]) for who in players}
        value = float(np.mean([each.value for each in figures]))
        return Figure(
            value,
            {f"{who} in a half": math.sqrt(square) for who, square in squares.items()},
            figures[0].players,
        )

    def _examples(
        self, sides: tuple[list[Run], list[Run]], rng: np.random.Generator
    ) -> list[tuple[np.ndarray, int, float, str]]:
        """Of one group, in which both sets get routes of the same lengths and, in all, the same weight."""
        lengths = [np.array([len(self._routes[run]) for run in runs]) for runs in sides]
        cuts = [_cut_to_match(lengths[side], lengths[1 - side], rng) for side in (0, 1)]
        kept = [
            [(run, self._routes[run][:cut]) for run, cut in zip(runs, own, strict=True) if cut > _FEWEST_LEGS]
            for runs, own in zip(sides, cuts, strict=True)
        ]
        if not all(kept):
            return []
        ground, weight = self._grounds[sides[0][0]], min(map(len, kept))
        features = [np.array([_features(route, ground) for _, route in own]) for own in kept]
        middle = np.mean([own.mean(axis=0) for own in features], axis=0)
        return [
            (row - middle, side, weight / len(own), run.who)
            for side, own in enumerate(kept)
            for row, (run, _) in zip(features[side], own, strict=True)
        ]


def _grouped(groups: Mapping[Run, Hashable], *sides: Sequence[Run]) -> list[tuple[list[Run], list[Run]]]:
    split: dict[Hashable, tuple[list[Run], list[Run]]] = defaultdict(lambda: ([], []))
    for side, runs in enumerate(sides):
        for run in runs:
            split[groups[run]][side].append(run)
    return [both for both in split.values() if all(both)]


def _cut_to_match(ours: np.ndarray, theirs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each length, cut to that of the same rank among theirs."""
    ranks = np.lexsort((rng.random(len(ours)), ours)).argsort()
    return np.minimum(ours, np.quantile(theirs, (ranks + 0.5) / len(ours), method="inverted_cdf"))


def _features(route: np.ndarray, ground: Ground) -> list[float]:
    """Of waypoints as complex numbers: how it turns, spreads and comes back, and where it goes."""
    legs = np.diff(route)
    turns = np.angle(legs[1:] / legs[:-1])
    apart = np.abs(route[:, None] - route) / ground.leg
    place = (route - complex(*ground.corner)) / ground.size.max()
    early = place[: len(place) // 3 + 1].mean()
    clearance = ground.clearance
    return [
        np.cos(turns).mean(),
        np.cos(2 * turns).mean(),
        np.sin(turns).mean(),
        np.abs(np.angle(legs[2:] / legs[:-2])).mean(),
        np.tril(apart < 0.75, -2).any(axis=1).mean(),
        np.log(apart.mean() / math.sqrt(len(route))),
        0.0 if clearance is None else clearance[route.imag.astype(int), route.real.astype(int)].mean(),
        *(part for middle in (early, place.mean()) for part in (middle.real, middle.imag)),
    ]


def _told_rightly(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, whos: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """All of a player's runs share a fold, and each set's players are dealt evenly over the folds."""
    players, first, owner = np.unique(whos, return_index=True, return_inverse=True)
    folds = (np.lexsort((rng.random(len(players)), labels[first])).argsort() % _FOLDS)[owner]
    right = np.zeros(len(labels))
    for fold in np.unique(folds):
        known = folds != fold
        totals = np.bincount(labels[known], weights[known], minlength=2)
        if not totals.all():
            right[~known] = 0.5
            continue
        model = LogisticRegression(solver="newton-cholesky")
        model.fit(features[known], labels[known], weights[known] * (totals.mean() / totals)[labels[known]])
        odds = model.decision_function(features[~known]).round(6)
        right[~known] = 0.5 + 0.5 * np.sign(odds) * (2 * labels[~known] - 1)
    return right
