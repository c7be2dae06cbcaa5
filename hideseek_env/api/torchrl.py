"""TorchRL: one team learns in a batch of games, as one agent group."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, MultiCategorical, Unbounded
from torchrl.envs import EnvBase

from hideseek_env.api.adapter_base import Converter, observation_converter
from hideseek_env.api.team import TEAM_OUTCOME, TeamEnv
from hideseek_env.errors import unknown, whole_number
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike

MAX_JOINT_ACTIONS = 10_000
_DTYPES = ("float32", "uint8")
_OUTCOMES = TEAM_OUTCOME.names or ()


class HideSeekTorchRLEnv(EnvBase):
    """An `EnvBase` with `batch_size=[num_envs]` over a `TeamEnv`, which is kept as `team_env`.

    `TeamEnv` resets a game in the step that ends it, whereas TorchRL expects the final observation from
    that step and then asks for a reset. So `step` returns the final observation and state, and the
    `reset` that follows returns the start of the episode that `TeamEnv` has already begun.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        num_envs: int = 1024,
        obs_dtype: str = "float32",
        joint_actions: bool = False,
        device: str | torch.device = "cpu",
        **options: Any,
    ) -> None:
        if obs_dtype not in _DTYPES:
            raise unknown("obs_dtype", obs_dtype, _DTYPES)
        try:
            device = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError, TypeError) as error:
            raise ValueError(f"torch cannot use the device {device!r}: {error}") from None
        env = TeamEnv(scenario, role=role, opponent=opponent, num_envs=num_envs, copy=False, **options)
        super().__init__(device=device, batch_size=torch.Size([env.num_envs]))
        self.team_env, self.group, self.group_map = env, role, {role: list(env.agents)}
        self._part_sizes = [part.size for part in env.layout.parts]
        self._joint_actions = joint_actions and len(self._part_sizes) > 1
        if self._joint_actions and math.prod(self._part_sizes) > MAX_JOINT_ACTIONS:
            raise ValueError(
                f"this game has {math.prod(self._part_sizes):,} joint actions, "
                f"and at most {MAX_JOINT_ACTIONS:,} are supported"
            )
        self._convert_obs = observation_converter(env._world, env._team, obs_dtype)
        self._convert_state = Converter(env.compact_state_space.high, obs_dtype)
        self._obs = np.zeros(env._observations.shape, env._observations.dtype)
        self._seed: int | None = None
        self._awaits_seed = np.zeros(env.num_envs, bool)  # It has not been reset since `set_seed`.
        self._awaits_reset = np.zeros(env.num_envs, bool)  # It has been done since its last `reset`.
        self._auto_reset = np.zeros(env.num_envs, bool)  # `TeamEnv` reset it in the last step.
        self._make_specs()

    def _make_specs(self) -> None:
        games, team = (self.team_env.num_envs,), (self.team_env.num_envs, self.team_env.team_size)

        def flags(*shape: int) -> Categorical:
            return Categorical(2, shape, dtype=torch.bool)

        def box(space: spaces.Box, leading: tuple[int, ...]) -> Bounded | Unbounded:
            low, high = (
                torch.tensor(each).expand(*leading, *space.shape) for each in (space.low, space.high)
            )
            if not space.is_bounded():
                return Unbounded(high.shape, dtype=high.dtype)
            return Bounded(low, high, high.shape, dtype=high.dtype)

        def of_group(**specs: Any) -> Composite:
            return Composite({self.group: Composite(specs, shape=team)}, shape=games)

        if self._joint_actions or len(self._part_sizes) == 1:
            choices = math.prod(self._part_sizes)
            action = Categorical(choices, team)
        else:
            choices = sum(self._part_sizes)
            action = MultiCategorical(self._part_sizes, (*team, len(self._part_sizes)))
        # The members' flags are not in the done spec, because TorchRL's collectors would then begin a new
        # trajectory in every step that a game plays with a caught hider.
        observations = of_group(
            observation=box(self._convert_obs.space(), team),
            action_mask=flags(*team, choices),
            alive=flags(*team, 1),
            done=flags(*team, 1),
            terminated=flags(*team, 1),
        )
        observations["state"] = box(self._convert_state.space(), games)
        outcome = {name: Unbounded((*games, 1), dtype=torch.float32) for name in _OUTCOMES}
        observations["outcome"] = Composite(outcome, shape=games)
        self.full_observation_spec = observations
        self.full_action_spec = of_group(action=action)
        self.full_reward_spec = of_group(reward=Unbounded((*team, 1), dtype=torch.float32))
        self.full_done_spec = Composite(
            {name: flags(*games, 1) for name in ("done", "terminated", "truncated")}, shape=games
        )

    def _set_seed(self, seed: int | None) -> None:
        """Each game takes the seed at its next reset, and derives a stream of its own from it."""
        self._seed = None if seed is None else whole_number(seed, "seed", 0, 2**64 - 1)
        self._awaits_seed[:] = seed is not None

    def _reset(self, tensordict: TensorDictBase | None = None) -> TensorDictBase:
        env, chosen = self.team_env, self._chosen(tensordict, "_reset")
        seeded = chosen & self._awaits_seed
        for seed, mask in ((self._seed, seeded), (None, chosen & ~seeded & ~self._auto_reset)):
            if mask.any():
                env.reset(seed=seed, mask=None if mask.all() else mask, out=self._obs)
        for flags in (self._awaits_seed, self._awaits_reset, self._auto_reset):
            flags[chosen] = False
        never = np.zeros(env.num_envs, bool)
        return self._to_tensordict(
            self._convert_obs(self._obs),
            self._convert_state(env.compact_state()),
            env.alive,
            terminated=never,
            truncated=never,
            outcomes=np.zeros(env.num_envs, TEAM_OUTCOME),
        )

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        env, stepping = self.team_env, self._chosen(tensordict, "_step")
        # A rollout with `break_when_all_done` leaves out the games that are done, and discards their results.
        if not (stepping | self._awaits_reset).all():
            raise ValueError("all games step together: '_step' may leave out only games that are done")
        _, rewards, terminated, truncated = env.step(
            self._actions(tensordict), out=(self._obs, None, None, None)
        )
        obs, state = self._convert_obs(self._obs), self._convert_state(env.compact_state())
        alive, ended = env.alive, terminated | truncated
        if ended.any():
            obs[ended] = self._convert_obs(env.final_obs[ended])
            state[ended] = self._convert_state(env.final_compact_state()[ended])
            alive[ended] = env.final_alive[ended]
        self._auto_reset = ended
        self._awaits_reset |= ended
        return self._to_tensordict(obs, state, alive, terminated, truncated, env.outcomes, rewards)

    def _chosen(self, tensordict: TensorDictBase | None, key: str) -> np.ndarray:
        """bool[envs]: the games that a partial reset or step applies to."""
        mask = None if tensordict is None else tensordict.get(key, None)
        if mask is None:
            return np.ones(self.team_env.num_envs, bool)
        if mask.dtype != torch.bool or mask.numel() != self.team_env.num_envs:
            raise ValueError(f"{key!r} must hold one boolean for each game")
        return mask.reshape(-1).numpy(force=True)

    def _actions(self, tensordict: TensorDictBase) -> np.ndarray:
        given = tensordict.get((self.group, "action"), None)
        if given is None:
            raise ValueError(f"the tensordict has no entry {(self.group, 'action')}")
        actions = given.numpy(force=True)
        if not self._joint_actions:
            return actions
        count = math.prod(self._part_sizes)
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= count:
            raise ValueError(f"joint actions must be whole numbers from 0 to {count - 1}")
        return np.stack(np.unravel_index(actions, self._part_sizes), axis=-1)

    def _action_masks(self) -> np.ndarray:
        masks = self.team_env.action_masks.astype(bool)
        if not self._joint_actions:
            return masks
        joint, *parts = np.split(masks, np.cumsum(self._part_sizes[:-1]), axis=-1)
        for part in parts:
            joint = (joint[..., :, None] & part[..., None, :]).reshape(*masks.shape[:-1], -1)
        return joint

    def _to_tensordict(
        self,
        obs: np.ndarray,
        state: np.ndarray,
        alive: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
        outcomes: np.ndarray,
        rewards: np.ndarray | None = None,
    ) -> TensorDictBase:
        """The result shares memory with `obs`, `state` and `alive`, and with no buffer of the engine."""
        alive, terminated, truncated = alive[..., None], terminated[:, None].copy(), truncated[:, None].copy()
        done, masks = terminated | truncated, self._action_masks()
        # `TeamEnv` keeps no mask of a final observation. Losses that read the next mask need a legal choice.
        masks[done[:, 0]] = True
        members = {
            "observation": obs,
            "action_mask": masks,
            "alive": alive,
            "done": done[:, None] | ~alive,
            "terminated": terminated[:, None] | ~alive,
        }
        if rewards is not None:
            members["reward"] = rewards[..., None].copy()
        outcome = {name: outcomes[name][:, None].astype(np.float32) for name in _OUTCOMES}
        games = {"state": state, "done": done, "terminated": terminated, "truncated": truncated}
        result = self._tensors(games, self.batch_size)
        result[self.group] = self._tensors(members, alive.shape[:2])
        result["outcome"] = self._tensors(outcome, self.batch_size)
        return result

    def _tensors(self, arrays: dict[str, np.ndarray], shape: tuple[int, ...]) -> TensorDict:
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return TensorDict(tensors, shape, device=self.device)

    def set_opponent(self, opponent: Opponents | None) -> None:
        self.team_env.set_opponent(opponent)

    def set_rules(self, *args: Any, **rules: Any) -> None:
        self.team_env.set_rules(*args, **rules)

    def set_maps(self, *args: Any, **options: Any) -> None:
        self.team_env.set_maps(*args, **options)

    def replace_maps(self, *args: Any, **options: Any) -> None:
        self.team_env.replace_maps(*args, **options)

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.team_env.close()
        super().close(raise_if_closed=raise_if_closed)
