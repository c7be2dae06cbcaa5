"""Bradley-Terry ratings from a cross-table of wins."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from hideseek_env.arena.intervals import Estimate, Z

POINTS = 400 / math.log(10)  # As in chess: a lead of 400 is odds of ten to one.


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
