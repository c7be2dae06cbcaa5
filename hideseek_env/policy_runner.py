"""Calls one policy for one team of one world."""

import copy
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hideseek_env.policy import PolicyLike, load_policy, start_policy
from hideseek_env.scenarios import Rules
from hideseek_env.scenarios.rules import CHANGEABLE_RULES
from hideseek_env.view import TeamView, acting_groups, narrowed
from hideseek_env.world.rule_groups import Group
from hideseek_env.world.storage import require_room_for_batch
from hideseek_env.world.world import put_actions

_RUNNERS: "weakref.WeakSet[PolicyRunner]" = weakref.WeakSet()
_INT64 = np.dtype(np.int64)


class PolicyRunner:
    """One policy object may be in several runners. The attributes that its `start` and `act` assign are then
    its memory, which each runner keeps apart and puts back for its own calls. Others stay the caller's."""

    def __init__(
        self, view: TeamView, policy: PolicyLike | None, replaces: "PolicyRunner | None" = None
    ) -> None:
        world, role = view._world, view.role
        self.policy = load_policy(getattr(world.scenario, role) if policy is None else policy, role)
        if replaces is not None:  # Only now that the policy is known to be good.
            replaces.leave()
        self._memory_names: set[str] | None = None  # One set for all runners of a shared object.
        self._attributes: dict[str, Any] = {}  # As this runner's last call left them.
        if self.policy is policy:
            self._share([runner for runner in _RUNNERS if runner.policy is policy])
        self.view = view
        self.started, self.memory_bytes = False, 0
        self._world, self._own, self._shape = world, view._own, view.action_shape
        self._whose = f"the actions of {type(self.policy).__name__}"
        # A policy that read the rules in `start` may have kept them, so a copy is started for other rules.
        self._copies: dict[Rules, PolicyRunner] | None = None
        _RUNNERS.add(self)

    def _share(self, others: list["PolicyRunner"]) -> None:
        if others and not hasattr(self.policy, "__dict__"):
            self.policy = copy.copy(self.policy)
        elif others:
            names = next(
                (runner._memory_names for runner in others if runner._memory_names is not None), set()
            )
            for runner in (*others, self):
                if runner._memory_names is None:
                    runner._memory_names, runner._attributes = names, dict(vars(self.policy))

    @contextmanager
    def _own_memory(self) -> Iterator[None]:
        if (names := self._memory_names) is None:
            yield
            return
        attributes = vars(self.policy)
        for name in names:
            attributes.pop(name, None)
        attributes.update({name: self._attributes[name] for name in names & self._attributes.keys()})
        before = dict(attributes)
        try:
            yield
        finally:
            names.update(name for name, value in attributes.items() if before.get(name, before) is not value)
            self._attributes = dict(attributes)

    def start(self) -> None:
        view, view._rules_were_read = self.view, False
        with self._own_memory(), narrowed(view, view._group or self._whole_batch()):
            start_policy(self.policy, view)
            self._count_memory()
        self._copies = {} if view._rules_were_read and not hasattr(self.policy, "rules_read") else None
        self.started = True

    def _whole_batch(self) -> Group:
        return Group(self._world.scenario.rules, np.arange(self._world.envs))

    def _count_memory(self) -> None:
        """Refuses a policy whose arrays would not fit. New arrays of zeros take no memory until written."""
        held = list(getattr(self.policy, "__dict__", {}).values())
        held += [value for each in held if isinstance(each, dict) for value in each.values()]
        held += [value for each in held if isinstance(each, list) for value in each]
        size = sum(each.nbytes for each in held if isinstance(each, np.ndarray) and each.flags.owndata)
        self.memory_bytes = size + sum(each.memory_bytes for each in held if isinstance(each, PolicyRunner))
        world = self._world
        world.bytes_per_env[f"{self.view.role} policy"] = self.memory_bytes // world.envs
        require_room_for_batch(world.scenario, world.frame, world.envs, sum(world.bytes_per_env.values()))

    def choose(self) -> np.ndarray:
        """The policy's actions as int64, once their shape and type are checked."""
        if not self.started:
            self.start()
        if self._world.env_rules.any_own and (names := getattr(self.policy, "rules_read", CHANGEABLE_RULES)):
            return self._choose_in_groups(frozenset(names))
        return self._choose()

    def _choose_in_groups(self, names: frozenset[str]) -> np.ndarray:
        """Calls the policy for each group of envs that agree in these rules."""
        actions = np.zeros(self._shape, np.int64)
        for group in acting_groups(self.view, names):
            with narrowed(self.view, group):
                actions[group.envs] = self._runner_for(group.rules)._choose()[group.envs]
        return actions

    def _runner_for(self, rules: Rules) -> "PolicyRunner":
        if self._copies is None or rules == self._world.scenario.rules:
            return self
        if rules not in self._copies:
            in_use = {group.rules for group in self._world.rule_groups.by(CHANGEABLE_RULES)}
            self._copies = {key: runner for key, runner in self._copies.items() if key in in_use}
            self._copies[rules] = PolicyRunner(self.view, copy.copy(self.policy))
            self._copies[rules].start()
        return self._copies[rules]

    def _choose(self) -> np.ndarray:
        if self._memory_names is None:
            actions = self.policy.act(self.view)
        else:
            with self._own_memory():
                actions = self.policy.act(self.view)
        if type(actions) is np.ndarray and actions.shape == self._shape and actions.dtype is _INT64:
            return actions  # The usual case needs no copy.
        checked = np.zeros(self._shape, np.int64)
        put_actions(checked, actions, self._whose)
        return checked

    def act(self) -> None:
        """Gives the policy's actions to the world."""
        world = self._world
        is_plain = self.started and not world.env_rules.any_own
        world.actions[:, self._own] = self._choose() if is_plain else self.choose()

    def leave(self) -> None:
        _RUNNERS.discard(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a runner shares its policy with no other."""
        with self._own_memory():
            policy = self.policy if self._memory_names is None else copy.copy(self.policy)
        return {**vars(self), "policy": policy, "_memory_names": None, "_attributes": {}}
