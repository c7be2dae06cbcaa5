"""The members that `BatchEnv` and every adapter have in common."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from hideseek_env.errors import whole_number
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario
from hideseek_env.world.world import World

_Method = TypeVar("_Method", bound=Callable[..., Any])


def locked(method: _Method) -> _Method:
    """Makes threads take turns at a method of a `WorldEnv`. Kernels release the GIL, so two could overlap.

    The shortest steps call `acquire` and `release` themselves, which costs a quarter of what this does.
    """

    @wraps(method)
    def call(env: "WorldEnv", *args: Any, **options: Any) -> Any:
        with env._world.lock:
            return method(env, *args, **options)

    return cast("_Method", call)


class WorldEnv:
    _world: World

    @property
    def scenario(self) -> Scenario:
        return self._world.scenario

    @property
    def layout(self) -> Layout:
        return self._world.layout

    def scenario_of(self, env: int) -> Scenario:
        """`scenario` with the rules that this env plays by, its own among them."""
        return self._world.scenario_of(whole_number(env, "env", 0, self._world.envs - 1))

    @locked
    def set_rules(self, envs: Any = None, **rules: Any) -> None:
        """Changes rules that keep the spaces as they are, from the next step on: for curricula.

        With `envs`, indices or a mask, they become those envs' own, and may be lists with a value for each.
        """
        self._world.set_rules(rules, envs)

    @locked
    def set_maps(self, maps: Sequence[int] | None) -> None:
        """Draws later episodes from these indices of the pool (repeat one to weigh it), or from all."""
        self._world.set_maps(maps)
