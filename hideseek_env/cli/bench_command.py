"""`hideseek bench`: measures steps per second."""

import time
from importlib.util import find_spec
from typing import Annotated

import numpy as np
import psutil
import typer
from rich.table import Table

from hideseek_env import throughput
from hideseek_env.api.batch import BatchEnv
from hideseek_env.cli import options
from hideseek_env.errors import whole_number

_BATCH_SIZES, _ADAPTER_ENVS = (1, 256, 1024), 256


def bench(
    scenario: options.ScenarioArgument = "rooms",
    envs: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A batch size. Can be repeated.")
    ] = None,
    threads: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A thread count. Can be repeated.")
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Report the median of this many rounds.")] = 5,
    rules: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure steps per second by API, batch size and threads."""
    chosen, rounds = options.scenario_with(scenario, rules), whole_number(rounds, "--rounds", 1, 10_000)
    sizes = [whole_number(size, "--envs", 1, 2**31 - 1) for size in envs or _BATCH_SIZES]
    counts = [
        whole_number(count, "--threads", 1, 1024) for count in threads or (1, min(psutil.cpu_count() or 1, 2))
    ]
    with options.working("Making the envs"):
        began = time.perf_counter()
        BatchEnv(chosen, 1).reset(seed=0)
        start_seconds = time.perf_counter() - began

        adapter_envs = max(sizes) if envs else _ADAPTER_ENVS
        pairs = dict.fromkeys((size, min(count, size)) for size in sizes for count in counts)
        workloads: list[throughput.Workload] = [
            throughput.Batch(chosen, size, count) for size, count in pairs
        ]
        workloads += [
            throughput.Batch(chosen, adapter_envs, copy=True),
            throughput.GymnasiumVector(chosen, adapter_envs),
        ]
        if find_spec("stable_baselines3"):
            workloads.append(throughput.StableBaselines(chosen, adapter_envs))
        workloads += [throughput.Gymnasium.among_random(chosen), throughput.Parallel(chosen)]
    with options.progress("Measuring", (rounds + 1) * len(workloads)) as advance:
        measured = throughput.measure(workloads, rounds, advance)
    rows = [
        {
            "api": workload.api,
            "envs": workload.envs,
            "threads": workload.threads,
            "agent_steps_per_second": round(np.median(rates.agent_steps)),
            "env_steps_per_second": round(np.median(rates.env_steps)),
        }
        for workload, rates in zip(workloads, measured, strict=True)
    ]
    if as_json:
        options.print_json(
            {"version": 1, "scenario": chosen.name, "compile_seconds": start_seconds, "results": rows}
        )
        return
    table = Table("API", box=None)
    for heading in ("envs", "threads", "agent-steps/s", "env-steps/s"):
        table.add_column(heading, justify="right")
    for api, *figures in (row.values() for row in rows):
        table.add_row(str(api), *(f"{figure:,}" for figure in figures))
    console = options.console()
    console.print(f"{chosen.name}: random actions, resets on, median of {rounds} rounds")
    console.print(table)
    console.print("Gymnasium and SB3 count the learners' steps alone; `random` plays the rest.")
    console.print(f"Not counted: {start_seconds:.1f} s to make the maps and compile or load the engine.")
