"""How long `hideseek train` takes to a score on unseen maps, beside the SB3 trainer of an earlier commit.

Each run is the whole command, pinned to one core. Its checkpoints are copied as they appear, and are scored
once all runs have ended. The clock starts at a run's first save, so it includes the run's own tests.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from common import Report

import hideseek_env as hs
from hideseek_env.arena.match_runner import MatchRunner, episode_seeds

ROOT = Path(__file__).parents[1]
TARGET, EPISODES, SEEDS = -9.5, 2000, (0, 1, 2)
EARLIER_COMMIT, EARLIER_CONFIG, OUR_CONFIG = "bfbf5fe", "train-rooms-seeker.toml", "train-rooms-quick.toml"
# The command's entry point is that of this checkout, so the function is named.
PROGRAM = "import typer; from hideseek_baselines.{}.command import train; typer.run(train)"


def checkpoints(tree: Path, package: str, config: str, seed: int, out: Path, core: int) -> dict[float, Path]:
    """Trains, and returns a copy of each checkpoint by the seconds that it took."""
    arguments = ["--config", str(tree / "configs" / config), "--seed", str(seed), "--out", str(out)]
    environment = {"PYTHONPATH": f"{tree}{os.pathsep}{tree / 'baselines'}", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", PROGRAM.format(package), *arguments]
    copies, began = dict[float, Path](), None
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as run:
        os.sched_setaffinity(run.pid, {core})
        running = True
        while running:
            running = run.poll() is None
            if began is None and (out / "run.json").exists():
                began = (out / "run.json").stat().st_mtime
            if began is not None and (out / "policy.npz").exists():
                with (out / "policy.npz").open("rb") as stream:
                    if (seconds := os.fstat(stream.fileno()).st_mtime - began) not in copies:
                        copies[seconds] = out / f"at-{len(copies)}.npz"
                        copies[seconds].write_bytes(stream.read())
            time.sleep(0.2)
    if run.returncode:
        sys.exit(f"training with {config} failed")
    return copies


def seconds_to_target(copies: dict[float, Path], runner: MatchRunner) -> tuple[float, float]:
    """With the run's final score. A run that never gets there counts with its whole time."""

    def score(file: Path) -> float:
        return runner.play(file, "coldest", episode_seeds(1, EPISODES)).outcomes["score"].mean()

    reached = next((seconds for seconds, file in copies.items() if score(file) >= TARGET), max(copies))
    return reached, score(copies[max(copies)])


def report_time_to_score(report: Report) -> None:
    cores: SimpleQueue[int] = SimpleQueue()
    for core in sorted(os.sched_getaffinity(0))[:2]:
        cores.put(core)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores.qsize()) as pool:
        earlier = Path(scratch) / "earlier"
        archive = subprocess.check_output(["git", "archive", EARLIER_COMMIT], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier, filter="data")

        def on_a_free_core(tree: Path, package: str, config: str, seed: int) -> dict[float, Path]:
            core = cores.get()
            try:
                return checkpoints(tree, package, config, seed, Path(scratch) / f"{package}-{seed}", core)
            finally:
                cores.put(core)

        trainers = {
            f"`{EARLIER_CONFIG}` at {EARLIER_COMMIT}": (earlier, "learned", EARLIER_CONFIG),
            f"`{OUR_CONFIG}`": (ROOT, "training", OUR_CONFIG),
        }
        runs = {name: [pool.submit(on_a_free_core, *how, s) for s in SEEDS] for name, how in trainers.items()}
        pool.shutdown()
        runner, medians = MatchRunner(hs.load_scenario("rooms", pool="test"), EPISODES), []
        for name, futures in runs.items():
            seconds, scores = zip(
                *(seconds_to_target(each.result(), runner) for each in futures), strict=True
            )
            for seed, each, score in zip(SEEDS, seconds, scores, strict=True):
                report.row(f"{name}, seed {seed}, which ends at {score:.1f}: seconds to {TARGET}", each)
            medians.append(np.median(seconds))
    report.row(f"Time to {TARGET}, median over the earlier trainer's", medians[1] / medians[0], most=0.4)
