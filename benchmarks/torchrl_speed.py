"""Rollouts of random actions on `rooms` through TorchRL: the batched env, and its PettingZoo wrapper.

Prints JSON, with medians of five runs. It runs in the environment that `make torchrl-speed` sets up.
"""

import json
import statistics
import time
import warnings
from importlib.metadata import version

import torch
from torchrl.envs import EnvBase, PettingZooWrapper

import hideseek_env as hs

RUNS, STEPS = 5, 200


def speed(env: EnvBase, steps_per_tick: int = 1) -> dict[str, int]:
    """A step is one game's. A tick is the same amount of play in both envs."""
    env.set_seed(0)
    env.rollout(STEPS, break_when_any_done=False)  # Loads compiled code.
    rates = []
    for _ in range(RUNS):
        began = time.perf_counter()
        steps = env.rollout(STEPS, break_when_any_done=False).numel()
        rates.append(steps / (time.perf_counter() - began))
    rate = statistics.median(rates)
    return {"steps_per_second": round(rate), "ticks_per_second": round(rate / steps_per_tick)}


def main() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "PettingZoo in TorchRL is tested using")
    parallel = hs.parallel_env("rooms", keep_caught=True, array_masks=True)
    steps_per_tick = 2 if parallel.scenario.rules.turns == "alternating" else 1
    results = {
        "PettingZooWrapper": speed(PettingZooWrapper(parallel), steps_per_tick),
        "PettingZooWrapper, with the state": speed(
            PettingZooWrapper(parallel, return_state=True), steps_per_tick
        ),
    }
    for num_envs in (1, 64, 256, 1024):
        env = hs.torchrl_env("rooms", role="seeker", opponent="random", num_envs=num_envs)
        results[f"torchrl_env, num_envs={num_envs}"] = speed(env)
    print(
        json.dumps({**results, "versions": {name: version(name) for name in ("torchrl", "torch")}}, indent=2)
    )


if __name__ == "__main__":
    main()
