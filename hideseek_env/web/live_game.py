"""Runs one episode on the engine, with policies for all agents that are not played from a browser."""

import logging
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from hideseek_env.engine.state import HIDERS, SEEKERS
from hideseek_env.errors import printable
from hideseek_env.policy import Policy
from hideseek_env.replay.episode import Episode
from hideseek_env.replay.recording import Recording, recording_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.web.policy_processes import RemotePolicy, start_policy_copy
from hideseek_env.world.world import put_actions

_QUICK_SECONDS = 0.005  # The most processor time that a quick `plan` takes.
_PROVING_STEPS = 4  # The policies count as slow until they have been timed in this many steps.


class LiveGame:
    """One episode. Creating it may load compiled code, and `plan` may be slow too; `step` is quick.

    `policies` is by role. A team without a policy must be played entirely from browsers.
    Those in `remote` run in other processes.
    """

    def __init__(
        self,
        scenario: Scenario,
        map_index: int | None,
        policies: Mapping[str, ListedPolicy],
        remote: Mapping[str, RemotePolicy] | None = None,
    ) -> None:
        self.scenario = scenario
        self.episode = Episode(scenario, secrets.randbits(48), map_index)
        self.views = [self.episode.batch.view(role) for role in ROLES]
        self.steps: list[np.ndarray] = []
        self._listed, self._is_slow = policies, bool(remote)
        self._policies: dict[int, Policy | RemotePolicy] = {}
        self._planned = np.zeros((1, *self.episode.action_shape), np.int64)
        self._by_team = np.split(self._planned, [scenario.teams[SEEKERS]], axis=1)
        for role, listed in policies.items():
            team = ROLES.index(role)
            with self._naming_policy_in_errors(team):
                if remote and role in remote:
                    remote[role].start(scenario, self.episode.seed, map_index)
                    self._policies[team] = remote[role]
                else:
                    self._policies[team] = start_policy_copy(listed.source, self.views[team])
            self._plan(team)  # Even out of turn, because a policy loads its code at its first call.

    @property
    def over(self) -> bool:
        return self.episode.over

    @property
    def starts_tick(self) -> bool:
        """Whether the next step begins a tick: all do but the hiders' half of an alternating one."""
        return bool(self.views[SEEKERS].acting[0] or self.views[HIDERS].preparation[0])

    @property
    def plans_quickly(self) -> bool:
        """Whether `plan` has always been so quick that handing it to a thread is not worth the cost."""
        return not self._is_slow and len(self.steps) > _PROVING_STEPS

    def team_and_member(self, agent: int) -> tuple[int, int]:
        """The agent's team, and its index in that team."""
        seekers = self.scenario.teams[SEEKERS]
        return (SEEKERS, agent) if agent < seekers else (HIDERS, agent - seekers)

    def step(self, chosen: Mapping[int, list[int]]) -> None:
        """Plays one step. `chosen` has the action, by part, of every agent played from a browser."""
        actions = self._planned[0].copy()
        by_part = actions.reshape(len(actions), -1)
        for agent, parts in chosen.items():
            by_part[agent] = parts
        self.episode.step(actions)
        self.steps.append(actions.astype(np.uint16))
        self._planned.fill(0)

    def plan(self) -> None:
        """Has the policies choose their next actions. Call it after each step. It only reads the episode."""
        began = time.thread_time()
        for team in self._policies:
            if self.views[team].acting[0] and not self.over:
                self._plan(team)
        self._is_slow |= time.thread_time() - began > _QUICK_SECONDS

    def reward_of(self, agent: int) -> float:
        """The agent's reward for the last step."""
        return float(self.episode.scene.world.arrays.rewards[0, agent])

    def recording(self) -> Recording:
        seeker, hider = (self._listed[role].name if role in self._listed else "" for role in ROLES)
        return recording_of(self.episode, self.steps, seeker, hider)

    def _plan(self, team: int) -> None:
        policy, view = self._policies[team], self.views[team]
        with self._naming_policy_in_errors(team):
            actions = policy.act(self.steps) if isinstance(policy, RemotePolicy) else policy.act(view)
            put_actions(self._by_team[team], actions, "its actions")

    @contextmanager
    def _naming_policy_in_errors(self, team: int) -> Iterator[None]:
        name, role = self._listed[ROLES[team]].name, ROLES[team]
        try:
            yield
        except ValueError as error:
            cause = f"{name} cannot play the {role} in {self.scenario.name}: {error}"
            logging.getLogger(__name__).warning(printable(cause))  # The details are for the operator.
            raise ValueError(f"The computer {role} {name} cannot play this game. Choose another.") from error
