"""Bradley-Terry ratings from a cross-table of wins."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from hideseek_env.arena.bootstrap import Variance, interval_around, iqm, resample_indices, variance_of
from hideseek_env.arena.intervals import Estimate, Z

POINTS = 400 / math.log(10)  # As in chess: a lead of 400 is odds of ten to one.
_RESAMPLES = 200  # Resamples of each player's runs. Each needs a fit of its own.


def ratings(wins: np.ndarray, episodes: int) -> list[Estimate]:
    """Fits ratings that average 0 to the seekers' wins, [seekers, hiders]. Returns the seekers' first.

    Each match counts an extra half win for either side, so that one who always wins has a finite rating.
    """
    seekers, hiders = wins.shape
    players = seekers + hiders
    seeker, hider = np.indices(wins.shape).reshape(2, -1)
    design = np.eye(players)[seeker] - np.eye(players)[seekers + hider]  # Ratings to each match's log-odds.
    win_rates = (wins.ravel() + 0.5) / (episodes + 1)
    # Only differences of ratings show in wins. This term in the loss holds their mean at 0.
    mean = np.full((players, players), 1 / players)

    def loss(strengths: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ strengths
        cross_entropy = -win_rates @ log_expit(logits) - (1 - win_rates) @ log_expit(-logits)
        gradient = (expit(logits) - win_rates) @ design + mean @ strengths
        return cross_entropy + strengths @ mean @ strengths / 2, gradient

    def hessian(strengths: np.ndarray) -> np.ndarray:
        win_probs = expit(design @ strengths)
        return design.T * win_probs * (1 - win_probs) @ design + mean

    best = minimize(
        loss, np.zeros(players), method="trust-exact", jac=True, hess=hessian, options={"gtol": 1e-12}
    ).x
    errors = np.sqrt(np.diag(np.linalg.inv(hessian(best)) - mean) / (episodes + 1))
    return [
        Estimate(rating, [rating - half, rating + half])
        for rating, half in zip((POINTS * best).tolist(), (POINTS * Z * errors).tolist(), strict=True)
    ]


def ratings_over_runs(win_rates: Sequence[Sequence[np.ndarray]], episodes: int) -> list[Estimate]:
    """Like `ratings`, from each match's IQM. The intervals also cover the resampling of each player's runs.

    `win_rates[seeker][hider]` is an array [the seeker's runs, the hider's runs].
    """
    rng = np.random.default_rng(0)
    table = np.array([[iqm(match) for match in row] for row in win_rates])
    fitted = ratings(table * episodes, episodes)
    # For each rating, a variance from each player's runs.
    variances: list[list[Variance]] = [[] for _ in fitted]
    # Each player's place in the table, and its matches with its own runs on the first axis.
    players: list[tuple[tuple[int | slice, ...], list[np.ndarray]]] = [
        *(((seeker,), list(row)) for seeker, row in enumerate(win_rates)),
        *(((slice(None), hider), [row[hider].T for row in win_rates]) for hider in range(table.shape[1])),
    ]
    for place, matches in players:
        if (runs := len(matches[0])) == 1:
            continue
        drawn, tables = resample_indices(runs, rng, _RESAMPLES), np.tile(table, (_RESAMPLES, 1, 1))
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
