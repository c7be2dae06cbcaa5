"""Runs a researcher's policies in worker processes, so that a slow one delays only games against it.

A thread would not do, as a policy in Python holds the GIL. The worker keeps a copy of the episode, from its
seed and its actions, so the policy has a real `TeamView` and only actions pass between the processes.
"""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from hideseek_env.policy import Policy, load_policy, start_policy
from hideseek_env.replay.episode import Episode
from hideseek_env.scenarios import Scenario
from hideseek_env.view import TeamView
from hideseek_env.web import server_limits
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.web.worker_process import WorkerProcess
from hideseek_env.world.world import put_actions

_KEYS = itertools.count()
_teams: dict[int, tuple[Episode, TeamView, Policy]] = {}  # In a worker: what it plays, by key.


def start_policy_copy(source: str, view: TeamView) -> Policy:
    """Loads and starts a policy. It is copied, as a source may name one object that games must not share."""
    policy = copy.copy(load_policy(source, view.role))
    start_policy(policy, view)
    return policy


class _PolicyWorker(WorkerProcess):
    keys: frozenset[int] = frozenset()  # Of the teams that it plays in live games.


class RemotePolicy:
    """One team's policy in one game. Its methods block until the worker answers."""

    def __init__(self, worker: _PolicyWorker, source: str, role: str) -> None:
        self.worker, self.key, self._source, self._role = worker, next(_KEYS), source, role
        self._steps_sent = 0

    def start(self, scenario: Scenario, seed: int, map_index: int | None) -> None:
        team = (self._source, self._role, scenario, seed, map_index)
        self.worker.call(_start_team, self.key, self.worker.keys, *team)

    def act(self, steps: Sequence[np.ndarray]) -> np.ndarray:
        """The team's actions after `steps`, which are all of the episode's so far."""
        new_steps, self._steps_sent = steps[self._steps_sent :], len(steps)
        return self.worker.call(_act, self.key, new_steps)


class PolicyProcesses:
    """The workers of each policy. They are kept for later games. Use it from the event loop only."""

    def __init__(self) -> None:
        self._workers: defaultdict[str, list[_PolicyWorker]] = defaultdict(list)

    @contextmanager
    def reserve(self, policies: Mapping[str, ListedPolicy]) -> Iterator[dict[str, RemotePolicy]]:
        """By role, those of a game's policies that run in workers."""
        remote = {}
        for role, listed in policies.items():
            if listed.has_own_process:
                worker = self._least_used(listed.source)
                remote[role] = RemotePolicy(worker, listed.source, role)
                worker.keys |= {remote[role].key}
        try:
            yield remote
        finally:
            for role, policy in remote.items():
                policy.worker.keys -= {policy.key}
                if policy.worker.is_busy and not policy.worker.keys:  # The call may never return.
                    policy.worker.close()
                    self._workers[policies[role].source].remove(policy.worker)

    def close(self) -> None:
        for worker in itertools.chain(*self._workers.values()):
            worker.close()

    def _least_used(self, source: str) -> _PolicyWorker:
        workers = self._workers[source]
        if all(each.keys for each in workers) and len(workers) < server_limits.PROCESSES_PER_POLICY:
            workers.append(_PolicyWorker())
        return min(workers, key=lambda each: len(each.keys))


def _start_team(
    key: int, live: frozenset[int], source: str, role: str, scenario: Scenario, seed: int, index: int | None
) -> None:
    # A key above this one may have been reserved since `live` was read.
    for ended in [each for each in _teams if each < key and each not in live]:
        del _teams[ended]
    episode = Episode(scenario, seed, index)
    view = episode.batch.view(role)
    _teams[key] = episode, view, start_policy_copy(source, view)


def _act(key: int, new_steps: Sequence[np.ndarray]) -> np.ndarray:
    episode, view, policy = _teams[key]
    for actions in new_steps:
        episode.step(actions)
    chosen = np.zeros(view.action_shape, np.int64)
    put_actions(chosen, policy.act(view), "its actions")
    return chosen
