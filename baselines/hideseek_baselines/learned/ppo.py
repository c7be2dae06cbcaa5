"""Stable-Baselines3's PPO for one team, with shared weights, against a fixed opponent."""

import time
from collections.abc import Generator, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from hideseek_env.api.sb3 import HideSeekVecEnv
from hideseek_env.batch import BatchEnv
from hideseek_env.layout import layout_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import team_of

from ..scripted.simple import Random
from .checkpoint import Checkpoint, Metadata, describe
from .settings import Settings

_RECENT_EPISODES = 1000
_SAMPLE_ENVS, _SAMPLE_STEPS = 32, 200
_LEAST_SPREAD = 0.1  # Of an entry's range: what random play seldom changes must not come in magnified.


class Progress(NamedTuple):
    checkpoint: Checkpoint
    seconds: float
    spent: float  # The share of the budget.
    mean_return: float | None  # Of the latest episodes. A seeker's return is the score.


def train(scenario: Scenario, opponent: str, settings: Settings) -> Iterator[Progress]:
    """Yields after each update, until the budget is spent."""
    if not settings.steps and not settings.minutes:
        raise ValueError("training needs a budget of steps or minutes")
    torch.set_num_threads(settings.torch_threads)
    seed = int(np.random.SeedSequence(settings.seed).generate_state(1)[0])  # SB3 takes 32 bits.
    team_size = scenario.teams[team_of(settings.role)]
    games = max(settings.slots // team_size, 1)
    _check_memory(layout_of(scenario).high.size, games * team_size, settings)
    env = HideSeekVecEnv(scenario, settings.role, opponent, games, obs_dtype="uint8")
    rules, spent = scenario.rules, 0.0
    largest_reward = max(abs(rules.catch_reward), abs(rules.tick_reward), abs(rules.timeout_reward))
    model = _SkippingPPO(
        "MlpPolicy",
        _ScaledRewards(env, largest_reward or 1.0),
        learning_rate=lambda _: settings.learning_rate * (1 - spent),
        n_steps=settings.rollout,
        batch_size=games * team_size * settings.rollout,  # The buffer cuts its own minibatches.
        n_epochs=settings.epochs,
        gamma=settings.discount,
        gae_lambda=settings.gae_lambda,
        ent_coef=settings.entropy,
        rollout_buffer_class=BufferWithoutBlanks,
        rollout_buffer_kwargs={"minibatch": settings.minibatch},
        policy_kwargs={
            "net_arch": list(settings.hidden),
            "activation_fn": torch.nn.ReLU,
            "features_extractor_class": _Standardiser,
            "features_extractor_kwargs": _statistics(scenario, settings.role, seed),
        },
        stats_window_size=_RECENT_EPISODES,
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    metadata = Metadata.model_validate(
        {
            "role": settings.role,
            "layout": describe(env.layout),
            "scenario": scenario.name,
            "rules": rules.model_dump(),
            "opponent": opponent,
            "settings": asdict(settings),
            "seed": settings.seed,
            "steps": 0,
        }
    )
    env.reset()
    env.step(np.zeros((env.num_envs, *(env.action_space.shape or ())), int))  # Compiles the opponent.
    env.seed(seed)
    began = time.monotonic()
    try:
        while spent < 1:
            model.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
            seconds = time.monotonic() - began
            spent = settings.spent(model.num_timesteps, seconds)
            returns = [episode["r"] for episode in model.ep_info_buffer or ()]
            checkpoint = Checkpoint(
                metadata.model_copy(update={"steps": model.num_timesteps}), _layers(model)
            )
            yield Progress(checkpoint, seconds, spent, float(np.mean(returns)) if returns else None)
    finally:
        env.close()


def _check_memory(entries: int, slots: int, settings: Settings) -> None:
    """Counts what grows with the observation: a rollout, a minibatch, and two first layers under Adam."""
    needed = entries * (2 * slots * settings.rollout + 12 * settings.minibatch + 32 * settings.hidden[0])
    if needed > (memory := psutil.virtual_memory().total):
        raise ValueError(
            f"training on observations of {entries:,} entries needs {needed / 2**30:,.1f} GiB, "
            f"and this machine has {memory / 2**30:,.1f} GiB: observe a smaller window or map"
        )


def _statistics(scenario: Scenario, role: str, seed: int) -> dict[str, np.ndarray]:
    """Each entry's mean and spread under random play. Heat and offsets use little of their range."""
    batch = BatchEnv(scenario, _SAMPLE_ENVS, copy=False)
    batch.reset(seed=seed)
    players = [(Random(), batch.view(each)) for each in ("seeker", "hider")]
    for player, view in players:
        player.start(view, seed)
    count, total, squares = 0, *np.zeros((2, batch.layout.high.size))
    for _ in range(_SAMPLE_STEPS):
        seen = batch.view(role).observations.reshape(-1, batch.layout.high.size).astype(np.float32)
        count, total, squares = (
            count + seen.any(axis=1).sum(),
            total + seen.sum(0),
            squares + (seen**2).sum(0),
        )
        batch.step(np.concatenate([player.act(view) for player, view in players], axis=1))
    mean = total / max(count, 1)
    spread = np.sqrt(np.maximum(squares / max(count, 1) - mean**2, 0))
    return {"mean": mean, "spread": np.maximum(spread, _LEAST_SPREAD * batch.layout.high.ravel())}


class _Standardiser(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Box, mean: np.ndarray, spread: np.ndarray) -> None:
        super().__init__(space, len(mean))
        self.mean, self.spread = torch.tensor(mean).float(), torch.tensor(spread).float()

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations.flatten(1) - self.mean).div_(self.spread)


def _layers(model: PPO) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    """Copies of the policy's layers, with the standardising folded into the first."""
    policy: Any = model.policy
    linear = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    (weight, bias), *rest = [(layer.weight.detach().T, layer.bias.detach()) for layer in linear]
    weight = weight / policy.features_extractor.spread[:, None]
    first = weight, bias - policy.features_extractor.mean @ weight
    return tuple((weight.numpy().copy(), bias.numpy().copy()) for weight, bias in (first, *rest))


class _ScaledRewards(VecEnvWrapper):
    def __init__(self, env: VecEnv, divisor: float) -> None:
        super().__init__(env)
        self._divisor = divisor

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards / self._divisor, dones, infos


class BufferWithoutBlanks(RolloutBuffer):
    """Leaves out the steps of agents that observe only zeros, as a caught hider does: they chose nothing."""

    def __init__(self, *args: Any, minibatch: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._minibatch = minibatch

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        if not self.generator_ready:
            for name in ("observations", "actions", "values", "log_probs", "advantages", "returns"):
                setattr(self, name, self.swap_and_flatten(getattr(self, name)))
            self.generator_ready = True
        real = np.flatnonzero(self.observations.reshape(len(self.observations), -1).any(axis=1))
        for chosen in np.array_split(np.random.permutation(real), max(len(real) // self._minibatch, 1)):
            yield self._get_samples(chosen)


class _SkippingPPO(PPO):
    def train(self) -> None:
        """A rollout of blanks alone has nothing to teach."""
        if self.rollout_buffer.observations.any():
            super().train()
