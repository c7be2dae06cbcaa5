"""The speed table: `python benchmarks/speed.py`, on an idle machine. Each ratio is taken within a round."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
from common import Copy, Report, in_new_process, minigrid

import hideseek_env as hs
from hideseek_env.api.match import Match
from hideseek_env.scenarios import Scenario
from hideseek_env.throughput import Batch, Gymnasium, GymnasiumVector, Parallel, Workload, measure
from hideseek_env.world.world import World

ENVS, ROUNDS = 256, 21
FIRST_STEP = """
import time
began = time.perf_counter()
import hideseek_env as hs
batch = hs.BatchEnv("rooms", 256)
batch.reset(seed=0)
batch.step([[0] * 4] * 256)
print(time.perf_counter() - began)
"""


class Scripted(Workload):
    """Whole ticks of two scripted teams."""

    def __init__(self, scenario: Scenario, seeker: str, hider: str) -> None:
        self.envs, self.actions = ENVS, range(200)
        self._match = Match(World(scenario, ENVS, 1), 0, 0, hider, seeker)

    def start(self, seed: int) -> None:
        self._match.reset(seed)

    def play(self, count: bool) -> int:
        match, nobody = self._match, np.zeros((ENVS, 0), np.int64)
        for _ in self.actions:
            match.step(nobody)
            if (over := match.world.arrays.games["over"].copy()).any():
                match.restart(over)
        return 0


class TwoProcesses(Workload):
    """Half a batch in each of two processes that share nothing: what this machine's second core is worth."""

    def __init__(self, envs: int) -> None:
        self._half = Batch(hs.load_scenario("rooms"), envs // 2)
        self.envs, self.actions = envs, self._half.actions
        self._pipe, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=_play_on_request, args=(theirs, envs // 2), daemon=True).start()

    def start(self, seed: int) -> None:
        self._half.start(seed)

    def play(self, count: bool) -> int:
        self._pipe.send(None)
        self._half.play(count=False)
        return self._pipe.recv()


def _play_on_request(pipe: Any, envs: int) -> None:
    half = Batch(hs.load_scenario("rooms"), envs)
    half.start(0)
    while pipe.recv() is None:
        pipe.send(half.play(count=False))


def _observed_bytes(batch: Batch) -> float:
    """What a step writes for the agents in one game, on average."""
    batch.start(0)
    alive = []
    for actions in batch.actions:
        batch.env.step(actions)
        alive.append(batch.env.alive.sum(axis=1).mean())
    return float(np.mean(alive)) * batch.env.layout.high.size


def _threads_when_busy(one: Batch, two: Workload) -> np.ndarray:
    """Two threads over one, while another process spins on each core."""
    spin = "import time\nend = time.time() + 120\nwhile time.time() < end: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(os.cpu_count() or 1)]
    try:
        alone, together = measure([one, two], ROUNDS)
    finally:
        for other in others:
            other.kill()
            other.wait()
    return together.agent_steps / alone.agent_steps


def main() -> None:
    rooms = hs.load_scenario("rooms")
    one, others = (
        Batch(rooms, ENVS),
        {name: Batch(hs.load_scenario(name), ENVS) for name in ("level4", "house")},
    )
    workloads = {
        "minigrid": minigrid(),
        "one": one,
        "two": Batch(rooms, ENVS, threads=2),
        "copy": Copy(one),
        "gymnasium": Gymnasium.among_random(rooms),
        "parallel": Parallel(rooms),
        "vector": GymnasiumVector(rooms, 1024),
        "one of 1024": Batch(rooms, 1024),
        "two of 1024": Batch(rooms, 1024, threads=2),
        "processes": TwoProcesses(1024),
        "scripted": Scripted(rooms, "heatmap", "coldest"),
        **others,
    }
    rates = dict(zip(workloads, measure(list(workloads.values()), ROUNDS), strict=True))
    yardstick, batch = rates["minigrid"].env_steps, rates["one"].agent_steps

    report = Report()
    report.row("Minigrid FourRooms, steps/s", yardstick)
    report.row("`BatchEnv(copy=False)`, 256 envs, agent-steps/s", batch)
    report.row("The same, over Minigrid", batch / yardstick, least=3500)
    report.row(
        "The same, over `np.copyto` of its observations", batch / rates["copy"].agent_steps, least=1 / 5
    )
    report.row("Two threads over one, 256 envs", rates["two"].agent_steps / batch, least=1.7)
    threads = rates["two of 1024"].agent_steps / rates["one of 1024"].agent_steps
    report.row("Two threads over one, 1,024 envs", threads, least=1.7)
    apart = rates["processes"].env_steps / rates["one of 1024"].env_steps
    report.row("Two separate processes over one, 1,024 envs", apart)
    for size, names in (("256", ("one", "two")), ("1,024", ("one of 1024", "two of 1024"))):
        alone, together = measure([workloads[name] for name in names], ROUNDS)
        awake = together.agent_steps / alone.agent_steps
        report.row(f"Two threads over one, {size} envs, second core kept awake", awake)
    busy = _threads_when_busy(one, workloads["two"])
    report.row("Two threads over one, 256 envs, all cores busy", busy, least=0.7)
    report.row("One Gymnasium env, over Minigrid", rates["gymnasium"].env_steps / yardstick, least=15)
    report.row("One Parallel env, over Minigrid", rates["parallel"].env_steps / yardstick, least=15)
    report.row("`make_vec`, 1,024 envs, over Minigrid", rates["vector"].env_steps / yardstick, least=300)
    report.row(
        "`heatmap` against `coldest`, ticks over Minigrid", rates["scripted"].env_steps / yardstick, least=25
    )
    for name, other in others.items():
        written = (
            rates[name].env_steps * _observed_bytes(other) / (rates["one"].env_steps * _observed_bytes(one))
        )
        report.row(f"`{name}`, observation bytes/s over `rooms`", written, least=1 / 3)
    with tempfile.TemporaryDirectory() as cache:
        cold, *cached = (in_new_process(FIRST_STEP, NUMBA_CACHE_DIR=cache) for _ in range(6))
    report.row("Import to first step, first compile, s", [cold], most=30)
    report.row("Import to first step, cached, s", cached, most=2)
    report.close()


if __name__ == "__main__":
    main()
