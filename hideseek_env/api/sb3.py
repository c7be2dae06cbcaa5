"""Stable-Baselines3: a whole team learns, with shared weights."""

import time
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from hideseek_env.api.adapter_base import RoleAdapter
from hideseek_env.api.team import TeamEnv
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike
from hideseek_env.view import team_of
from hideseek_env.world.env_base import locked
from hideseek_env.world.world import put_actions


class HideSeekVecEnv(RoleAdapter, VecEnv):
    """A slot for each member of each game, game by game.

    A caught hider's slot is done at the catch. Until its game resets, it then sits through a blank
    episode that no statistic counts: observations of zeros, no reward, and only "stay" unmasked.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        num_envs: int = 256,
        threads: int = 1,
        render_mode: str | None = None,
        obs_dtype: Any = "float32",
        **rules: Any,
    ) -> None:
        self._set_up(
            scenario, rules, render_mode, obs_dtype, num_envs, threads, team_of(role), whole_team=True
        )
        self._team: TeamEnv = TeamEnv._over(self._world, team_of(role), opponent)
        self._match, self.team_size, metadata = self._team._match, self._team.team_size, self.metadata
        self._own, slots = self._match.learners, self._world.envs * self.team_size
        self.view = self._team.view  # For a policy that advises the team.
        VecEnv.__init__(self, slots, self._convert.space(), self.layout.action_space())
        self.metadata = metadata
        self._actions = np.zeros_like(self._per_slot(self._world.actions))
        self._playing = np.ones(slots, bool)
        self._returns, self._lengths = np.zeros(slots), np.zeros(slots, np.int64)
        self._seed: int | None = None
        self._began = time.time()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """For the next `reset`. Each game derives a stream of its own from it."""
        self._seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        return [self._seed] * self.num_envs

    @locked
    def reset(self) -> np.ndarray:
        maps = [options.get("map", -1) for options in self._options[:: self.team_size]]
        self._team.reset(self._seed, maps=maps)
        self._seed = None
        self._reset_options()
        self._playing[:], self._returns[:], self._lengths[:] = True, 0, 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        put_actions(self._actions, actions)

    @locked
    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        team = self._team
        _, rewards, terminated, truncated = team.step(self._actions.reshape(self.view.action_shape))
        rewards, ended = rewards.flatten(), terminated | truncated
        restarted = ended.repeat(self.team_size)
        alive = self._world.alive()[:, self._own].reshape(-1)
        dones = restarted | (self._playing & ~alive)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if dones.any():
            self._describe_ends(dones.nonzero()[0], ended, truncated, infos)
            self._returns[dones], self._lengths[dones] = 0, 0
            self._playing = alive | restarted
        return self._observe(), rewards, dones, infos

    def _describe_ends(
        self, slots: np.ndarray, ended: np.ndarray, truncated: np.ndarray, infos: list[dict[str, Any]]
    ) -> None:
        """A slot is done because its game `ended` and has restarted, or because its hider was caught."""
        arrays, (games, members) = self._world.arrays, np.divmod(slots, self.team_size)
        final, last = ended[games], self._team._observations[games, members]
        last[final] = self._world.final_observations(self._match.team)[games[final], members[final]]
        last = self._convert(last)
        cut_short = (truncated[games] & self._team.final_alive[games, members]).tolist()
        records = np.where(final, arrays.final_games[games], arrays.games[games])
        results = {name: values.tolist() for name, values in self._results_of(records).items()}
        elapsed = round(time.time() - self._began, 6)
        for i, slot in enumerate(slots.tolist()):
            infos[slot] = {"terminal_observation": last[i], "TimeLimit.truncated": cut_short[i]}
            if self._playing[slot]:
                infos[slot]["episode"] = {
                    "r": float(self._returns[slot]),
                    "l": int(self._lengths[slot]),
                    "t": elapsed,
                }
                infos[slot].update({name: values[i] for name, values in results.items()})

    def _per_slot(self, array: np.ndarray) -> np.ndarray:
        return array[:, self._own].reshape(-1, *array.shape[2:])

    def _observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        observations = self._convert(self._team._observations)
        return observations.reshape(-1, *observations.shape[2:])

    def action_masks(self) -> np.ndarray:
        return self._per_slot(self._world.arrays.masks).astype(bool)

    def state(self) -> np.ndarray:
        """Each slot's game."""
        return self._states().repeat(self.team_size, axis=0)

    def get_images(self) -> list[Any]:
        """A picture of each game."""
        return [self._draw(game, self._own.start) for game in range(self._world.envs)]

    def render(self, mode: str | None = None) -> Any:
        """All games tiled as `rgb_array`, or else the first."""
        return (
            super().render(mode)
            if self.render_mode in (None, "rgb_array")
            else self._draw(0, self._own.start)
        )

    def close(self) -> None:
        self._team.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise ValueError(
            f"setting {attr_name!r} would change no game: call set_opponent, set_rules or set_maps"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """A setter runs once, for all slots. Only `set_rules` takes `indices`: the slots of whole games."""
        slots = list(self._get_indices(indices))
        if method_name in ("action_masks", "state"):
            return list(getattr(self, method_name)()[slots])
        if method_name == "set_rules" and indices is not None and not args and "envs" not in kwargs:
            games = list(dict.fromkeys(slot % self.num_envs // self.team_size for slot in slots))
            if len(games) * self.team_size != len(set(slots)):
                raise ValueError("team mates share their rules: indices must have all of a game's slots")
            kwargs["envs"] = games
        elif len(set(slots)) != self.num_envs:
            raise ValueError(f"{method_name} applies to all slots at once: leave indices out")
        return [getattr(self, method_name)(*args, **kwargs)] * len(slots)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """It reports episodes as `Monitor` does, so that evaluations count those and not the blank ones."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
