"""The portable compiler against the tuned one: `python benchmarks/compilers.py`, on an idle machine.

Each compiles the engine in a process of its own, from an empty cache. The two then play rounds in turn.
"""

import multiprocessing
import os
import tempfile
import time
from contextlib import suppress
from typing import Any

import numpy as np

COMPILERS, ROUNDS = ("tuned", "portable"), 21
WORKLOADS = (("rooms", 1024), ("rooms", 1), ("level3", 1024), ("level4", 256))


def _serve(pipe: Any, compiler: str, cache: str) -> None:
    """Sends the CPU time of the first env, and then the time of each round that it is asked for."""
    os.environ.update(HIDESEEK_COMPILER=compiler, NUMBA_CACHE_DIR=cache)  # Read at import.
    import hideseek_env as hs
    from hideseek_env.throughput import Batch

    hs.BatchEnv("rooms", 1).reset(seed=0)
    pipe.send(time.process_time())
    batches = {(name, envs): Batch(hs.load_scenario(name), envs) for name, envs in WORKLOADS}
    with suppress(EOFError):  # The benchmark is over.
        while True:
            workload, seed = pipe.recv()
            batches[workload].start(seed)
            began = time.perf_counter()
            batches[workload].play(count=False)
            pipe.send(time.perf_counter() - began)


def _time_round(pipe: Any, workload: tuple[str, int], seed: int) -> float:
    pipe.send((workload, seed))
    return pipe.recv()


def main() -> None:
    from common import Report

    report, pipes, context = Report(), [], multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as cache:
        for compiler, most in zip(COMPILERS, (None, 120), strict=True):
            ours, theirs = context.Pipe()
            context.Process(target=_serve, args=(theirs, compiler, cache), daemon=True).start()
            theirs.close()
            report.row(f"Import to first env, {compiler}, first compile, CPU s", [ours.recv()], most=most)
            _time_round(ours, WORKLOADS[0], 0)  # Waits until its batches are built.
            pipes.append(ours)
        for workload in WORKLOADS:
            times = [[_time_round(pipe, workload, seed) for pipe in pipes] for seed in range(ROUNDS)]
            tuned, portable = np.transpose(times)
            name = f"Steps/s, portable over tuned, `{workload[0]}`, batch of {workload[1]:,}"
            report.row(name, tuned / portable, least=1 / 3)
    report.close()


if __name__ == "__main__":
    main()
