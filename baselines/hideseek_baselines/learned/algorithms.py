"""SB3's three PPOs, changed so that blank steps teach nothing, and a teacher or an anchor joins the loss."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from .classroom import Classroom
from .features import policy_arguments
from .sb3_model import parts_of
from .settings import Settings

_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "maskable": MaskablePPO, "recurrent": RecurrentPPO}
_RECENT_EPISODES = 1000


def new_model(env: Classroom, settings: Settings, seed: int) -> Any:
    recurrent = settings.algorithm == "recurrent"
    model = _ALGORITHMS[settings.algorithm](
        "MlpLstmPolicy" if recurrent else "MlpPolicy",
        env,
        n_steps=settings.rollout,
        batch_size=env.num_envs * settings.rollout,  # The buffer is cut by `minibatch` instead.
        n_epochs=settings.epochs,
        gamma=settings.discount,
        gae_lambda=settings.gae_lambda,
        ent_coef=1.0,  # The "entropy" is then the whole bonus.
        policy_kwargs=policy_arguments(env, settings, seed),
        stats_window_size=_RECENT_EPISODES,
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    _leave_out_blanks(model, env.advice.start, settings.minibatch, recurrent)
    _extend_loss(model.policy, env, settings)
    return model


def _leave_out_blanks(model: Any, entries: int, minibatch: int, recurrent: bool) -> None:
    """An agent that observes only zeros, as a caught hider does, chose nothing."""
    buffer, get, train = model.rollout_buffer, model.rollout_buffer.get, model.train

    def real_steps() -> np.ndarray:
        return np.flatnonzero(buffer.observations[..., :entries].any(axis=-1))

    def single_steps(_: int) -> Iterator[Any]:
        if not buffer.generator_ready:
            next(get(1))  # Flattens the buffer.
        real = np.random.permutation(real_steps())
        return map(buffer._get_samples, np.array_split(real, max(len(real) // minibatch, 1)))

    def sequences(_: int) -> Iterator[Any]:
        for samples in get(minibatch):
            mask = samples.mask * samples.observations[:, :entries].any(dim=1)
            if mask.sum() > 1:
                yield samples._replace(mask=mask)

    def train_unless_blank() -> None:
        """With more real steps than minibatches, one has two, and so its advantages have a spread."""
        if len(real_steps()) > math.ceil(buffer.rewards.size / minibatch):
            train()

    buffer.get, model.train = sequences if recurrent else single_steps, train_unless_blank


def _extend_loss(policy: Any, env: Classroom, settings: Settings) -> None:
    """SB3 adds the entropy that the policy reports to its objective, so the other terms go in with it."""
    evaluate = policy.evaluate_actions

    def evaluate_actions(observations: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[torch.Tensor, ...]:
        values, log_odds, entropy = evaluate(observations, *args, **kwargs)
        parts = parts_of(policy.action_dist)
        if env.imitating:
            advice = observations[:, env.advice].long()
            likelihoods = [part.logits.gather(1, advice[:, [i]])[:, 0] for i, part in enumerate(parts)]
            return values, log_odds.detach(), torch.stack(likelihoods).sum(dim=0)
        bonus = settings.entropy * entropy
        if settings.anchor is not None:
            moves = parts[0]
            divergence = (moves.probs * (moves.logits - observations[:, env.log_odds])).sum(dim=1)
            bonus = bonus - settings.anchor_weight * divergence
        return values, log_odds, bonus

    policy.evaluate_actions = evaluate_actions
