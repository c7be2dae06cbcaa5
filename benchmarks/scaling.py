"""How time and memory grow with the map, the teams and the batch: `python benchmarks/scaling.py`."""

from typing import Any

import numpy as np
from common import Copy, Report, in_new_process

import hideseek_env as hs
from hideseek_env.throughput import Batch, measure

ROUNDS = 15
BEYOND_THE_CACHE = 1.5  # More envs or agents may cost so many times the linear figure.

# Prints the seconds until an env is ready, and the most bytes that it held, once the engine is loaded.
FOOTPRINT = """
import json, time, tracemalloc, numpy as np, hideseek_env as hs
hs.BatchEnv("level1", 1).reset(seed=0)
if {traced}: tracemalloc.start()
began = time.perf_counter()
batch = hs.BatchEnv("rooms", copy=False, **{options})
batch.reset(seed=0)
batch.step(np.zeros(batch.alive.shape, int))
print(json.dumps([time.perf_counter() - began, tracemalloc.get_traced_memory()[1]]))
"""

USUAL = {"num_envs": 256, "pool_size": 16, "seekers": 2, "hiders": 2}
TENFOLD: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "cells": ({}, {"rows": 101, "cols": 101}),
    "envs": ({}, {"num_envs": 2560}),
    "agents": ({}, {"seekers": 10, "hiders": 30}),
    "agents, without flares": ({"flares": False}, {"seekers": 10, "hiders": 30}),
}


def _footprint(options: dict[str, Any], traced: bool) -> list[float]:
    return in_new_process(FOOTPRINT.format(options=options, traced=traced))


def _batch(options: dict[str, Any]) -> Batch:
    rules = {name: value for name, value in options.items() if name != "num_envs"}
    return Batch(hs.load_scenario("rooms", **rules), options["num_envs"])


def _slowdown(small: dict[str, Any], large: dict[str, Any]) -> np.ndarray:
    """The time of the large batch's step over the small one's."""
    few, many = measure([_batch(small), _batch(large)], ROUNDS)
    return (few.env_steps / small["num_envs"]) / (many.env_steps / large["num_envs"])


def _perceived(options: dict[str, Any]) -> float:
    """What a step must deliver: each agent's surroundings, each agent that it sees, and each new flare."""
    batch = _batch(options)
    env, total = batch.env, 0.0
    rules, seekers = env.scenario.rules, env.scenario.teams[0]
    batch.start(0)
    for actions in batch.actions:
        planes, alive = env.layout.split(env.step(actions)[0]), env.alive
        flares = alive[:, seekers:].sum(axis=1) * rules.flares / rules.flare_interval
        total += alive.sum(axis=1) @ (1 + flares) + planes["opponents"].sum() + planes["mates"].sum()
    return total


def main() -> None:
    report = Report()
    small, large = {"num_envs": 256}, {"num_envs": 256, "rows": 512, "cols": 512}
    report.row(
        "512 by 512: one env ready, s",
        [_footprint(large | {"num_envs": 1}, False)[0] for _ in range(3)],
        most=2,
    )
    report.row("512 by 512: steps/s over 32 by 32, 256 envs", 1 / _slowdown(small, large), least=0.5)
    for name, (both, change) in TENFOLD.items():
        small, large = USUAL | both, USUAL | both | change
        job = _perceived(large) / _perceived(small) if name.startswith("agents") else 10
        most = job if name == "cells" else BEYOND_THE_CACHE * job
        report.row(f"Ten times the {name}: time of a step", _slowdown(small, large), most=most)
        report.row(
            f"Ten times the {name}: memory",
            [_footprint(large, True)[1] / _footprint(small, True)[1]],
            most=10,
        )
    few, many = measure([Copy(_batch(USUAL | change)) for change in TENFOLD["envs"]], ROUNDS)
    report.row("Ten times the observations: time of `np.copyto`", 10 * few.env_steps / many.env_steps)
    report.close()


if __name__ == "__main__":
    main()
