"""Whole ticks of a batch, with policies in every seat that the caller does not play."""

import copy
import weakref
from typing import Any

import numpy as np

from hideseek_env.engine.state import RESET, SKIP, STEP
from hideseek_env.policy import PolicyLike, load_policy
from hideseek_env.view import ROLES, TeamView
from hideseek_env.world.world import Seed, World, put_actions

_SEATED: "weakref.WeakSet[Seat]" = weakref.WeakSet()


class Seat:
    """A policy at one team of one world."""

    def __init__(self, world: World, team: int, policy: PolicyLike | None) -> None:
        role = ROLES[team]
        self.policy = load_policy(getattr(world.scenario, role) if policy is None else policy, role)
        if self.policy is policy and any(seat.policy is policy for seat in _SEATED):
            self.policy = copy.copy(self.policy)  # What `start` makes must not be shared with another env.
        self.view = TeamView(world, team)
        self.started = False
        self._world, self._own = world, world.team(team)
        self._whose = f"the actions of {type(self.policy).__name__}"
        _SEATED.add(self)

    def start(self) -> None:
        self.policy.start(self.view, int(self.view.seeds[0]) >> 32)  # 32 bits suit every library.
        self.started = True

    def act(self) -> None:
        if not self.started:
            self.start()
        put_actions(self._world.actions[:, self._own], self.policy.act(self.view), self._whose)

    def leave(self) -> None:
        _SEATED.discard(self)


class Match:
    """The caller plays the first `learners` members of `team`: one, all or none.

    A step runs from one of that team's turns to its next. No env restarts unless the caller says so.
    """

    def __init__(
        self,
        world: World,
        team: int,
        learners: int,
        opponent: PolicyLike | None,
        teammates: PolicyLike | None,
    ) -> None:
        self.world, self.team = world, team
        self.learners = slice(world.team(team).start, world.team(team).start + learners)
        self._seats: dict[int, Seat] = {}
        self._alternating = world.scenario.rules.turns == "alternating"
        # Seekers may catch a hider before its first turn. What that pays waits for its first step.
        self._owed = np.zeros((world.envs, learners), np.float32)
        self.set_opponent(opponent)
        self.set_teammates(teammates)

    def set_opponent(self, policy: PolicyLike | None) -> None:
        self._seat(1 - self.team, policy)

    def set_teammates(self, policy: PolicyLike | None) -> None:
        if self.learners != self.world.team(self.team):
            self._seat(self.team, policy)
        elif policy is not None:
            load_policy(policy, ROLES[self.team])  # There is no seat for it, but a wrong name is still wrong.

    def _seat(self, team: int, policy: PolicyLike | None) -> None:
        if team in self._seats:
            self._seats[team].leave()
        self._seats[team] = Seat(self.world, team, policy)

    def close(self) -> None:
        for seat in self._seats.values():
            seat.leave()

    def reset(self, seed: Seed = None, mask: Any = None, maps: Any = None) -> None:
        self.world.reset(seed, mask, maps)
        for seat in self._seats.values():
            if not seat.started or (seed is not None and mask is None):
                seat.start()
        self._open(self.world.arrays.orders == RESET)

    def restart(self, mask: np.ndarray) -> None:
        """Goes on to the next episode, keeping the seeds and the chosen maps."""
        self.world.restart(mask)
        self._open(mask)

    def _open(self, new: np.ndarray) -> None:
        if self._alternating:
            self._owed[new] = 0
            self._await_turn(new)

    def step(
        self, actions: Any, restart: np.ndarray | None = None, skip: np.ndarray | None = None
    ) -> np.ndarray:
        """Gives the learners' rewards, in a new array. Envs of the mask `restart` do that instead of stepping."""
        world = self.world
        arrays = world.arrays
        world.require_started()
        own = world.actions[:, self.learners]
        put_actions(own, actions)
        world.check_actions()  # Before any policy's memory moves on.
        arrays.orders.fill(STEP)
        if self._alternating:
            arrays.orders[arrays.games["over"]] = SKIP
        if skip is not None:
            arrays.orders[skip] = SKIP
        if restart is not None:
            arrays.orders[restart] = RESET
        for team, seat in self._seats.items():
            if not self._alternating or seat.view.acting.any():
                seat.act()
                if team == self.team:
                    own[...] = actions
        world.run()
        if not self._alternating:
            return arrays.rewards[:, self.learners].copy()

        ran, new = arrays.orders != SKIP, arrays.orders == RESET
        self._owed[new] = 0
        self._owed[ran] += arrays.rewards[ran, self.learners]
        self._await_turn(ran)
        rewards = np.where(new[:, None], np.float32(0), self._owed)
        self._owed -= rewards
        return rewards

    def _await_turn(self, envs: np.ndarray) -> None:
        """Lets the opponents move in those of the envs where it is their turn alone."""
        arrays = self.world.arrays
        waiting = envs & (arrays.games["turn"] == 1 << (1 - self.team)) & ~arrays.games["over"]
        if waiting.any():
            arrays.orders[:] = np.where(waiting, STEP, SKIP)
            self._seats[1 - self.team].act()
            self.world.run()
            self._owed[waiting] += arrays.rewards[waiting, self.learners]

    def first_learner_flags(self) -> tuple[np.ndarray, np.ndarray]:
        """Terminated and truncated, in new arrays. A caught hider's episode is over, whatever its game does."""
        arrays = self.world.arrays
        if not self.team:
            return arrays.terminated.copy(), arrays.truncated.copy()
        caught = arrays.games["free"] & 1 == 0
        return arrays.terminated | caught, arrays.truncated & ~caught
