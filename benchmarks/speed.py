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
    one = Batch(rooms, ENVS)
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
    }
    rates = dict(zip(workloads, measure(list(workloads.values()), ROUNDS), strict=True))
    yardstick, batch = rates["minigrid"].env_steps, rates["one"].agent_steps

    report = Report()
    report.row("`BatchEnv(copy=False)`, 256 envs: agent-steps/s over Minigrid", batch / yardstick, least=3500)
    report.row(
        "The same, over `np.copyto` of its observations", batch / rates["copy"].agent_steps, least=1 / 5
    )
    report.row("Two threads over one, 256 envs", rates["two"].agent_steps / batch, least=1.4)
    threads = rates["two of 1024"].agent_steps / rates["one of 1024"].agent_steps
    report.row("Two threads over one, 1,024 envs", threads, least=1.4)
    apart = rates["processes"].env_steps / rates["one of 1024"].env_steps
    report.row("Two separate processes over one, 1,024 envs", apart)
    busy = _threads_when_busy(one, workloads["two"])
    report.row("Two threads over one, 256 envs, all cores busy", busy, least=0.7)
    report.row("One Gymnasium env, over Minigrid", rates["gymnasium"].env_steps / yardstick, least=15)
    report.row("One Parallel env, over Minigrid", rates["parallel"].env_steps / yardstick, least=15)
    report.row("`make_vec`, 1,024 envs, over Minigrid", rates["vector"].env_steps / yardstick, least=300)
    report.row(
        "`heatmap` against `coldest`, ticks over Minigrid", rates["scripted"].env_steps / yardstick, least=25
    )
    with tempfile.TemporaryDirectory() as cache:
        cold, *cached = (in_new_process(FIRST_STEP, NUMBA_CACHE_DIR=cache) for _ in range(6))
    report.row("Import to first step, first compile, s", [cold], most=30)
    report.row("Import to first step, cached, s", cached, most=2)
    report.close()


if __name__ == "__main__":
    main()
