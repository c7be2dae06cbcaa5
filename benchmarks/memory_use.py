"""What an env of `rooms` holds, and whether that grows over a billion agent-steps. It takes two minutes."""

import numpy as np
import psutil
from common import Report

import hideseek_env as hs
from hideseek_env.throughput import Batch

ENVS, AGENT_STEPS = 10_000, 10**9


def _resident() -> int:
    return psutil.Process().memory_info().rss


def main() -> None:
    rooms = hs.load_scenario("rooms")
    workload = Batch(rooms, 256)
    workload.start(0)
    done = sum(workload.play(count=True) for _ in range(25))  # By now the maps' shared views are filled.
    early = _resident()
    while done < AGENT_STEPS:
        done += workload.play(count=True)
    late = _resident()

    many = hs.BatchEnv(rooms, ENVS, copy=False)
    many.reset(seed=0)
    # Until every env has ended once, and so written all it has.
    for _ in range(1 + (rooms.rules.clock or 0)):
        many.step(np.random.default_rng(0).integers(9, size=(ENVS, len(many.agents))))

    report = Report()
    report.row("Resident memory of an env, kB", [(_resident() - late) / ENVS / 1000], most=16)
    report.row(
        "Resident memory after a billion agent-steps, over that after ten million", [late / early], most=1.01
    )
    report.close()


if __name__ == "__main__":
    main()
