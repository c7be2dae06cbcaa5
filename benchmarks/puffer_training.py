"""PufferLib's own trainer on `rooms`, seekers against `coldest`, on one core. Prints JSON.

It runs in the environment that `make puffer-training` sets up.
"""

import argparse
import json
import math
import os
import tempfile
import time
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from pufferlib.pufferl import PuffeRL
from pufferlib.pytorch import layer_init
from torch import nn

import hideseek_env as hs

GAME: dict[str, Any] = {"scenario": "rooms", "role": "seeker", "opponent": "coldest"}
HIDDEN = 128
# `pufferlib-core` ships no settings. These are PufferLib 3.0's defaults, with a horizon, minibatch, discount,
# lambda and entropy bonus that suit this game. Its default optimiser, Muon, needs a further package.
SETTINGS: dict[str, Any] = {
    "env": "hideseek",
    "seed": 0,
    "device": "cpu",
    "cpu_offload": False,
    "precision": "float32",
    "torch_deterministic": True,
    "compile": False,
    "use_rnn": False,
    "total_timesteps": 10**12,
    "checkpoint_interval": 10**12,
    "batch_size": "auto",
    "bptt_horizon": 16,
    "minibatch_size": 512,
    "max_minibatch_size": 32768,
    "update_epochs": 1,
    "optimizer": "adam",
    "learning_rate": 3e-3,
    "anneal_lr": False,  # Its schedule counts steps, so `train` below applies the same cosine over time.
    "adam_beta1": 0.95,
    "adam_beta2": 0.999,
    "adam_eps": 1e-8,
    "max_grad_norm": 1.5,
    "gamma": 0.96,
    "gae_lambda": 0.75,
    "clip_coef": 0.2,
    "vf_coef": 2.0,
    "vf_clip_coef": 0.2,
    "ent_coef": 0.01,
    "vtrace_rho_clip": 1.0,
    "vtrace_c_clip": 1.0,
    "prio_alpha": 0.8,
    "prio_beta0": 0.2,
}


class QuietTrainer(PuffeRL):
    """PufferLib's trainer without the dashboard that it draws on stdout."""

    def print_dashboard(self, *args: Any, **kwargs: Any) -> None:
        pass


class Policy(nn.Module):
    """Two layers of 128, which the actor and the critic share, over standardised observations."""

    def __init__(self, env: Any) -> None:
        super().__init__()
        self.mean, self.scale = observation_statistics(env)
        self.first = layer_init(nn.Linear(len(self.mean), HIDDEN), std=0.5)
        self.second = layer_init(nn.Linear(HIDDEN, HIDDEN), std=0.5)
        self.actor = layer_init(nn.Linear(HIDDEN, int(env.single_action_space.n)), std=0.01)
        self.critic = layer_init(nn.Linear(HIDDEN, 1), std=0.01)

    def forward(self, observations: torch.Tensor, state: object = None) -> tuple[torch.Tensor, torch.Tensor]:
        # Standardising the first layer's weights is cheaper than standardising a batch.
        weight = self.first.weight * self.scale
        hidden = nn.functional.linear(observations.float(), weight, self.first.bias - weight @ self.mean)
        hidden = self.second(hidden.relu_()).relu_()
        return self.actor(hidden), self.critic(hidden)

    forward_eval = forward


def observation_statistics(env: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Each entry's mean in random play, and 1 over its standard deviation, which has a floor."""
    rng, choices = np.random.default_rng(0), env.single_action_space.n
    env.reset(seed=0)
    samples = np.concatenate(
        [env.step(rng.integers(choices, size=env.num_agents))[0][:256].copy() for _ in range(200)]
    )
    spread = np.maximum(samples.std(0), env.single_observation_space.high / 10)
    return torch.tensor(samples.mean(0)).float(), torch.tensor(1 / spread).float()


def train(trainer: PuffeRL, seconds: float) -> tuple[int, float]:
    """The agent-steps made and the seconds taken, not counting a first update that loads compiled code."""
    trainer.evaluate()
    trainer.train()
    first_step, began = trainer.global_step, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        share = (1 + math.cos(math.pi * elapsed / seconds)) / 2
        trainer.optimizer.param_groups[0]["lr"] = share * trainer.config["learning_rate"]
        trainer.evaluate()
        trainer.train()
    return trainer.global_step - first_step, elapsed


@torch.no_grad()
def test_score(policy: Policy, episodes: int) -> float:
    """The mean score on the test maps, with actions sampled as in training. Each env plays one episode."""
    env = hs.TeamEnv(**GAME, num_envs=episodes, pool="test")
    obs, scores = env.reset(seed=1), np.full(episodes, np.nan)
    while np.isnan(scores).any():
        logits, _ = policy(torch.from_numpy(obs))
        obs, _, terminated, truncated = env.step(
            torch.distributions.Categorical(logits=logits).sample().numpy()
        )
        first_end = (terminated | truncated) & np.isnan(scores)
        scores[first_end] = env.outcomes["score"][first_end]
    return float(scores.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="how long to train")
    parser.add_argument("--num-envs", type=int, default=256, help="games, each with two seekers")
    parser.add_argument("--minibatch", type=int, default=SETTINGS["minibatch_size"])
    parser.add_argument("--learning-rate", type=float, default=SETTINGS["learning_rate"])
    parser.add_argument("--episodes", type=int, default=2000, help="of the test after training")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    # The trainer clips rewards to between -1 and 1, so a catch is scaled to 1.
    scale = 1 / hs.load_scenario(GAME["scenario"]).rules.catch_reward
    env = hs.puffer_env(**GAME, num_envs=args.num_envs, obs_dtype="uint8", reward_scale=scale, pool_size=2048)
    policy = Policy(env)
    with tempfile.TemporaryDirectory() as folder:
        chosen = {"seed": args.seed, "minibatch_size": args.minibatch, "learning_rate": args.learning_rate}
        trainer = QuietTrainer(SETTINGS | chosen | {"data_dir": folder}, env, policy)
        try:
            steps, seconds = train(trainer, args.seconds)
        finally:
            trainer.close()
    result = {
        "agent_steps_per_second": round(steps / seconds),
        "agent_steps": steps,
        "seconds": round(seconds, 2),
        "test_score": round(test_score(policy, args.episodes), 2),
        "options": vars(args),
        "versions": {name: version(name) for name in ("pufferlib-core", "torch")},
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
