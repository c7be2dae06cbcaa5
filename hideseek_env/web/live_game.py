"""One episode on the real engine, in which policies play every agent that no browser does."""

import copy
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from hideseek_env.engine.state import HIDERS, SEEKERS
from hideseek_env.policy import Policy, load_policy, start_policy
from hideseek_env.replay.episode import Episode
from hideseek_env.replay.recording import Recording, recording_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.world.world import put_actions


class Game:
    """Making one may load compiled code, which takes a while. A step is quick.

    `policies` is by role. A team that has none must be played from browsers alone.
    """

    def __init__(
        self, scenario: Scenario, map_index: int | None, policies: Mapping[str, ListedPolicy]
    ) -> None:
        self.scenario, self.map_index = scenario, map_index
        self.episode = Episode(scenario, secrets.randbits(48), map_index)
        self.views = [self.episode.batch.view(role) for role in ROLES]
        self.steps: list[np.ndarray] = []
        self._listed = policies
        self._policies: dict[int, Policy] = {}
        self._planned = np.zeros((1, *self.episode.action_shape), np.int64)
        self._by_team = np.split(self._planned, [scenario.teams[SEEKERS]], axis=1)
        for role, listed in policies.items():
            team = ROLES.index(role)
            with self._blaming(team):
                # A source may name one object, whose memory no two games may share.
                self._policies[team] = policy = copy.copy(load_policy(listed.source, role))
                start_policy(policy, self.views[team])
            self._plan(team)  # Even out of turn, since a policy loads its code at the first call.

    @property
    def over(self) -> bool:
        return self.episode.over

    @property
    def starts_tick(self) -> bool:
        """False only before the hiders' half of an alternating tick."""
        return bool(self.views[SEEKERS].acting[0] or self.views[HIDERS].preparation[0])

    def seat_of(self, agent: int) -> tuple[int, int]:
        """Its team, and its index in that team."""
        seekers = self.scenario.teams[SEEKERS]
        return (SEEKERS, agent) if agent < seekers else (HIDERS, agent - seekers)

    def step(self, chosen: Mapping[int, list[int]]) -> None:
        """`chosen` has a choice in each part for every agent that a browser plays."""
        actions = self._planned[0].copy()
        by_part = actions.reshape(len(actions), -1)
        for agent, parts in chosen.items():
            by_part[agent] = parts
        self.episode.step(actions)
        self.steps.append(actions.astype(np.uint16))
        self._planned.fill(0)
        for team in self._policies:
            if self.views[team].acting[0] and not self.over:
                self._plan(team)

    def reward_of(self, agent: int) -> float:
        """For the last step."""
        return float(self.episode.scene.world.arrays.rewards[0, agent])

    def recording(self) -> Recording:
        seeker, hider = (self._listed[role].name if role in self._listed else "" for role in ROLES)
        return recording_of(self.episode, self.steps, seeker, hider)

    def _plan(self, team: int) -> None:
        with self._blaming(team):
            put_actions(self._by_team[team], self._policies[team].act(self.views[team]), "its actions")

    @contextmanager
    def _blaming(self, team: int) -> Iterator[None]:
        name, source, _ = self._listed[ROLES[team]]
        try:
            yield
        except ValueError as error:
            cause = str(error).replace(source, name)
            raise ValueError(f"{name} cannot play the {ROLES[team]} here: {cause}") from error
