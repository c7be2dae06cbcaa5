"""Observes one team of a batch through a user's `observation_fn`."""

from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces

from hideseek_env.custom_functions import CustomFunction, FunctionLike
from hideseek_env.layout import Layout
from hideseek_env.view import TeamView

T = TypeVar("T")


class _ObservedView(TeamView):
    """A team's view that says where the function's memory is to be updated, and where cleared."""

    __slots__ = ("cleared", "updated")

    def __init__(self, whole: TeamView) -> None:
        super().__init__(whole._world, whole._team, follows_orders=False)
        self.updated = self.cleared = np.ones(whole.num_envs, bool)

    def _on_turn(self) -> np.ndarray:
        return self.updated

    @property
    def just_reset(self) -> np.ndarray:
        return np.broadcast_to(self.cleared, self.cleared.shape)


class Observer:
    """`current` holds the team's latest observations, as [envs, members, ...].

    To learn their `space`, it calls a spare copy of the function once, so the view's games must have begun.
    """

    def __init__(self, given: FunctionLike, view: TeamView) -> None:
        self._view, self._custom = _ObservedView(view), CustomFunction("observation_fn", given)
        spare = CustomFunction("observation_fn", given)
        first = self._result(spare)
        self.layout: Layout | None = self._declared(spare, "layout", Layout)
        if self.layout is not None:
            self.space: spaces.Box[Any] = spaces.Box(0, self.layout.high, dtype=np.uint8)
        else:
            declared = self._declared(spare, "observation_space", spaces.Box)
            self.space = _widest_space(first) if declared is None else declared
        self.current = np.zeros((view.num_envs, view.size, *self.space.shape), self.space.dtype)
        self._needs_no_bounds = self.space == _widest_space(self.current)
        self._unstarted = np.ones(view.num_envs, bool)  # Where the team is yet to have its first turn.
        self._checked(first, self._unstarted)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a policy that has an observer does not take the games with it."""
        return {name: value for name, value in vars(self).items() if name != "_view"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickled arrays may be read-only."""
        vars(self).update(state, current=state["current"].copy(), _unstarted=state["_unstarted"].copy())

    def begin_episodes(self, envs: np.ndarray) -> None:
        self._unstarted |= envs

    def observe(self, view: TeamView, changed: np.ndarray, acting: np.ndarray) -> np.ndarray:
        """Updates the envs of the mask `changed`. In those that are `acting`, the team's turn has come."""
        if "_view" not in vars(self) or self._view._world is not view._world:
            self._view = _ObservedView(view)
        # A team that waits for its first turn is observed too, from a memory that is then cleared again.
        cleared = self._view.cleared = self._unstarted & changed
        self._view.updated = acting | cleared
        self._unstarted &= ~acting
        result = self._checked(self._result(self._custom), changed)
        self.current[slice(None) if changed.all() else changed] = result
        return self.current

    def _declared(self, custom: CustomFunction, name: str, kind: type[T]) -> T | None:
        """An optional attribute of the function, which may be a method of the view."""
        found = getattr(custom.function, name, None)
        found = custom.call(found, self._view) if callable(found) else found
        if found is not None and not isinstance(found, kind):
            raise custom.fault(f"has a {name} that is a {type(found).__name__}, and not a {kind.__name__}")
        return found

    def _result(self, custom: CustomFunction) -> np.ndarray:
        view, result = self._view, custom.numbers(self._view)
        if result.shape[:2] != (view.num_envs, view.size) or not result.size:
            wanted = f"[envs, members, ...], of shape ({view.num_envs}, {view.size}, ...)"
            raise custom.fault(f"must return {wanted} for the {view.role}s, not {result.shape}")
        return result[..., None] if result.ndim == 2 else result

    def _checked(self, result: np.ndarray, envs: np.ndarray) -> np.ndarray:
        """The result's rows for the envs of a mask, if they lie in the space."""
        space, fault = self.space, self._custom.fault
        if result.shape != self.current.shape:
            raise fault(f"returned the shape {result.shape}, and its space needs {self.current.shape}")
        rows = result if envs.all() else result[envs]
        if self.current.dtype.kind == "f":
            rows = rows.astype(space.dtype, copy=False)
        elif rows.dtype.kind == "f":
            raise fault(f"returned {rows.dtype}, and its space holds {space.dtype}")
        fits = np.isfinite(rows) if rows.dtype.kind == "f" else np.True_
        if not self._needs_no_bounds or rows.dtype != space.dtype:
            fits = (space.low <= rows) & (rows <= space.high) & fits
        if not fits.all():
            row, member, *entry = np.argwhere(~fits)[0].tolist()
            whose = f"{self._view.role}_{member} in env {envs.nonzero()[0][row]}"
            raise fault(
                f"returned {rows[row, member, *entry]} in entry {entry} for {whose}: "
                f"it must be finite, from {space.low[*entry]} to {space.high[*entry]}"
            )
        return rows


def _widest_space(result: np.ndarray) -> spaces.Box:
    """All that one member's observation of this type can hold. Floats become float32, and booleans bytes."""
    shape, kind = result.shape[2:], result.dtype.kind
    if kind == "b":
        return spaces.Box(0, 1, shape, np.uint8)
    if kind == "u":
        return spaces.Box(0, np.iinfo(result.dtype).max, shape, result.dtype.type)
    return spaces.Box(-np.inf, np.inf, shape, np.float32 if kind == "f" else result.dtype.type)
