"""The share of PPO's wall time that the env, its adapter and the opponent take."""

import time
from collections.abc import Callable
from typing import Any

import torch
from common import Report
from stable_baselines3 import PPO

import hideseek_env as hs
from hideseek_baselines.learned.ppo import Learner
from hideseek_baselines.learned.settings import Settings

ROUNDS = 9
# The learning role and its opponent. `ppo-hider` is a frozen network.
PAIRINGS = (("seeker", "random"), ("hider", "heatmap"), ("seeker", "coldest"), ("seeker", "ppo-hider"))


def percentages(env: Any, learn: Callable[[], object]) -> list[float]:
    """Of each round's time, in the calls that PPO makes of the env."""
    inside = 0.0

    def timed(call: Callable[..., Any]) -> Callable[..., Any]:
        def timed_call(*args: Any, **kwargs: Any) -> Any:
            nonlocal inside
            began = time.perf_counter()
            result = call(*args, **kwargs)
            inside += time.perf_counter() - began
            return result

        return timed_call

    env.step, env.env_method = timed(env.step), timed(env.env_method)
    learn()  # Compiles.
    shares = []
    for _ in range(ROUNDS):
        inside, began = 0.0, time.perf_counter()
        learn()
        shares.append(100 * inside / (time.perf_counter() - began))
    return shares


def ours(scenario: str, role: str, opponent: str) -> list[float]:
    """`hideseek train` as it comes, without its tests and checkpoints."""
    learner = Learner(hs.load_scenario(scenario), role, Settings(), 0)
    learner.face(opponent, 0)
    return percentages(learner.env, lambda: [learner.update(0) for _ in range(6)])


def plain(scenario: str, role: str, opponent: str) -> list[float]:
    """SB3's own PPO, with its network and its ten epochs, over `sb3_env`."""
    env = hs.sb3_env(scenario, role, opponent)
    model = PPO("MlpPolicy", env, n_steps=32, batch_size=1024, seed=0, device="cpu")
    return percentages(env, lambda: model.learn(1, reset_num_timesteps=False))


if __name__ == "__main__":
    torch.set_num_threads(1)
    report = Report()
    for name, measure in (("`hideseek train`", ours), ("SB3's PPO", plain)):
        for scenario in ("level3", "rooms"):
            for role, opponent in PAIRINGS:
                shares, most = measure(scenario, role, opponent), 10 if opponent == "random" else None
                report.row(f"{name}, `{scenario}`, against `{opponent}`: the env's %", shares, most=most)
    report.close()
