"""Means whose intervals come from leaving out one player at a time, with all of that player's runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hideseek_env.arena.intervals import Estimate, estimate


class Figure(NamedTuple):
    value: float
    pulls: dict[str, float]  # By player: the value, less the value without that player.
    players: int  # On the side that has fewer.

    def estimate(self, least: float = -math.inf, most: float = math.inf) -> Estimate:
        """With Tukey's 95% interval, within the bounds."""
        if self.players < 2:
            return Estimate(self.value, None)
        variance = sum(pull**2 for pull in self.pulls.values()) * (self.players - 1) / self.players
        if (least, most) == (0, 1) and self.value in (0, 1):  # All alike so far is no proof that all will be.
            return estimate(np.full(self.players, bool(self.value)))
        half = float(stdtrit(self.players - 1, 0.975)) * math.sqrt(variance)
        return Estimate(self.value, [max(self.value - half, least), min(self.value + half, most)])


def combined(*terms: tuple[float, Figure]) -> Figure:
    """A weighted sum. A player leaves all its terms at once, so differences are paired."""
    pulls: dict[str, float] = {}
    for weight, figure in terms:
        for who, pull in figure.pulls.items():
            pulls[who] = pulls.get(who, 0.0) + weight * pull
    value = sum(weight * figure.value for weight, figure in terms)
    return Figure(value, pulls, min(figure.players for _, figure in terms))


def mean_of_runs(values: np.ndarray, whos: Sequence[str], weights: np.ndarray | None = None) -> Figure:
    weights = np.ones(len(values)) if weights is None else weights
    players, owner = np.unique(whos, return_inverse=True)
    value, shares = float(np.average(values, weights=weights)), np.bincount(owner, weights)
    pulls = np.bincount(owner, weights * (values - value)) / np.maximum(shares.sum() - shares, 1e-12)
    return Figure(value, dict(zip(players.tolist(), pulls.tolist(), strict=True)), len(players))


def mean_of_pairs(values: np.ndarray, ours: Sequence[str], theirs: Sequence[str]) -> Figure | None:
    """From [our runs, their runs], NaN where two are no pair: the mean over ours of the mean over its pairs.

    On one map that is the mean of all pairs. On several, each map counts as it does among ours.
    """
    paired = ~np.isnan(values)
    if not paired.any():
        return None
    rows, cols = paired.any(axis=1), paired.any(axis=0)
    values, paired = np.nan_to_num(values[rows][:, cols]), paired[rows][:, cols]
    row_whos, col_whos = np.array(ours)[rows], np.array(theirs)[cols]
    sums, counts = values.sum(axis=1), paired.sum(axis=1)
    value, pulls = float(np.mean(sums / counts)), {}
    for who in sorted({*row_whos.tolist(), *col_whos.tolist()}):
        own = col_whos == who
        left = counts - paired[:, own].sum(axis=1)
        if (kept := (row_whos != who) & (left > 0)).any():
            pulls[who] = value - float(np.mean((sums - values[:, own].sum(axis=1))[kept] / left[kept]))
    players = min(len(set(row_whos)), len(set(col_whos)))
    return Figure(value, pulls, players if len(pulls) > 1 else 1)
