"""Pays learners what a user's `reward_fn` returns."""

import weakref
from functools import cached_property

import numpy as np

from hideseek_env.api.events import Events, events_of
from hideseek_env.custom_functions import CustomFunction, FunctionLike
from hideseek_env.engine.state import HIDERS, SEEKERS
from hideseek_env.view import TeamView
from hideseek_env.world import global_state
from hideseek_env.world.world import World, members_of


class Step:
    """What a `reward_fn` is given: one step of a batch, before any automatic reset.

    Arrays are [envs, agents, ...], seekers first, unless they say otherwise. Each is worked out when it is
    first read. A name with `next_` is of the end of the step, and the same name without it of its start.
    """

    def __init__(self, world: World, stepped: np.ndarray, first: np.ndarray) -> None:
        """It is made before the engine runs."""
        games = world.arrays.games
        self._world, self._places = world, world.arrays.places.copy()
        self._turn, self._free = games["turn"].copy(), games["free"].copy()
        self.stepped = stepped  # bool[envs]: where this step was played. Other envs' rewards are ignored.
        self.just_reset = first & stepped  # bool[envs]: where it was the first of an episode.

    @cached_property
    def rewards(self) -> np.ndarray:
        """The game's own."""
        return self._world.arrays.rewards.copy()

    @cached_property
    def events(self) -> Events:
        return events_of(self._world, np.zeros_like(self.stepped), self._world.arrays.agents["caught_by"])

    @cached_property
    def terminated(self) -> np.ndarray:
        """bool[envs]."""
        return self._world.arrays.terminated.copy()

    @cached_property
    def truncated(self) -> np.ndarray:
        """bool[envs]."""
        return self._world.arrays.truncated.copy()

    @cached_property
    def places(self) -> np.ndarray:
        """[envs, agents, 2]: each agent's (row, col), or where it left the game."""
        return self._places[:, : len(self.is_seeker)].astype(np.int32) - self._world.frame.margin

    @cached_property
    def next_places(self) -> np.ndarray:
        return global_state.places(self._world, slice(0, len(self.is_seeker)))

    @cached_property
    def alive(self) -> np.ndarray:
        seekers, hiders = self._world.scenario.teams
        return np.hstack([np.ones((self._world.envs, seekers), bool), members_of(self._free, hiders)])

    @cached_property
    def next_alive(self) -> np.ndarray:
        return self._world.alive()

    @cached_property
    def acting(self) -> np.ndarray:
        """Who was alive and chose an action."""
        return self.alive & self._on_turn(self._turn) & self.stepped[:, None]

    @cached_property
    def next_acting(self) -> np.ndarray:
        """Who would choose in the next step, if the episode went on."""
        return self.next_alive & self._on_turn(self._world.arrays.games["turn"])

    @cached_property
    def is_seeker(self) -> np.ndarray:
        """bool[agents]."""
        return np.repeat([True, False], self._world.scenario.teams)

    @property
    def views(self) -> tuple[TeamView, TeamView]:
        """The seekers' view and the hiders'. They show the end of the step only during the call."""
        return _views_of(self._world)

    def _on_turn(self, turns: np.ndarray) -> np.ndarray:
        return members_of(turns, 2)[:, np.where(self.is_seeker, SEEKERS, HIDERS)]


_READ_FROM_ENGINE = ("rewards", "events", "terminated", "truncated", "next_places", "next_acting")


def _views_of(world: World) -> tuple[TeamView, TeamView]:
    return TeamView(world, SEEKERS, follows_orders=False), TeamView(world, HIDERS, follows_orders=False)


class CustomRewards:
    """Replaces the engine's rewards after each run. The score is kept elsewhere, and stays the game's."""

    def __init__(self, given: FunctionLike, envs: int) -> None:
        self._custom = CustomFunction("reward_fn", given)
        self._first = np.ones(envs, bool)  # The envs that have not stepped since their reset.
        self._step: Step | None = None

    def begin_episodes(self, world: World, envs: np.ndarray) -> None:
        self._first |= envs
        if reset := getattr(self._custom.function, "reset", None):
            self._custom.call(reset, envs.copy(), _views_of(world))

    def before_step(self, world: World, stepped: np.ndarray) -> None:
        self._step = Step(world, stepped.copy(), self._first)

    def after_step(self, world: World, stepped: np.ndarray) -> None:
        step, self._step, rewards = self._step, None, world.arrays.rewards
        self._first[stepped] = False
        paid = self._custom.numbers(step)
        reference = weakref.ref(step)
        del step
        if (kept := reference()) is not None:  # The function kept it, and may read it after later steps.
            for name in _READ_FROM_ENGINE:
                getattr(kept, name)
        if paid.shape != rewards.shape:
            raise self._custom.fault(
                f"must return [envs, agents], of shape {rewards.shape}, not {paid.shape}"
            )
        if stepped.all():
            rewards[...] = paid
        else:
            rewards[stepped] = paid[stepped]
        if not np.isfinite(rewards).all():
            env, agent = np.argwhere(~np.isfinite(rewards))[0]
            whose = f"{world.scenario.agents[agent]} in env {env}"
            raise self._custom.fault(f"returned {paid[env, agent]} for {whose}: it must be a finite float32")
