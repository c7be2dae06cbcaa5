"""What every compiled policy shares: memory that is copied with it, and a binding that is not."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from hideseek_env.scenarios import Rules
from hideseek_env.view import ROLES, TeamView


class CompiledPolicy(ABC):
    """A subclass makes its arrays in `new_memory`, and ties its kernel to them and to a view in `bind`.

    It is bound again for another view, after a change of rules, and after being copied or unpickled.
    """

    roles: tuple[str, ...] = ROLES
    memory: dict[str, np.ndarray] | None = None
    _bound: tuple[TeamView, Rules, Callable[[], Any], np.ndarray] | None = None

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        """All that must last from one turn to the next. Raises a ValueError if the game does not suit."""
        return {}

    @abstractmethod
    def bind(self, view: TeamView, memory: dict[str, np.ndarray], actions: np.ndarray) -> Callable[[], Any]:
        """A call that writes the team's choices into `actions`, int64[envs, members, parts]."""

    def start(self, view: TeamView, seed: int) -> None:
        """Chance comes from the view's seeds instead, so that an env plays the same in any batch."""
        if view.role not in self.roles:
            raise ValueError(f"{type(self).__name__} cannot play the {view.role}")
        self.memory, self._bound = self.new_memory(view), None

    def started_memory(self) -> dict[str, np.ndarray]:
        if self.memory is None:
            raise ValueError("call start(view, seed) first")
        return self.memory

    def act(self, view: TeamView) -> np.ndarray:
        bound = self._bound
        if bound is None or bound[0] is not view or bound[1] is not view.rules:
            actions = np.zeros((view.num_envs, view.size, len(view.layout.parts)), np.int64)
            choose = self.bind(view, self.started_memory(), actions)
            bound = self._bound = (view, view.rules, choose, actions.reshape(view.action_shape))
        bound[2]()
        return bound[3].copy()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_bound": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.memory is not None:  # Unpickled arrays may be read-only, or lie in the sender's buffers.
            self.memory = {
                name: np.require(array, None, ("C", "O", "W")) for name, array in self.memory.items()
            }
