"""What a policy is, what it may know, and how one is found by name."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from hideseek_env.errors import unknown
from hideseek_env.view import ROLES, TeamView
from hideseek_env.world.world import put_actions

# The entry point that is called with a checkpoint's path. It is no policy's name.
_CHECKPOINT = "checkpoint"


@runtime_checkable
class Policy(Protocol):
    """Plays one team in every env of a batch. An attribute `roles` may list the roles that it can play."""

    def start(self, view: TeamView, seed: int) -> None:
        """Makes its memory and random streams. Called before the first `act`, and at each seeded reset."""

    def act(self, view: TeamView) -> np.ndarray:
        """Integers of shape [envs, members], or [envs, members, parts]."""


PolicyLike = str | os.PathLike[str] | Policy | Callable[..., Any]


@cache
def _registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="hideseek.policies")}


def policy_names() -> list[str]:
    return sorted(_registered().keys() - {_CHECKPOINT})


def load_policy(policy: PolicyLike, role: str | None = None) -> Policy:
    """From a name, a checkpoint's path, `module:name`, a class, an object or a function of an observation."""
    found: Any = _look_up(policy) if isinstance(policy, str | os.PathLike) else policy
    if isinstance(found, type):
        _require_arguments(found, policy)
        found = found()
    if not isinstance(found, Policy):
        if hasattr(found, "predict"):
            raise ValueError("a model plays as a function: lambda observation: model.predict(observation)[0]")
        if not callable(found):
            raise ValueError(
                f"{policy!r} is no policy: it needs start(view, seed) and act(view), or to be a function"
            )
        _require_arguments(found, policy, "observation")
        found = _Function(found)
    _require_arguments(found.start, policy, "view", "seed")
    _require_arguments(found.act, policy, "view")
    if role is not None and role not in (getattr(found, "roles", None) or ROLES):
        raise ValueError(f"policy {policy!r} cannot play the {role}")
    return found


def _require_arguments(function: Callable[..., Any], policy: PolicyLike, *names: str) -> None:
    try:
        with suppress(ValueError):  # Compiled functions may have no signature to read.
            inspect.signature(function).bind(*names)
    except TypeError as error:
        call = f"{getattr(function, '__name__', 'it')}({', '.join(names)})"
        raise ValueError(f"policy {policy!r} cannot be called as {call}: {error}") from None


def _look_up(name: str | os.PathLike[str]) -> Any:
    if name in policy_names():
        return _registered()[str(name)].load()
    text = os.fspath(name)
    if text and os.path.exists(path := Path(text).expanduser()):  # noqa: PTH110
        return _registered()[_CHECKPOINT].load()(path)
    module, colon, attribute = text.partition(":")
    if colon and module.endswith(".py"):
        raise ValueError(f"policy {text!r} needs a module's name, as in {Path(module).stem}:{attribute}")
    if colon and all(word.isidentifier() for word in f"{module}.{attribute}".split(".")):
        try:
            return EntryPoint(text, text, "hideseek.policies").load()
        except (ImportError, AttributeError, SyntaxError) as error:
            raise ValueError(f"cannot load the policy {text!r}: {error}") from error
    if Path(text).suffix or len(Path(text).parts) > 1:
        raise ValueError(f"{text}: no such checkpoint")
    raise unknown("policy", text, policy_names())


class _Function:
    """A function from one agent's float32 observation to its action, as a policy."""

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self._function = function

    def start(self, view: TeamView, seed: int) -> None:
        self._high = view.layout.high.astype(np.float32)

    def act(self, view: TeamView) -> np.ndarray:
        actions = np.zeros(view.action_shape, np.int64)
        asked = view.alive & view.acting[:, None]
        chosen = [self._function(observation) for observation in view.observations[asked] / self._high]
        if chosen:
            answers = np.zeros_like(actions[asked])
            put_actions(answers, chosen, f"the answers of {self._function!r} for {len(chosen)} agents")
            actions[asked] = answers
        return actions
