"""A world whose learners get the rewards and observations of a user's functions.

Only the APIs make one. Matches and recordings play a plain `World`, so they stay the game's own.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek_env.api.custom_observations import Observer
from hideseek_env.api.custom_rewards import CustomRewards
from hideseek_env.custom_functions import function_name
from hideseek_env.engine.state import HIDERS, RESET, RESTART, SEEKERS, SKIP, STEP, STEP_AND_RESTART
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario
from hideseek_env.view import TeamView
from hideseek_env.world.world import World, put_actions


def learners_world(
    scenario: Scenario, envs: int, threads: int, teams: Sequence[int] | None = None, converted: int = 0
) -> World:
    """The caller observes `teams` on their turns; or, by default, every agent after every step."""
    if scenario.reward_fn is None and scenario.observation_fn is None:
        return World(scenario, envs, threads, converted)
    return CustomWorld(scenario, envs, threads, teams, converted)


class CustomWorld(World):
    """An automatic reset is a second run of the engine, so that the functions see how each episode ended."""

    def __init__(
        self, scenario: Scenario, envs: int, threads: int, teams: Sequence[int] | None, converted: int
    ) -> None:
        super().__init__(scenario, envs, threads, converted)
        self._observes_waiting_teams, self._failed = teams is None, False
        self._rewards: CustomRewards | None = None
        self._observers: dict[int, Observer] = {}
        if scenario.observation_fn is not None:
            self.reset(0)
            self._observers = {
                team: Observer(scenario.observation_fn, TeamView(self, team))
                for team in teams or (SEEKERS, HIDERS)
            }
            self.started = False
        self._final = {team: np.zeros_like(each.current) for team, each in self._observers.items()}
        if scenario.reward_fn is not None:
            self._rewards = CustomRewards(scenario.reward_fn, self.envs)

    def observations(self, team: int | None = None) -> np.ndarray:
        if not self._observers:
            return super().observations(team)
        if team is None:
            return np.concatenate([each.current for each in self._observers.values()], axis=1)
        return self._observers[team].current

    def final_observations(self, team: int | None = None) -> np.ndarray:
        if not self._observers:
            return super().final_observations(team)
        return np.concatenate(list(self._final.values()), axis=1) if team is None else self._final[team]

    def observation_layout(self, team: int) -> Layout | None:
        return self._observers[team].layout if self._observers else self.layout

    def observation_space(self, team: int | None = None) -> spaces.Box:
        if not self._observers:
            return super().observation_space(team)
        if team is not None:
            return copy.deepcopy(self._observers[team].space)  # A space has a random stream of its own.
        seekers, hiders = (each.space for each in self._observers.values())
        if (seekers.shape, seekers.dtype) != (hiders.shape, hiders.dtype):
            raise ValueError(
                f"the observation_fn {function_name(self.scenario.observation_fn or '')} gives seekers "
                f"{seekers.dtype} of shape {seekers.shape} and hiders {hiders.dtype} of shape "
                f"{hiders.shape}: BatchEnv needs the same for both teams"
            )
        low, high = np.minimum(seekers.low, hiders.low), np.maximum(seekers.high, hiders.high)
        return spaces.Box(low, high, dtype=low.dtype.type)

    def require_started(self) -> None:
        if self._failed and not self.started:
            raise ValueError("a step was lost to an error in reward_fn or observation_fn: call reset()")
        super().require_started()

    def step_all(self, actions: Any) -> None:
        self.require_started()
        put_actions(self.actions, actions)
        self._step_and_restart()
        self.results = self.observations(), *self.results[1:]

    def run(self) -> None:
        orders = self.arrays.orders
        if orders[0] == STEP_AND_RESTART:  # That order is given to all envs or to none.
            self._step_and_restart()
        else:
            self._run(orders == STEP, orders >= RESET)

    def note_restored(self, envs: np.ndarray) -> None:
        """A snapshot holds no function's memory, so to the functions a restored env begins an episode."""
        restored = np.isin(np.arange(self.envs), envs)
        for final in self._final.values():
            final[restored] = 0
        self._call_functions(None, restored)

    def _step_and_restart(self) -> None:
        arrays = self.arrays
        arrays.orders.fill(STEP)
        self._run(np.ones(self.envs, bool), None)
        ended = arrays.terminated | arrays.truncated
        if not len(envs := ended.nonzero()[0]):
            return
        catches = arrays.agents["caught_by"], arrays.games["has_catches"]
        results = [
            (each, each[envs]) for each in (arrays.rewards, arrays.terminated, arrays.truncated, *catches)
        ]
        arrays.orders.fill(SKIP)
        arrays.orders[envs] = RESTART
        self._run(None, ended)
        for array, values in results:  # The restart has cleared them.
            array[envs] = values

    def _run(self, stepped: np.ndarray | None, reset: np.ndarray | None) -> None:
        """Carries out the orders, which step and reset the envs of these masks."""
        stepped, reset = (None if mask is None or not mask.any() else mask for mask in (stepped, reset))
        if stepped is not None:
            self.require_started()
            if self._rewards:
                self._rewards.before_step(self, stepped)
        super().run()
        if reset is not None and self._observers:
            restarted = self.arrays.orders == RESTART
            for team, observer in self._observers.items():
                self._final[team][restarted] = observer.current[restarted]
        self._call_functions(stepped, reset)

    def _call_functions(self, stepped: np.ndarray | None, reset: np.ndarray | None) -> None:
        """The games have moved on by now, so after an error they must be reset."""
        try:
            if self._rewards and reset is not None:
                self._rewards.begin_episodes(self, reset)
            if self._rewards and stepped is not None:
                self._rewards.after_step(self, stepped)
            for team in self._observers:
                self._observe(team, stepped, reset)
        except BaseException:
            self.started, self._failed = False, True
            raise

    def _observe(self, team: int, stepped: np.ndarray | None, reset: np.ndarray | None) -> None:
        observer, games, changed = self._observers[team], self.arrays.games, np.zeros(self.envs, bool)
        if stepped is not None:
            changed |= stepped
        if reset is not None:
            changed |= reset
            observer.begin_episodes(reset)
        acting = changed & ((games["turn"] >> team & 1).astype(bool) | games["over"])
        if (changed if self._observes_waiting_teams else acting).any():
            observer.observe(TeamView(self, team), changed, acting)
