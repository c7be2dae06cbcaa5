"""Whole ticks of a batch, with policies for every agent that the caller does not play."""

from typing import Any

import numpy as np

from hideseek_env.engine import turns
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.state import BOTH_TEAMS, RESET, RESTART, STEP, STEP_AND_RESTART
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
        self._ledger = {  # See `engine.turns`.
            **{name: np.zeros((world.envs, learners)) for name in ("owed", "paid")},
            **{name: np.zeros(world.arrays.agents.shape, np.uint16) for name in ("owed_catches", "catches")},
            "restarted": np.zeros(world.envs, bool),
        }
        self._outcomes = world.arrays.outcomes.copy()
        self._bind()
        self.set_opponent(opponent)
        self.set_teammates(teammates)

    def _bind(self) -> None:
        engine = {name: self.world.stored[name] for name in ("games", "agents", "orders", "rewards")}
        arguments = KernelArgs(
            **engine, **self._ledger, first_learner=self.learners.start, opponents_alone=1 << (1 - self.team)
        )
        self._own_actions = self.world.actions[:, self.learners]
        self._own_rewards = self.world.arrays.rewards[:, self.learners]
        self._kernels = [each.bind(arguments) for each in (turns.begin_step, turns.after_run, turns.end_step)]

    def __getstate__(self) -> dict[str, Any]:
        bound = ("_kernels", "_own_actions", "_own_rewards")
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._ledger = {name: array.copy() for name, array in self._ledger.items()}  # They may be read-only.
        self._bind()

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
        self._ledger["catches"][self.world.arrays.orders == RESET] = 0
        self._await_turn()

    def restart(self, mask: np.ndarray, order: int = RESET) -> None:
        """Goes on to the next episode, keeping the seeds and the chosen maps."""
        self.world.restart(mask, order)
        self._await_turn()

    def step(self, actions: Any, restart: np.ndarray | None = None) -> np.ndarray:
        """Returns the learners' rewards, in a buffer. Envs of the mask `restart` restart, and do not step."""
        self._take(actions)
        return self.play(actions, restart)

    def play(self, actions: Any, restart: np.ndarray | None = None) -> np.ndarray:
        """`step` for actions that are known to be good."""
        orders, (begin_step, _, end_step) = self.world.arrays.orders, self._kernels
        if self._alternating:
            moving = begin_step()
        else:
            moving = BOTH_TEAMS
            orders.fill(STEP)
        if restart is not None:
            orders[restart] = RESET
        self._choose(actions, moving)
        self.world.run()
        if not self._alternating:
            return self._own_rewards
        self._await_turn()
        end_step()
        return self._ledger["paid"]

    def step_and_restart(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A step after which ended envs restart. Returns float32 rewards, terminated and truncated."""
        arrays = self.world.arrays
        self._take(actions)
        if not self._alternating:  # One run of the engine does it all.
            arrays.orders.fill(STEP)
            self._choose(actions, BOTH_TEAMS)
            arrays.orders.fill(STEP_AND_RESTART)
            self.world.run()
            return self._own_rewards, arrays.terminated, arrays.truncated

        rewards = self.play(actions).astype(np.float32)
        terminated, truncated = arrays.terminated.copy(), arrays.truncated.copy()
        if (ended := terminated | truncated).any():
            self._outcomes = arrays.outcomes.copy()
            self.restart(ended, RESTART)
        return rewards, terminated, truncated

    @property
    def outcomes(self) -> np.ndarray:
        """Records that are valid only for the envs that the last `step_and_restart` ended."""
        return self._outcomes if self._alternating else self.world.arrays.outcomes

    @property
    def caught_by(self) -> np.ndarray:
        """[envs, agents]: the set of seekers that caught each agent in the last step."""
        return self._ledger["catches"] if self._alternating else self.world.arrays.agents["caught_by"]

    def _take(self, actions: Any) -> None:
        """Refuses bad actions, before any policy's memory moves on."""
        self.world.require_started()
        put_actions(self._own_actions, actions)
        self.world.check_actions()

    def _choose(self, actions: Any, moving: int) -> None:
        """A policy for team mates chooses for its whole team, so the learners' actions are written last."""
        for team, runner in self._runners.items():
            if moving >> team & 1:
                runner.act()
        self._own_actions[...] = actions

    def _await_turn(self) -> None:
        """After a run of the engine, lets the opponents move wherever it is their turn alone."""
        after_run = self._kernels[1]
        while self._alternating and after_run():
            self._runners[1 - self.team].act()
            self.world.run()
