"""Prioritised level replay (Jiang, Grefenstette and Rocktäschel, 2021): draws the maps with most to teach.

A map's score is the critic's error: the mean absolute advantage in the episodes that last ended on it.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from hideseek_env.api.team import TeamArrays

from .distributed import Group
from .settings import Settings


class LevelReplay:
    """One learner's scores. Every process adds its episodes to them, so all hold the same."""

    def __init__(self, settings: Settings, group: Group) -> None:
        self._settings, self._group = settings, group
        # By a hash of the pool, as each stage of a curriculum may have its own. A column is a map: its score,
        # or NaN until an episode has ended on it, and the number of updates since it was last played.
        self._pools: dict[str, np.ndarray] = {}

    def play_in(self, teams: Sequence[TeamArrays]) -> None:
        if teams[0].scenario.is_endless:
            raise ValueError('level_replay needs a number for pool_size, as "endless" never replays a map')
        maps = teams[0].maps
        key = hashlib.sha256("".join(each.digest for each in maps).encode()).hexdigest()
        self.scores, self.staleness = self._pools.setdefault(
            key, np.repeat([[np.nan], [0]], len(maps), axis=1)
        )
        self._teams = teams
        # For the running episode of each slot: its absolute advantages so far, and its steps.
        self._running = np.zeros((2, sum(team.num_envs * team.team_size for team in teams)))
        self._set_weights()

    def update(self, maps: np.ndarray, advantages: np.ndarray, alive: np.ndarray, ends: np.ndarray) -> None:
        """Takes a rollout as [steps, slots]. `ends` marks the last step of each episode."""
        totals = np.zeros(
            (3, len(self.scores))
        )  # For each map: the two sums of ended episodes, and any play.
        for step, (errors, living, ended) in enumerate(zip(np.abs(advantages), alive, ends, strict=True)):
            self._running += errors * living, living
            np.add.at(totals[:2].T, maps[step, ended], self._running.T[ended])
            self._running[:, ended] = 0
        totals[2, maps] = 1
        if self._group.size > 1:
            totals = self._group.averaged(torch.from_numpy(totals)).numpy()
        np.divide(totals[0], totals[1], out=self.scores, where=totals[1] > 0)
        self.staleness[:] = np.where(totals[2] > 0, 0, self.staleness + 1)
        self._set_weights()

    def _set_weights(self) -> None:
        settings = self._settings
        weights = map_weights(
            self.scores, self.staleness, settings.replay_temperature, settings.replay_staleness
        )
        for team in self._teams:
            team.set_maps(weights=weights)

    def state(self) -> dict[str, Any]:
        return {key: torch.tensor(table) for key, table in self._pools.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self._pools = {key: table.numpy().copy() for key, table in state.items()}


def map_weights(
    scores: np.ndarray, staleness: np.ndarray, temperature: float, stale_share: float
) -> np.ndarray:
    """Weights that sum to the number of maps. One without a score has 1, and the others share the rest."""
    weights, scored = np.ones(len(scores)), np.flatnonzero(~np.isnan(scores))
    if len(scored):
        ranked = scored[np.argsort(-scores[scored], kind="stable")]
        by_rank = np.arange(1.0, len(ranked) + 1) ** (-1 / temperature)
        by_age = staleness[ranked] if staleness[ranked].any() else np.ones(len(ranked))
        shares = (1 - stale_share) * by_rank / by_rank.sum() + stale_share * by_age / by_age.sum()
        weights[ranked] = len(ranked) * shares
    return weights
