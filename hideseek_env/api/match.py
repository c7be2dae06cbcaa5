"""Whole ticks of a batch, with policies in every seat that the caller does not play."""

from typing import Any

import numpy as np

from hideseek_env.api.seat import Seat
from hideseek_env.engine.state import RESET, SKIP, STEP
from hideseek_env.policy import PolicyLike, load_policy
from hideseek_env.view import ROLES
from hideseek_env.world.world import Seed, World, put_actions


class Match:
    """The caller plays the first `learners` members of `team`: one or all.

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
        self._owed = np.zeros((world.envs, learners))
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
        self._seats[team] = Seat(self.world, team, policy, replaces=self._seats.get(team))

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

    def step(self, actions: Any, restart: np.ndarray | None = None) -> np.ndarray:
        """Gives the learners' rewards as new float64s. Envs of the mask `restart` do that instead."""
        world = self.world
        arrays = world.arrays
        world.require_started()
        own = world.actions[:, self.learners]
        put_actions(own, actions)
        world.check_actions()  # Before any policy's memory moves on.
        arrays.orders.fill(STEP)
        if self._alternating:
            arrays.orders[arrays.games["over"]] = SKIP
        if restart is not None:
            arrays.orders[restart] = RESET
        for team, seat in self._seats.items():
            if not self._alternating or seat.view.acting.any():
                seat.act()
                if team == self.team:
                    own[...] = actions
        world.run()
        if not self._alternating:
            return arrays.rewards[:, self.learners].astype(np.float64)

        ran, new = arrays.orders != SKIP, arrays.orders == RESET
        self._owed[new] = 0
        self._owed[ran] += arrays.rewards[ran, self.learners]
        self._await_turn(ran)
        rewards = np.where(new[:, None], 0.0, self._owed)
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
        """Terminated and truncated, in new arrays. A caught hider's episode ends, though its game goes on."""
        arrays = self.world.arrays
        if not self.team:
            return arrays.terminated.copy(), arrays.truncated.copy()
        caught = arrays.games["free"] & 1 == 0
        return arrays.terminated | caught, arrays.truncated & ~caught


class SingleMatch(Match):
    """One learner in one env. `play` is `step` in plain numbers, which cost far less than arrays of one."""

    def play(self, action: int | np.ndarray) -> tuple[float, bool, bool]:
        """Takes an action that is known to be in range. Gives reward, terminated and truncated."""
        world, agent = self.world, self.learners.start
        arrays = world.arrays
        arrays.orders[0] = STEP
        if self._alternating:
            reward = self._play_in_turns(action)
        else:
            for seat in self._seats.values():
                seat.act()
            world.actions[0, agent] = action
            world.run()
            reward = arrays.rewards.item(agent)
        if self.team and not arrays.games["free"].item() & 1:
            return reward, True, False
        return reward, arrays.terminated.item(), arrays.truncated.item()

    def _play_in_turns(self, action: int | np.ndarray) -> float:
        world, agent = self.world, self.learners.start
        turn, over = world.arrays.games["turn"], world.arrays.games["over"]
        reward, self._owed[0, 0] = self._owed.item(), 0.0
        while not over.item():
            for team, seat in self._seats.items():
                if turn.item() >> team & 1:
                    seat.act()
            world.actions[0, agent] = action
            world.run()
            reward += world.arrays.rewards.item(agent)
            if turn.item() >> self.team & 1:
                break
        return reward
