"""Rollouts of random actions on `rooms` through TorchRL: the batched env, and its PettingZoo wrapper.

Prints game steps a second as JSON, each the median of nine rollouts. It runs in the environment that
`make torchrl-speed` sets up.
"""

import json
import statistics
import time
import warnings
from importlib.metadata import version

import torch
from torchrl.envs import EnvBase, PettingZooWrapper

import hideseek_env as hs

RUNS, STEPS = 9, 64


def speed(env: EnvBase) -> int:
    """Both teams of `rooms` move at once, so a step is one tick of one game in either env."""
    env.set_seed(0)
    env.rollout(STEPS, break_when_any_done=False)  # Loads compiled code.
    rates = []
    for _ in range(RUNS):
        began = time.perf_counter()
        steps = env.rollout(STEPS, break_when_any_done=False).numel()
        rates.append(steps / (time.perf_counter() - began))
    return round(statistics.median(rates))


def main() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "PettingZoo in TorchRL is tested using")
    parallel = hs.parallel_env("rooms", keep_caught=True, array_masks=True)
    results = {"PettingZooWrapper": speed(PettingZooWrapper(parallel))}
    for num_envs in (1, 64, 256, 1024):
        env = hs.torchrl_env("rooms", role="seeker", opponent="random", num_envs=num_envs)
        results[f"torchrl_env, num_envs={num_envs}"] = speed(env)
    print(
        json.dumps({**results, "versions": {name: version(name) for name in ("torchrl", "torch")}}, indent=2)
    )


if __name__ == "__main__":
    main()
