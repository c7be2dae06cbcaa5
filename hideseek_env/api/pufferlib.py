"""PufferLib: one team learns in a batch of games, as a native `PufferEnv`."""

import math
from typing import Any

import numpy as np
from pufferlib import PufferEnv

from hideseek_env.api.adapter_base import observation_converter
from hideseek_env.api.seeding import seed_of_copy
from hideseek_env.api.team import TeamEnv
from hideseek_env.errors import unknown
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike

_DTYPES = ("float32", "uint8")
_LOGGED_OUTCOMES = ("score", "ticks", "caught", "won")


class HideSeekPufferEnv(PufferEnv):
    """An agent for each member of each game, game by game, over a `TeamEnv`, which is kept as `team_env`.

    As PufferLib prescribes, `reset` and `step` return its buffers, which the next call overwrites.
    PufferLib's vector backends pass `buf` and `seed`. That seed applies to the first `reset` that has none.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        num_envs: int = 1024,
        obs_dtype: str = "float32",
        reward_scale: float = 1.0,
        buf: dict[str, np.ndarray] | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        if obs_dtype not in _DTYPES:
            raise unknown("obs_dtype", obs_dtype, _DTYPES)
        if not (isinstance(reward_scale, int | float | np.number) and 0 < reward_scale < math.inf):
            raise ValueError(f"reward_scale must be a positive number, not {reward_scale!r}")
        env = TeamEnv(scenario, role=role, opponent=opponent, num_envs=num_envs, copy=False, **options)
        self.team_env, self._seed, self._reward_scale = env, seed, float(reward_scale)
        self._convert = observation_converter(env._world, env._team, obs_dtype)
        self.single_observation_space = self._convert.space()
        self.single_action_space = env.action_space
        self.num_agents = self.agents_per_batch = env.num_envs * env.team_size
        # A backend's `seed` differs for each of its envs, whereas the seeds of its resets may be equal.
        self._copy = (seed or 0) if buf is not None else 0
        super().__init__(buf)

    def reset(self, seed: int | None = None) -> tuple[np.ndarray, list[dict[str, Any]]]:
        obs = self.team_env.reset(seed=self._seed if seed is None else seed_of_copy(seed, self._copy))
        self._seed = None
        self._convert.write(obs, self._by_game(self.observations))
        self.rewards[:], self.terminals[:], self.truncations[:], self.masks[:] = 0, False, False, True
        return self.observations, []

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """The info, if any game ended, lists the outcome of each that did."""
        env, actions = self.team_env, np.asarray(actions)
        if actions.shape != self.actions.shape:
            raise ValueError(f"actions must have the shape {self.actions.shape}, not {actions.shape}")
        obs, rewards, terminated, truncated = env.step(self._by_game(actions))
        self._convert.write(obs, self._by_game(self.observations))
        np.multiply(rewards, self._reward_scale, out=self._by_game(self.rewards))
        alive, ended = env.alive, terminated | truncated
        self._by_game(self.masks)[:] = alive
        # PufferLib's trainer reads only `terminals`. If they were false at a truncation, it would
        # bootstrap from the first observation of the next episode.
        self._by_game(self.terminals)[:] = ended[:, None] | ~alive
        self._by_game(self.truncations)[:] = (
            truncated[:, None] & env.final_alive if truncated.any() else False
        )
        infos = []
        if ended.any():
            outcomes = env.outcomes[ended]
            infos.append({name: outcomes[name].tolist() for name in _LOGGED_OUTCOMES})
        return self.observations, self.rewards, self.terminals, self.truncations, infos

    @property
    def action_masks(self) -> np.ndarray:
        """bool[agents, choices]. PufferLib has no buffer for these: its `masks` say who is alive."""
        return self.team_env.action_masks.reshape(self.num_agents, -1).astype(bool)

    def set_opponent(self, opponent: Opponents | None) -> None:
        self.team_env.set_opponent(opponent)

    def set_rules(self, *args: Any, **rules: Any) -> None:
        self.team_env.set_rules(*args, **rules)

    def set_maps(self, *args: Any, **options: Any) -> None:
        self.team_env.set_maps(*args, **options)

    def replace_maps(self, *args: Any, **options: Any) -> None:
        self.team_env.replace_maps(*args, **options)

    def close(self) -> None:
        self.team_env.close()

    def _by_game(self, array: np.ndarray) -> np.ndarray:
        """A view of [agents, ...] as [envs, members, ...]."""
        return array.reshape(self.team_env.num_envs, self.team_env.team_size, *array.shape[1:])
