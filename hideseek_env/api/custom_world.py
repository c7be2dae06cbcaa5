"""A world whose learners get the rewards and observations of a user's functions.

Only the APIs make one. Matches and recordings play a plain `World`, so they stay the game's own.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek_env.api.custom_observations import Observer
from hideseek_env.api.custom_rewards import call_with_step, views_of
from hideseek_env.custom_functions import CustomFunction, function_name
from hideseek_env.engine import split_steps
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.split_steps import ALL_FINITE, ANY_RESET, ANY_STEPPED
from hideseek_env.engine.state import HIDERS, RESTART, SEEKERS, STEP, STEP_AND_RESTART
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
        self._ledger = split_steps.new_ledger(self.envs, len(scenario.agents))
        self._bind_ledger()
        self._reward_fn: CustomFunction | None = None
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
            self._reward_fn = CustomFunction("reward_fn", scenario.reward_fn)

    def _bind_ledger(self) -> None:
        ledger = KernelArgs(**{name: self.stored[name] for name in split_steps.ENGINE_ARRAYS}, **self._ledger)
        self._note_orders, self._pay = split_steps.note_orders.bind(ledger), split_steps.pay.bind(ledger)
        self._order_restarts = split_steps.order_restarts.bind(ledger)
        self._restore_results = split_steps.restore_results.bind(ledger)

    def __getstate__(self) -> dict[str, Any]:
        bound = ("_note_orders", "_pay", "_order_restarts", "_restore_results")
        return {name: value for name, value in super().__getstate__().items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for name in ("_ledger", "_final"):  # Unpickled arrays may be read-only.
            setattr(self, name, {key: array.copy() for key, array in state[name].items()})
        self._bind_ledger()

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
        if self._observers:
            self.results = self.observations(), *self.results[1:]

    def run(self) -> None:
        if self.arrays.orders[0] == STEP_AND_RESTART:  # That order is given to all envs or to none.
            self._step_and_restart()
        else:
            self._run(self._note_orders())

    def note_restored(self, envs: np.ndarray) -> None:
        """A snapshot holds no function's memory, so to the functions a restored env begins an episode."""
        self._ledger["stepped"][:], self._ledger["reset"][:] = False, np.isin(np.arange(self.envs), envs)
        for final in self._final.values():
            final[envs] = 0
        self._call_functions(ANY_RESET)

    def _step_and_restart(self) -> None:
        self.arrays.orders.fill(STEP)
        self._run(self._note_orders())
        if self._order_restarts():
            self._run(ANY_RESET)
            self._restore_results()

    def _run(self, kinds: int) -> None:
        """Carries out the orders, which are of these kinds."""
        if kinds & ANY_STEPPED:
            self.require_started()
        super().run()
        if kinds & ANY_RESET and self._observers:
            restarted = self.arrays.orders == RESTART
            for team, observer in self._observers.items():
                self._final[team][restarted] = observer.current[restarted]
        self._call_functions(kinds)

    def _call_functions(self, kinds: int) -> None:
        """The games have moved on by now, so after an error they must be reset."""
        try:
            if self._reward_fn is not None:
                self._reward(self._reward_fn, kinds)
            for team in self._observers:
                self._observe(team, kinds)
        except BaseException:
            self.started, self._failed = False, True
            raise

    def _reward(self, custom: CustomFunction, kinds: int) -> None:
        """Replaces the engine's rewards. The score is kept elsewhere, and stays the game's."""
        ledger = self._ledger
        if kinds & ANY_RESET:
            ledger["unstepped"] |= ledger["reset"]
            if reset := getattr(custom.function, "reset", None):
                custom.call(reset, ledger["reset"].copy(), views_of(self))
        if kinds & ANY_STEPPED:
            paid = ledger["paid"][...] = call_with_step(custom, self, ledger)
            if (env := self._pay()) != ALL_FINITE:
                agent = np.isfinite(ledger["paid"][env]).argmin()
                whose = f"{self.scenario.agents[agent]} in env {env}"
                raise custom.fault(f"returned {paid[env, agent]} for {whose}: it must be a finite float32")

    def _observe(self, team: int, kinds: int) -> None:
        observer, games, reset = self._observers[team], self.arrays.games, self._ledger["reset"]
        changed = reset | self._ledger["stepped"] if kinds & ANY_STEPPED else reset
        observer.begin_episodes(reset)
        acting = changed & ((games["turn"] >> team & 1).astype(bool) | games["over"])
        if (changed if self._observes_waiting_teams else acting).any():
            observer.observe(TeamView(self, team), changed, acting)
