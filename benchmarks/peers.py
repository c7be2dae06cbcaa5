"""Our speed beside the peers': `python benchmarks/peers.py`, on an idle Linux machine with two cores or more.

It installs each peer in an environment of its own, and writes the tables and the plot of docs/peers.md.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import Report
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter
from peer_installs import INSTALLS, SCRIPTS, installed

ROOT = Path(__file__).parents[1]
PAGE, PLOT = ROOT / "docs" / "peers.md", ROOT / "docs" / "pictures" / "peers.png"
US = "hideseek"
HEADINGS = ["Env", "Cores", "Agent-steps/s", "Quartiles", "Envs", "Agents", "Observation bytes", "Occlusion"]


class Entry(NamedTuple):
    name: str
    package: str
    occlusion: bool
    arguments: str = ""
    cores: int = 1
    processes: int = 1  # They share nothing, and their rates add up.


ONE = Entry("hideseek, rooms", US, True, "256 1")
TWO = Entry("hideseek, rooms, two threads", US, True, "1024 2", cores=2)
SNAKE = Entry("PufferLib 3.0.0, snake, window of 11", "pufferlib", False, "5")
NARROW_SNAKE = Entry("PufferLib 3.0.0, snake, window of 7", "pufferlib", False, "3")
TWO_SNAKES, TWO_NARROW_SNAKES = (
    each._replace(name=f"{each.name}, two processes", cores=2, processes=2) for each in (SNAKE, NARROW_SNAKE)
)
ENTRIES = [
    *(SNAKE, ONE, NARROW_SNAKE, TWO_SNAKES, TWO, TWO_NARROW_SNAKES),
    Entry("hide-and-seek-engine 0.5.0", "hide-and-seek-engine", False),
    Entry("EnvPool 1.2.7, MarlGrid", "envpool", True, "MarlGrid-3AgentCluttered15x15-v0"),
    Entry("EnvPool 1.2.7, MiniGrid FourRooms", "envpool", True, "MiniGrid-FourRooms-v0"),
    Entry("XLand-MiniGrid 0.9.3, FourRooms", "xminigrid", False),
    Entry("MAgent2 0.3.4, battle", "magent2", False),
    Entry("MultiGrid 0.1.0, Empty", "multigrid", True),
    Entry("POGEMA 1.4.0", "pogema", False),
    Entry("Minigrid 3.2.0, FourRooms", "minigrid", True),
]
RATIOS = [
    ("Over the snake with its window of 11, one core", ONE, SNAKE, 5),
    ("Over the snake with its window of 11, two cores", TWO, TWO_SNAKES, 5),
    ("Over the snake with our window of 7, one core", ONE, NARROW_SNAKE, None),
    ("Over the snake with our window of 7, two cores", TWO, TWO_NARROW_SNAKES, None),
]


class Runner:
    """The processes of one entry, which are held to their cores and sleep between rounds."""

    def __init__(self, entry: Entry, python: Path, folder: Path) -> None:
        self.rates: list[float] = []
        self._log = folder / f"{entry.package}-run.log"
        cores = sorted(os.sched_getaffinity(0))[: entry.cores]
        if len(cores) < entry.cores:
            raise ValueError(f"it needs {entry.cores} cores")
        (scratch := folder / "scratch").mkdir(exist_ok=True)
        script = SCRIPTS / f"with_{entry.package.replace('-', '_')}.py"
        with self._log.open("a") as log:
            self._processes = [
                subprocess.Popen(
                    ["taskset", "-c", ",".join(map(str, share)), python, script, *entry.arguments.split()],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    cwd=scratch,
                    env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                )
                for share in np.split(np.array(cores), entry.processes)
            ]

    def await_start(self) -> None:
        self.facts = self._answers()[0]

    def play_round(self) -> None:
        for process in self._processes:
            assert process.stdin
            with suppress(BrokenPipeError):  # Its missing answer tells.
                os.write(process.stdin.fileno(), b"\n")
        self.rates.append(sum(self._answers()))

    def quartiles(self) -> np.ndarray:
        return np.percentile(self.rates, [25, 50, 75])

    def _answers(self) -> list[Any]:
        lines = [process.stdout.readline() for process in self._processes if process.stdout]
        if not all(lines):
            print(f"A run failed: see {self._log}", file=sys.stderr)
            raise ValueError("it did not run")
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.communicate()


def race(
    entries: list[Entry], pythons: dict[str, Path], folder: Path, rounds: int
) -> dict[Entry, Runner | str]:
    """Each entry's runner with its rates, or why it has none. All take turns, after a round to warm up."""
    results: dict[Entry, Runner | str] = {}
    with ExitStack() as running:
        for entry in entries:
            try:
                runner = running.enter_context(closing(Runner(entry, pythons[entry.package], folder)))
                runner.await_start()
                results[entry] = runner
            except ValueError as error:
                results[entry] = str(error)
        for number in range(rounds + 1):
            print(f"Round {number} of {rounds}", file=sys.stderr, flush=True)
            for entry, runner in _measured(results).items():
                try:
                    runner.play_round()
                except ValueError as error:
                    results[entry] = str(error)
    for runner in _measured(results).values():
        del runner.rates[0]
    return results


def _measured(results: dict[Entry, Runner | str]) -> dict[Entry, Runner]:
    return {entry: runner for entry, runner in results.items() if isinstance(runner, Runner)}


def _fastest_first(results: dict[Entry, Runner | str]) -> list[tuple[Entry, Runner]]:
    return sorted(_measured(results).items(), key=lambda pair: (pair[0].cores, -np.median(pair[1].rates)))


def table(results: dict[Entry, Runner | str]) -> str:
    rows = [HEADINGS, ["---"] * len(HEADINGS)]
    for entry, runner in _fastest_first(results):
        low, median, high = (f"{float(f'{rate:.3g}'):,.0f}" for rate in runner.quartiles())
        envs, agents, size = (runner.facts[key] for key in ("envs", "agents", "observation_bytes"))
        counts = [f"{count:,}" for count in (envs * entry.processes, agents, size)]
        sight = "yes" if entry.occlusion else "no"
        rows.append([entry.name, str(entry.cores), median, f"{low} to {high}", *counts, sight])
    for entry, fault in results.items():
        if isinstance(fault, str):
            rows.append([entry.name, str(entry.cores), f"Not measured: {fault}", *[""] * 5])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def ratios(results: dict[Entry, Runner | str]) -> tuple[str, Report]:
    """The table of ours over the snake's, each ratio taken within a round."""
    measured = _measured(results)
    with redirect_stdout(StringIO()) as printed:
        report = Report()
        for name, ours, theirs, least in RATIOS:
            if ours in measured and theirs in measured:
                report.row(name, np.divide(measured[ours].rates, measured[theirs].rates), least)
    return printed.getvalue().partition("\n\n")[2], report


def plot(results: dict[Entry, Runner | str]) -> Figure:
    shown = [(entry, runner) for entry, runner in _fastest_first(results) if entry.cores == 1][::-1]
    low, median, high = np.transpose([runner.quartiles() for _, runner in shown])
    colours, short = {True: "#2b6cb0", False: "#b4bcc8"}, EngFormatter(sep="")
    figure = Figure(figsize=(8, 1.2 + 0.32 * len(shown)), dpi=130, layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [entry.name for entry, _ in shown],
        median,
        color=[colours[entry.occlusion] for entry, _ in shown],
        xerr=[median - low, high - median],
    )
    axes.bar_label(bars, [short(float(f"{rate:.3g}")) for rate in median], padding=4)
    axes.set(xlim=(0, 1.12 * high.max()), xlabel="Agent-steps per second on one core: median and quartiles")
    axes.xaxis.set_major_formatter(short)
    axes.spines[["top", "right"]].set_visible(False)
    labels = {True: "Walls block sight", False: "Agents see through walls"}
    axes.legend(
        handles=[Patch(color=colours[key], label=labels[key]) for key in labels],
        loc="lower right",
        frameon=False,
    )
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / ".venv-peers", help="for the environments")
    parser.add_argument("--newer-python", default="python3.12", help="for EnvPool, if this one is older")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", nargs="+", choices=INSTALLS, help="these peers, and leave the docs alone")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)

    pythons, faults = {US: Path(sys.executable)}, {}
    for name in options.only or INSTALLS:
        try:
            pythons[name] = installed(name, folder, options.newer_python)
        except ValueError as error:
            faults[name] = str(error)
    results = race([entry for entry in ENTRIES if entry.package in pythons], pythons, folder, options.rounds)
    results |= {entry: faults[entry.package] for entry in ENTRIES if entry.package in faults}

    over_snake, report = ratios(results)
    print(tables := f"{table(results)}\n{over_snake}")
    if not options.only:
        plot(results).savefig(PLOT)
        block = f"\n![Agent-steps per second](pictures/{PLOT.name})\n\n{tables}"
        between = r"(?s)(?<=<!-- measured -->).*(?=<!-- end -->)"
        PAGE.write_text(re.sub(between, lambda _: block, PAGE.read_text("utf-8")), "utf-8")
    report.close()


if __name__ == "__main__":
    main()
