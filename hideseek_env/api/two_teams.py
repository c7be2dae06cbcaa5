"""Games in which the caller plays both teams, for self-play in which both learn at once."""

from typing import Any

import numpy as np

from hideseek_env.api.custom_world import learners_world
from hideseek_env.api.team import TeamArrays
from hideseek_env.engine.state import HIDERS, RESTART, SEEKERS, SKIP, STEP
from hideseek_env.scenarios import Scenario
from hideseek_env.world.world import Seed, put_actions

Feedback = tuple[np.ndarray, np.ndarray, np.ndarray]  # Rewards, terminated and truncated.


class TwoTeamEnv:
    """A tick is `play_seekers` and then `play_hiders`, whether or not the game's turns alternate.

    Each call brings the other team to its next choice, and returns what that team's last choice led to.
    `seekers` and `hiders` show each team what a `TeamEnv` would. An env that ends is reset at the tick's end.
    """

    def __init__(self, scenario: Scenario, num_envs: int, threads: int = 1) -> None:
        self._world = world = learners_world(scenario, num_envs, threads, (SEEKERS, HIDERS))
        self.seekers, self.hiders = (
            TeamArrays(world, team, scenario.teams[team], copy=False) for team in (SEEKERS, HIDERS)
        )
        self._rewards = np.zeros_like(world.arrays.rewards)  # Of each agent, since its team last chose.

    def reset(self, seed: Seed = None) -> None:
        self._world.reset(seed)
        self._rewards.fill(0)
        for team in (self.seekers, self.hiders):
            team._terminated[:] = team._truncated[:] = False

    def play_seekers(self, actions: Any) -> Feedback:
        """Returns the hiders' feedback. A catch before their first choice of an episode is in none."""
        world = self._world
        world.require_started()
        put_actions(world.actions[:, self.seekers._own], actions)
        self._play(world.arrays.games["turn"] == 1 << SEEKERS, unpaid_hiders=self.hiders._ended())
        return self._feedback(self.hiders)

    def play_hiders(self, actions: Any) -> Feedback:
        """Returns the seekers' feedback."""
        world = self._world
        arrays = world.arrays
        put_actions(world.actions[:, self.hiders._own], actions)
        self._play(~arrays.games["over"])
        for team in (self.seekers, self.hiders):
            team._terminated[:], team._truncated[:] = arrays.terminated, arrays.truncated
        if (ended := self.seekers._ended()).any():
            world.restart(ended, RESTART)
        return self._feedback(self.seekers)

    def _play(self, envs: np.ndarray, unpaid_hiders: np.ndarray | None = None) -> None:
        if envs.any():
            arrays = self._world.arrays
            arrays.orders[:] = np.where(envs, STEP, SKIP)
            self._world.run()
            rewards = arrays.rewards * envs[:, None]
            if unpaid_hiders is not None:
                rewards[unpaid_hiders, self.hiders._own] = 0
            self._rewards += rewards

    def _feedback(self, team: TeamArrays) -> Feedback:
        rewards = self._rewards[:, team._own].copy()
        self._rewards[:, team._own] = 0
        return rewards, team._terminated.copy(), team._truncated.copy()
