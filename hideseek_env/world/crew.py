"""The threads that run a batch.

They are plain Python threads round a kernel that releases the GIL. Numba's own pool is never
started: it would kill a forked child, change torch's thread count, and stall on a busy machine.
"""

import os
import threading
import time
import weakref
from collections.abc import Callable

import numpy as np

from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.run import BOARD_WIDTH, LEAD, UNFINISHED, WAIT, run

_CHUNKS_PER_THREAD = 8


def board(envs: int, threads: int) -> np.ndarray:
    """Where threads claim chunks of the batch."""
    chunks = 1 if threads == 1 else min(envs, _CHUNKS_PER_THREAD * threads)
    return np.zeros((chunks + 1, BOARD_WIDTH), np.int64)


class Crew:
    """Helper threads for one world. They start at the first run in each process, and end with the crew."""

    def __init__(self, world: Bundle) -> None:
        self._world, self._run = world, run.compiled_for(world, LEAD)
        self._alarms: list[threading.Event] = []
        self._process: int | None = None

    def lead(self) -> int:
        """Carries out the orders with whichever helpers get a core, and gives the kernel's answer."""
        if self._process != os.getpid():
            self._hire()
        for alarm in self._alarms:
            if not alarm.is_set():
                alarm.set()
        answer = self._run(self._world, LEAD)
        try:
            while answer == UNFINISHED:
                time.sleep(50e-6)  # Leaves this core to the helper that lost its own.
                answer = self._run(self._world, WAIT)
        finally:  # Even after Ctrl-C, no helper may still be writing.
            while answer == UNFINISHED:
                answer = self._run(self._world, WAIT)
        return int(answer)

    def _hire(self) -> None:
        self._process, dismissed = os.getpid(), threading.Event()
        self._alarms = [threading.Event() for _ in range(1, self._world.threads)]
        for number, alarm in enumerate(self._alarms, 1):
            work = (self._run, self._world, number, alarm, dismissed)
            threading.Thread(target=_help, args=work, name=f"hideseek-{number}", daemon=True).start()
        weakref.finalize(self, _dismiss, self._process, dismissed, self._alarms)


def _help(
    kernel: Callable[..., int], world: Bundle, number: int, alarm: threading.Event, dismissed: threading.Event
) -> None:
    while not dismissed.is_set():
        alarm.wait()
        kernel(world, number)
        alarm.clear()


def _dismiss(process: int, dismissed: threading.Event, alarms: list[threading.Event]) -> None:
    if process == os.getpid():  # A forked child has the events, perhaps locked, but not the threads.
        dismissed.set()
        for alarm in alarms:
            alarm.set()
