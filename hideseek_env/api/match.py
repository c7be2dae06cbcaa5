"""Whole ticks of a batch, with policies for every agent that the caller does not play."""

from typing import Any

import numpy as np

from hideseek_env.engine.state import RESET, RESTART, SKIP, STEP, STEP_AND_RESTART
from hideseek_env.policy import Policy, PolicyLike, load_policy
from hideseek_env.policy_mix import Opponents, as_one_policy
from hideseek_env.policy_runner import PolicyRunner
from hideseek_env.view import ROLES, TeamView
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
        opponent: Opponents | None,
        teammates: PolicyLike | None,
    ) -> None:
        self.world, self.team = world, team
        self.learners = slice(world.team(team).start, world.team(team).start + learners)
        self._runners: dict[int, PolicyRunner] = {}
        self._alternating = world.scenario.rules.turns == "alternating"
        # Seekers may catch a hider before its first turn. What that pays waits for its first step.
        self._owed = np.zeros((world.envs, learners))
        # Where turns alternate, a step is several runs of the engine, and each clears what the last reported.
        self._owed_catches, self._catches = np.zeros((2, *world.arrays.agents.shape), np.uint16)
        self._outcomes = world.arrays.outcomes.copy()
        self.set_opponent(opponent)
        self.set_teammates(teammates)

    def set_opponent(self, policy: Opponents | None) -> None:
        self._set_policy(
            1 - self.team, None if policy is None else as_one_policy(policy, ROLES[1 - self.team])
        )

    @property
    def opponent(self) -> Policy:
        return self._runners[1 - self.team].policy

    def set_teammates(self, policy: PolicyLike | None) -> None:
        if self.learners != self.world.team(self.team):
            self._set_policy(self.team, policy)
        elif policy is not None:
            load_policy(policy, ROLES[self.team])  # It will not play, but a wrong name is still refused.

    def _set_policy(self, team: int, policy: PolicyLike | None) -> None:
        self._runners[team] = PolicyRunner(
            TeamView(self.world, team), policy, replaces=self._runners.get(team)
        )

    def close(self) -> None:
        for runner in self._runners.values():
            runner.leave()

    def reset(self, seed: Seed = None, mask: Any = None, maps: Any = None) -> None:
        self.world.reset(seed, mask, maps)
        for runner in self._runners.values():
            if not runner.started or (seed is not None and mask is None):
                runner.start()
        new = self.world.arrays.orders == RESET
        self._catches[new] = 0
        self._open(new)

    def restart(self, mask: np.ndarray, order: int = RESET) -> None:
        """Goes on to the next episode, keeping the seeds and the chosen maps."""
        self.world.restart(mask, order)
        self._open(mask)

    def _open(self, new: np.ndarray) -> None:
        if self._alternating:
            self._owed[new] = self._owed_catches[new] = 0
            self._await_turn(new)

    def step(self, actions: Any, restart: np.ndarray | None = None) -> np.ndarray:
        """Gives the learners' rewards as new float64s. Envs of the mask `restart` do that instead."""
        arrays = self.world.arrays
        self._choose(actions, restart)
        self.world.run()
        if not self._alternating:
            return arrays.rewards[:, self.learners].astype(np.float64)

        ran, new = arrays.orders != SKIP, arrays.orders == RESET
        self._owed[new] = 0
        self._collect(ran)
        self._await_turn(ran)
        rewards = np.where(new[:, None], 0.0, self._owed)
        self._owed -= rewards
        self._catches, self._owed_catches = self._owed_catches, np.zeros_like(self._catches)
        return rewards

    def step_and_restart(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A step after which ended envs restart. Gives float32 rewards, terminated and truncated."""
        arrays = self.world.arrays
        if not self._alternating:
            self._choose(actions, None)
            arrays.orders.fill(STEP_AND_RESTART)
            self.world.run()
            return arrays.rewards[:, self.learners], arrays.terminated, arrays.truncated

        rewards = self.step(actions).astype(np.float32)
        terminated, truncated = arrays.terminated.copy(), arrays.truncated.copy()
        if (ended := terminated | truncated).any():
            self._outcomes = arrays.outcomes.copy()
            self.restart(ended, RESTART)
        return rewards, terminated, truncated

    @property
    def outcomes(self) -> np.ndarray:
        """They hold for the envs that the last `step_and_restart` ended."""
        return self._outcomes if self._alternating else self.world.arrays.outcomes

    @property
    def caught_by(self) -> np.ndarray:
        """[envs, agents]: the set of seekers that caught each agent in the last step."""
        return self._catches if self._alternating else self.world.arrays.agents["caught_by"]

    def _choose(self, actions: Any, restart: np.ndarray | None) -> None:
        """Gives the engine its orders, the learners' actions and those of the policies."""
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
        for team, runner in self._runners.items():
            if not self._alternating or runner.view.acting.any():
                runner.act()
                if team == self.team:
                    own[...] = actions

    def _await_turn(self, envs: np.ndarray) -> None:
        """Lets the opponents move in those of the envs where it is their turn alone."""
        arrays = self.world.arrays
        waiting = envs & (arrays.games["turn"] == 1 << (1 - self.team)) & ~arrays.games["over"]
        if waiting.any():
            arrays.orders[:] = np.where(waiting, STEP, SKIP)
            self._runners[1 - self.team].act()
            self.world.run()
            self._collect(waiting)

    def _collect(self, ran: np.ndarray) -> None:
        """Adds what the engine's last run brought in these envs to what the learners' step will report."""
        arrays = self.world.arrays
        self._owed += arrays.rewards[:, self.learners] * ran[:, None]
        self._owed_catches |= arrays.agents["caught_by"] * ran[:, None]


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
            for runner in self._runners.values():
                runner.act()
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
            for team, runner in self._runners.items():
                if turn.item() >> team & 1:
                    runner.act()
            world.actions[0, agent] = action
            world.run()
            reward += world.arrays.rewards.item(agent)
            if turn.item() >> self.team & 1:
                break
        return reward
