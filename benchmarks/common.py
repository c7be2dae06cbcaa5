"""What the benchmarks share: the yardsticks, a fresh process, and a table of figures."""

import json
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from typing import Any

import gymnasium
import numpy as np

from hideseek_env.throughput import Batch, Gymnasium, Workload


def minigrid() -> Gymnasium:
    return Gymnasium(gymnasium.make("minigrid:MiniGrid-FourRooms-v0"), "Minigrid FourRooms", steps=300)


class Copy(Workload):
    """`np.copyto` of a batch's observations, between arrays that are aligned alike."""

    def __init__(self, batch: Batch) -> None:
        self.envs, self.actions = batch.envs, batch.actions
        observations = batch.env.reset(seed=0)
        # Where the two lie decides a copy's speed, so they are put half a page apart, as suits it best.
        memory = np.zeros(2 * observations.size + 3 * 4096, np.uint8)
        first = -memory.ctypes.data % 4096
        second = first + (observations.size // 4096 + 1) * 4096 + 2048
        self._source, self._target = (memory[at : at + observations.size] for at in (first, second))
        self._source[:], self._agents = observations.ravel(), observations.shape[1]

    def play(self, count: bool) -> int:
        for _ in self.actions:
            np.copyto(self._target, self._source)
        return len(self.actions) * self.envs * self._agents


def in_new_process(code: str, **environment: str) -> Any:
    """The JSON that the code prints in a new interpreter."""
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    return json.loads(done.stdout)


class Report:
    """Prints a Markdown table. A figure that misses its floor is named on stderr, and gives status 1."""

    def __init__(self, *headings: str) -> None:
        """With headings of its own, the caller prints the rows and calls `require`."""
        self._missed: list[str] = []
        packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "gymnasium", "minigrid"))
        print(
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {packages}\n"
        )
        headings = headings or ("Measure", "Median", "Quartiles")
        print(f"| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")

    def row(self, name: str, values: object, least: float | None = None, most: float | None = None) -> None:
        """The floor of a rate is `least`, and that of a cost is `most`."""
        low, median, high = np.percentile(np.asarray(values), [25, 50, 75])
        spread = f"{_figure(low)} to {_figure(high)}" if np.size(np.asarray(values)) > 1 else ""
        print(f"| {name} | {_figure(median)} | {spread} |", flush=True)
        self.require(name, median, least, most)

    def require(self, name: str, value: float, least: float | None = None, most: float | None = None) -> None:
        if not (least or -np.inf) <= value <= (most or np.inf):
            floor = f"at least {_figure(least)}" if least else f"at most {_figure(most or 0)}"
            self._missed.append(f"Floor missed. {name}: {_figure(value)}, and it must be {floor}.")

    def close(self) -> None:
        sys.exit("\n".join(self._missed) or 0)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"
