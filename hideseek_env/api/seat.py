"""A policy at one team of one world."""

import copy
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hideseek_env.policy import PolicyLike, load_policy, start_policy
from hideseek_env.view import ROLES, TeamView
from hideseek_env.world.storage import require_memory
from hideseek_env.world.world import World, put_actions

_SEATED: "weakref.WeakSet[Seat]" = weakref.WeakSet()
_INT64 = np.dtype(np.int64)


class Seat:
    """One object may sit in several. The attributes that its `start` and `act` assign are then its memory,
    which each seat keeps apart and puts back for its own calls. All others stay the caller's to change."""

    def __init__(
        self, world: World, team: int, policy: PolicyLike | None, replaces: "Seat | None" = None
    ) -> None:
        role = ROLES[team]
        self.policy = load_policy(getattr(world.scenario, role) if policy is None else policy, role)
        if replaces is not None:  # Only now that the policy is known to be good.
            replaces.leave()
        self._memory_names: set[str] | None = None  # One set for all seats of a shared object.
        self._attributes: dict[str, Any] = {}  # As this seat's last call left them.
        if self.policy is policy:
            self._share([seat for seat in _SEATED if seat.policy is policy])
        self.view = TeamView(world, team)
        self.started = False
        self._world, self._own, self._shape = world, world.team(team), self.view.action_shape
        self._whose = f"the actions of {type(self.policy).__name__}"
        _SEATED.add(self)

    def _share(self, others: list["Seat"]) -> None:
        if others and not hasattr(self.policy, "__dict__"):
            self.policy = copy.copy(self.policy)
        elif others:
            names = next((seat._memory_names for seat in others if seat._memory_names is not None), set())
            for seat in (*others, self):
                if seat._memory_names is None:
                    seat._memory_names, seat._attributes = names, dict(vars(self.policy))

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
        with self._own_memory():
            start_policy(self.policy, self.view)
            self._count_memory()
        self.started = True

    def _count_memory(self) -> None:
        """Arrays of zeros take no memory until they are used, so there is still time to refuse."""
        held = list(getattr(self.policy, "__dict__", {}).values())
        held += [value for each in held if isinstance(each, dict) for value in each.values()]
        size = sum(each.nbytes for each in held if isinstance(each, np.ndarray) and each.flags.owndata)
        world = self._world
        world.bytes_per_env[f"{self.view.role} policy"] = size // world.envs
        require_memory(world.scenario, world.frame, world.envs, sum(world.bytes_per_env.values()))

    def act(self) -> None:
        if not self.started:
            self.start()
        if self._memory_names is None:
            actions = self.policy.act(self.view)
        else:
            with self._own_memory():
                actions = self.policy.act(self.view)
        if type(actions) is np.ndarray and actions.shape == self._shape and actions.dtype is _INT64:
            self._world.actions[:, self._own] = actions  # The usual case, at half the cost.
        else:
            put_actions(self._world.actions[:, self._own], actions, self._whose)

    def leave(self) -> None:
        _SEATED.discard(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a seat shares its policy with no other."""
        with self._own_memory():
            policy = self.policy if self._memory_names is None else copy.copy(self.policy)
        return {**vars(self), "policy": policy, "_memory_names": None, "_attributes": {}}
