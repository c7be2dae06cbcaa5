"""Gymnasium's vector API, over a `TeamEnv` of which the caller plays one member."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hideseek_env.api.adapter_base import RoleAdapter
from hideseek_env.api.team import TeamEnv
from hideseek_env.errors import unknown
from hideseek_env.policy import PolicyLike
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike
from hideseek_env.view import team_of
from hideseek_env.world.world import Seed, put_actions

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


class HideSeekVectorEnv(RoleAdapter, VectorEnv[np.ndarray, Any, np.ndarray]):
    """Plays as `SyncVectorEnv` over `HideSeekEnv`s does, given the same list of seeds."""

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
        **rules: Any,
    ) -> None:
        if autoreset_mode not in (*AutoresetMode, *_MODES):
            raise unknown("autoreset_mode", autoreset_mode, _MODES)
        if "max_episode_steps" in rules:
            rules["max_steps"] = rules.pop("max_episode_steps")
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

    def reset(
        self, *, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """The option `reset_mask` picks envs, and `map` an index of the pool, for all or for each."""
        mask = (options or {}).get("reset_mask")
        self._team.reset(seed, mask, (options or {}).get("map"))
        if isinstance(seed, int):
            super().reset(seed=seed)
        chosen = np.ones(self.num_envs, bool) if mask is None else np.array(mask)
        self._ended &= ~chosen
        return self._observe(), _of({"action_mask": self._masks()}, chosen)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._world.started:
            raise ResetNeeded("call reset() first")
        waiting = self._ended if self._ended.any() else None
        if waiting is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"env {waiting.argmax()} has ended: reset it with options['reset_mask']")
        put_actions(self._actions, actions)
        rewards, terminated, truncated = self._team.step_without_restart(self._actions, waiting)
        ended = terminated | truncated
        infos = _of(self._results(slice(None)), ended) if ended.any() else {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif infos:
            final = np.full(self.num_envs, None, object)
            for env, observation in zip(
                ended.nonzero()[0], self._convert(self._team._observations[ended, 0]), strict=True
            ):
                final[env] = observation
            final_info = infos | _of({"action_mask": self._masks()}, ended)
            infos = {
                "final_obs": final,
                "_final_obs": ended,
                "final_info": final_info,
                "_final_info": ended.copy(),
            }
            self._match.restart(ended)
        infos["action_mask"], infos["_action_mask"] = self._masks(), np.ones(self.num_envs, bool)
        return self._observe(), rewards, terminated, truncated, infos

    def _observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._convert(self._team._observations[:, 0])

    def _masks(self) -> np.ndarray:
        return self._team.action_masks[:, 0].copy()

    def action_masks(self) -> np.ndarray:
        return self._masks().astype(bool)

    def state(self) -> np.ndarray:
        return self._states()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As `SyncVectorEnv.call`, except that a setter runs once for all envs."""
        found = getattr(self, name)
        found = found(*args, **kwargs) if callable(found) else found
        return tuple(found) if name in ("action_masks", "state", "render") else (found,) * self.num_envs

    def render(self) -> tuple[Any, ...]:
        """A frame for each env. `human` shows the first."""
        shown = 1 if self.render_mode == "human" else self.num_envs
        return tuple(self._draw(env, self._agent) if env < shown else None for env in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_match"):
            self._match.close()


def _of(values: dict[str, np.ndarray], envs: np.ndarray) -> dict[str, Any]:
    """Gymnasium's vector info: zeros for the other envs, and a mask beside each key."""
    infos = {}
    for name, array in values.items():
        infos[name], infos[f"_{name}"] = np.zeros_like(array), envs.copy()
        infos[name][envs] = array[envs]
    return infos
