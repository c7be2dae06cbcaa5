"""Gymnasium's vector API, over a `TeamEnv` of which the caller plays one member."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hideseek_env.api.adapter_base import RoleAdapter
from hideseek_env.api.seeding import VectorSeeds
from hideseek_env.api.team import TeamEnv
from hideseek_env.errors import unknown, whole_number
from hideseek_env.limits import MAX_TICKS
from hideseek_env.policy import PolicyLike
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike
from hideseek_env.view import team_of
from hideseek_env.world.env_base import locked
from hideseek_env.world.world import Seed, put_actions

_BY_ENV = ("action_masks", "state", "render", "current_maps", "final_maps")
_MODES = {mode.value: mode for mode in AutoresetMode}


class _FirstMemberEnv(TeamEnv):
    """Gymnasium decides when an env restarts, and a hider's episode ends at its catch."""

    def step_without_restart(self, actions: np.ndarray, restart: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Rewards, terminated and truncated, in new arrays. The envs of `restart` restart and do not step."""
        rewards = self._match.step(actions[:, None], restart)[:, 0].astype(np.float64)
        arrays = self._world.arrays
        caught = ~self._free_members(arrays.games)[:, 0]
        terminated, truncated = arrays.terminated | caught, arrays.truncated & ~caught
        if restart is not None:
            terminated[restart] = truncated[restart] = False
        return rewards, terminated, truncated


class HideSeekVectorEnv(RoleAdapter, VectorSeeds, VectorEnv[np.ndarray, Any, np.ndarray]):
    """Plays as `SyncVectorEnv` over `HideSeekEnv`s does, given the same list of seeds.

    Two things differ: a map that a reset picks holds across automatic resets, and `max_episode_steps` sets
    the rule `max_steps`. `disable_env_checker` is accepted as `gymnasium.make` does, and has no effect.
    """

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        teammates: PolicyLike | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        render_mode: str | None = None,
        obs_dtype: Any = "float32",
        full_infos: bool = False,
        tuple_masks: bool = False,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **rules: Any,
    ) -> None:
        if autoreset_mode not in (*AutoresetMode, *_MODES):
            raise unknown("autoreset_mode", autoreset_mode, _MODES)
        if max_episode_steps not in (None, -1):  # As in `gymnasium.make`, -1 adds no limit.
            limit = whole_number(max_episode_steps, "max_episode_steps", 1, MAX_TICKS)
            cap = whole_number(rules.get("max_steps") or limit, "max_steps", 1, MAX_TICKS)
            rules["max_steps"] = min(limit, cap)
        self._set_up(scenario, rules, render_mode, obs_dtype, num_envs, threads, team_of(role))
        self._team = _FirstMemberEnv._over(
            self._world, team_of(role), opponent, members=1, teammates=teammates
        )
        self._match = self._team._match
        self._agent = self._match.learners.start
        self.num_envs = self._world.envs
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(autoreset_mode)
        self.single_observation_space = self._convert.space()
        self.single_action_space = self.layout.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._actions = np.zeros_like(self._world.actions[:, self._agent])
        self._ended = np.zeros(self.num_envs, bool)
        self._full_infos, self._tuple_masks = full_infos, tuple_masks and len(self.layout.parts) > 1
        self._generators = {}
        self._attributes: dict[str, tuple[Any, ...]] = {}  # The caller's own, from `set_attr`.

    @locked
    def reset(
        self, *, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """The option `reset_mask` picks envs, and `map` an index of the pool, for all or for each."""
        mask = (options or {}).get("reset_mask")
        chosen = self._world._mask(mask)
        played = self._seed_to_play(self._with_drawn_seeds(seed, chosen))
        self._team.reset(played, mask, (options or {}).get("map"))
        self._note_reset_of(chosen, seed)
        self._ended &= ~chosen
        return self._observe(), _of(self._infos(self._full_infos), chosen)

    def _seed_restarts(self, envs: np.ndarray) -> None:
        if self._generators:
            self._world.seed(self._with_drawn_seeds(None, envs))

    @locked
    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._world.started:
            raise ResetNeeded("call reset() first")
        waiting = self._ended if self._ended.any() else None
        if waiting is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"env {waiting.argmax()} has ended: reset it with options['reset_mask']")
        put_actions(self._actions, actions)
        if waiting is not None:
            self._seed_restarts(waiting)
        rewards, terminated, truncated = self._team.step_without_restart(self._actions, waiting)
        ended = terminated | truncated
        infos = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
            infos = _of(self._results(slice(None)), ended) if ended.any() else {}
        elif ended.any():
            final = np.full(self.num_envs, None, object)
            for env, observation in zip(
                ended.nonzero()[0], self._convert(self._team._observations[ended, 0]), strict=True
            ):
                final[env] = observation
            infos = {
                "final_obs": final,
                "_final_obs": ended,
                "final_info": _of(self._infos(results=True), ended),
                "_final_info": ended.copy(),
            }
            self._seed_restarts(ended)
            self._match.restart(ended)
        for name, values in self._infos(self._full_infos).items():
            infos[name], infos[f"_{name}"] = values, np.ones(self.num_envs, bool)
        return self._observe(), rewards, terminated, truncated, infos

    def _observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._convert(self._team._observations[:, 0])

    def _masks(self) -> np.ndarray:
        return self._team.action_masks[:, 0].copy()

    def _infos(self, results: bool) -> dict[str, np.ndarray]:
        """New arrays, with an entry for every env."""
        masks = self._masks()
        if self._tuple_masks:
            masks = np.fromiter(map(self.layout.split_mask, masks), object, self.num_envs)
        return {
            "action_mask": masks,
            **(self._results_of(self._world.arrays.games.copy()) if results else {}),
        }

    def action_masks(self) -> np.ndarray:
        return self._masks().astype(bool)

    def state(self) -> np.ndarray:
        return self._states()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As `SyncVectorEnv.call`, except that a setter runs once for all envs."""
        if name in ("reset", "step"):
            raise ValueError(f"call the vector env's own {name}(), as its envs play together")
        if name == "get_wrapper_attr":  # No env has a wrapper to look through.
            return self.get_attr(*args)
        if name == "has_wrapper_attr":
            return (args[0] in self._attributes or hasattr(self, *args),) * self.num_envs
        if name in self._attributes:
            return tuple(each(*args, **kwargs) if callable(each) else each for each in self._attributes[name])
        if name == "np_random":
            return tuple(self._generators.get(env, self.np_random) for env in range(self.num_envs))
        if name == "np_random_seed":
            return tuple(self._env_seeds())
        found = getattr(self, f"single_{name}" if name in ("observation_space", "action_space") else name)
        found = found(*args, **kwargs) if callable(found) else found
        return tuple(found) if name in _BY_ENV else (found,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets `np_random` or a new attribute, to one value or to one for each env."""
        values = tuple(values) if isinstance(values, list | tuple) else (values,) * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"set_attr takes one value, or one for each of {self.num_envs} envs")
        if name == "np_random":
            self._assign_generators(values)
        elif hasattr(self, name):
            raise ValueError(f"{name} cannot be set to {values!r}: the envs of a batch share it")
        else:
            self._attributes[name] = values

    def render(self) -> tuple[Any, ...]:
        """A frame for each env. `human` shows the first."""
        shown = 1 if self.render_mode == "human" else self.num_envs
        return tuple(self._draw(env, self._agent) if env < shown else None for env in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_match"):
            self._match.close()


def _of(values: dict[str, np.ndarray], envs: np.ndarray) -> dict[str, Any]:
    """Gymnasium's vector info: zeros or None for the other envs, and a mask beside each key."""
    infos = {}
    for name, array in values.items():
        infos[name] = np.empty_like(array) if array.dtype == object else np.zeros_like(array)
        infos[f"_{name}"] = envs.copy()
        infos[name][envs] = array[envs]
    return infos
