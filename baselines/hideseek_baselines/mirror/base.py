"""The bases of players that think in NumPy, a row for each member, and of wrappers round other players."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from hideseek_env.policy import PolicyLike, load_policy, put_actions, roles_of
from hideseek_env.view import TeamView

from ..scripted.base import CompiledPolicy
from .turn import NEVER, Turn

Mind = SimpleNamespace  # The entries of `Player.blank`, with a row for each member of a turn.
Choice = SimpleNamespace  # Likewise the parts of an action. Those that the game lacks are dropped.


def setting(value: Any, name: str, most: float = 86_400) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise ValueError(f"{name} must be a number from 0 to {most:,}, not {value!r}")
    return float(value)


class Player(CompiledPolicy):
    """A member forgets all in a new episode, and in one that it has not followed to here."""

    @abstractmethod
    def blank(self, view: TeamView) -> dict[str, Any]:
        """What one member remembers, as it is at first."""

    @abstractmethod
    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        """Changes the choice, and the mind. A masked choice becomes 0."""

    def propose(self, view: TeamView, actions: np.ndarray) -> None:
        """Writes the actions from which `choose` starts."""
        actions.fill(0)

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        self._blank = {**self.blank(view), "seed": np.uint64(0), "step": NEVER}
        return {
            name: np.full((view.num_envs, view.size, *np.shape(value)), value)
            for name, value in self._blank.items()
        }

    def bind(self, view: TeamView, memory: dict[str, np.ndarray], actions: np.ndarray) -> Callable[[], Any]:
        return partial(self._play, view, memory, actions)

    def recall(self, name: str) -> np.ndarray:
        """A copy of an entry of every member's mind, as of its last turn."""
        return self.started_memory()[name].copy()

    def _play(self, view: TeamView, memory: dict[str, np.ndarray], actions: np.ndarray) -> None:
        self.propose(view, actions)
        turn = Turn(view)
        mind = Mind(**{name: turn.own(array) for name, array in memory.items()})
        fresh = (turn.step == 0) | (turn.seed != mind.seed) | (abs(turn.step - mind.step - 0.5) > 1)
        for name, value in self._blank.items() if fresh.any() else ():
            getattr(mind, name)[fresh] = value
        mind.seed, mind.step = turn.seed, turn.step

        parts = [part.name for part in view.layout.parts]
        absent = {name: np.zeros_like(turn.rows) for name in ("turn", "use", "vote")}
        choice = Choice(**absent | dict(zip(parts, turn.own(actions).T, strict=True)))
        self.choose(turn, mind, choice)
        for index, part in enumerate(parts):
            chosen = getattr(choice, part)
            actions[turn.envs, turn.members, index] = chosen * turn.legal(part)[turn.rows, chosen]
        for name, array in memory.items():
            array[turn.envs, turn.members] = getattr(mind, name)


class Wrapper(Player):
    """Changes what another policy chooses. That one is asked in every turn, so its memory keeps up."""

    def __init__(self, policy: PolicyLike) -> None:
        self.policy = load_policy(policy)
        self.roles = roles_of(self.policy)

    def start(self, view: TeamView, seed: int) -> None:
        super().start(view, seed)
        self.policy = copy.copy(self.policy)  # One wrapper may sit in several seats, each with its memory.
        self.policy.start(view, seed)

    def propose(self, view: TeamView, actions: np.ndarray) -> None:
        whose = f"the actions of {type(self.policy).__name__}"
        put_actions(actions.reshape(view.action_shape), self.policy.act(view), whose)
        if ((actions < 0) | (actions >= np.diff(view.layout.part_starts))).any():
            raise ValueError(f"{whose} are outside {view.layout.action_space()}")


def take_over_moves(turn: Turn, choice: Choice, where: np.ndarray, moves: Any) -> None:
    """Handling a box would take the place of the move, so that is called off."""
    handles_box = choice.use < turn.legal("use").shape[1] - len(turn.spot_uses)
    choice.move, choice.use = np.where(where, moves, choice.move), choice.use * ~(where & handles_box)
