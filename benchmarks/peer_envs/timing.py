"""How every env is timed. Its process says what it plays, then plays a round for each line it reads."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

ROUND_SECONDS = 0.4
_ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # What the env prints goes to the log.

Play = Callable[[], tuple[float, float]]  # Takes some steps, and gives agent-steps and seconds.


def timed(step: Callable[[Any], int], actions: Sequence[Any]) -> Play:
    """`step` plays one of the actions, resets what has ended, and gives how many agents acted."""

    def play() -> tuple[float, float]:
        began = time.perf_counter()
        return sum(map(step, actions)), time.perf_counter() - began

    return play


def serve(play: Play, envs: int, agents: int, observation_bytes: int) -> None:
    play()  # Compiles.
    _answer({"envs": envs, "agents": agents, "observation_bytes": observation_bytes})
    for _ in sys.stdin:
        steps = seconds = 0.0
        while seconds < ROUND_SECONDS:
            more, longer = play()
            steps, seconds = steps + more, seconds + longer
        _answer(steps / seconds)


def _answer(value: object) -> None:
    print(json.dumps(value), file=_ANSWERS, flush=True)
