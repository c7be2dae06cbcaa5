"""Means with jackknife intervals, which leave out one player at a time with all of that player's runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hideseek_env.arena.intervals import Estimate, estimate


class Statistic(NamedTuple):
    value: float
    influences: dict[str, float]  # By player: the value minus the value without that player.
    players: int  # The number of players in the smaller set.

    def estimate(self, least: float = -math.inf, most: float = math.inf) -> Estimate:
        """The value with Tukey's 95% jackknife interval, clipped to the bounds."""
        if self.players < 2:
            return Estimate(self.value, None)
        variance = sum(each**2 for each in self.influences.values()) * (self.players - 1) / self.players
        # The jackknife sees no spread in a rate of 0 or 1, so use Wilson's interval.
        if (least, most) == (0, 1) and self.value in (0, 1):
            return estimate(np.full(self.players, bool(self.value)))
        half = float(stdtrit(self.players - 1, 0.975)) * math.sqrt(variance)
        return Estimate(self.value, [max(self.value - half, least), min(self.value + half, most)])


def combined(*terms: tuple[float, Statistic]) -> Statistic:
    """A weighted sum. A player is left out of all terms at once, so differences are paired."""
    influences: dict[str, float] = {}
    for weight, statistic in terms:
        for who, influence in statistic.influences.items():
            influences[who] = influences.get(who, 0.0) + weight * influence
    value = sum(weight * statistic.value for weight, statistic in terms)
    return Statistic(value, influences, min(statistic.players for _, statistic in terms))


def mean_of_runs(values: np.ndarray, ids: Sequence[str], weights: np.ndarray | None = None) -> Statistic:
    weights = np.ones(len(values)) if weights is None else weights
    players, owner = np.unique(ids, return_inverse=True)
    value, shares = float(np.average(values, weights=weights)), np.bincount(owner, weights)
    influences = np.bincount(owner, weights * (values - value)) / np.maximum(shares.sum() - shares, 1e-12)
    return Statistic(value, dict(zip(players.tolist(), influences.tolist(), strict=True)), len(players))


def mean_of_pairs(values: np.ndarray, ours: Sequence[str], theirs: Sequence[str]) -> Statistic | None:
    """Averages [our runs, their runs] over each row, then over the rows. NaN marks runs that are no pair.

    On one map that is the mean of all pairs. On several, each map is weighted by its share of our runs.
    """
    paired = ~np.isnan(values)
    if not paired.any():
        return None
    rows, cols = paired.any(axis=1), paired.any(axis=0)
    values, paired = np.nan_to_num(values[rows][:, cols]), paired[rows][:, cols]
    row_players, col_players = np.array(ours)[rows], np.array(theirs)[cols]
    sums, counts = values.sum(axis=1), paired.sum(axis=1)
    value, influences = float(np.mean(sums / counts)), {}
    for who in sorted({*row_players.tolist(), *col_players.tolist()}):
        own = col_players == who
        left = counts - paired[:, own].sum(axis=1)
        if (kept := (row_players != who) & (left > 0)).any():
            influences[who] = value - float(np.mean((sums - values[:, own].sum(axis=1))[kept] / left[kept]))
    players = min(len(set(row_players)), len(set(col_players)))
    return Statistic(value, influences, players if len(influences) > 1 else 1)
