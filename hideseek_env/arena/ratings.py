"""Bradley-Terry ratings from a cross-table of wins."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from hideseek_env.arena.bootstrap import Variance, draws, interval_around, iqm, variance_of
from hideseek_env.arena.intervals import Estimate, Z

POINTS = 400 / math.log(10)  # As in chess: a lead of 400 is odds of ten to one.
_RESAMPLES = 200  # Of each player's runs. Every resample takes a fit of its own.


def ratings(wins: np.ndarray, episodes: int) -> list[Estimate]:
    """The seekers' ratings and then the hiders', which average 0, from the seekers' wins [seekers, hiders].

    Each match counts an extra half win for either side, so that one who always wins has a finite rating.
    """
    seekers, hiders = wins.shape
    players = seekers + hiders
    seeker, hider = np.indices(wins.shape).reshape(2, -1)
    lead = np.eye(players)[seeker] - np.eye(players)[seekers + hider]  # Ratings to each match's log-odds.
    share = (wins.ravel() + 0.5) / (episodes + 1)
    # Only differences of ratings show in wins. This term in the loss holds their mean at 0.
    mean = np.full((players, players), 1 / players)

    def loss(strength: np.ndarray) -> tuple[float, np.ndarray]:
        odds = lead @ strength
        surprise = -share @ log_expit(odds) - (1 - share) @ log_expit(-odds)
        return surprise + strength @ mean @ strength / 2, (expit(odds) - share) @ lead + mean @ strength

    def curvature(strength: np.ndarray) -> np.ndarray:
        chance = expit(lead @ strength)
        return lead.T * chance * (1 - chance) @ lead + mean

    best = minimize(
        loss, np.zeros(players), method="trust-exact", jac=True, hess=curvature, options={"gtol": 1e-12}
    ).x
    spread = np.sqrt(np.diag(np.linalg.inv(curvature(best)) - mean) / (episodes + 1))
    return [
        Estimate(rating, [rating - half, rating + half])
        for rating, half in zip((POINTS * best).tolist(), (POINTS * Z * spread).tolist(), strict=True)
    ]


def ratings_over_runs(win_rates: Sequence[Sequence[np.ndarray]], episodes: int) -> list[Estimate]:
    """Like `ratings`, from each match's IQM. The intervals also cover the resampling of each player's runs.

    `win_rates[seeker][hider]` is an array [the seeker's runs, the hider's runs].
    """
    rng = np.random.default_rng(0)
    table = np.array([[iqm(match) for match in row] for row in win_rates])
    fitted = ratings(table * episodes, episodes)
    variances: list[list[Variance]] = [[] for _ in fitted]  # Of each rating, from each player's runs.
    # Each player's place in the table, and its matches with its own runs on the first axis.
    players: list[tuple[tuple[int | slice, ...], list[np.ndarray]]] = [
        *(((seeker,), list(row)) for seeker, row in enumerate(win_rates)),
        *(((slice(None), hider), [row[hider].T for row in win_rates]) for hider in range(table.shape[1])),
    ]
    for place, matches in players:
        if (runs := len(matches[0])) == 1:
            continue
        drawn, tables = draws(runs, rng, _RESAMPLES), np.tile(table, (_RESAMPLES, 1, 1))
        tables[(slice(None), *place)] = np.stack([iqm(match[drawn]) for match in matches], axis=1)
        refitted = np.array(
            [[rating.value for rating in ratings(each * episodes, episodes)] for each in tables]
        )
        for parts, resampled in zip(variances, refitted.T, strict=True):
            parts.append(variance_of(resampled, runs))
    return [
        Estimate(value, interval_around(value, interval[1] - value, parts) if interval else None)
        for (value, interval), parts in zip(fitted, variances, strict=True)
    ]
