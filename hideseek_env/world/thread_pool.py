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

from hideseek_env.engine.grid import MOST_IN_A_BLOCK
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.batch_kernel import BOARD_WIDTH, LEAD, LED, NO_ACTIONS, UNFINISHED, WAIT, run
from hideseek_env.world.storage import aligned_zeros

_MOST_CHUNKS_PER_THREAD, _FEWEST_BLOCKS_PER_CHUNK = 4, 4
_SHORTEST_REST, _LONGEST_REST = 100e-6, 20e-3  # Seconds.

_process = object()  # Stands for this process. Asking the system for its id would slow every step.


def _note_fork() -> None:
    global _process
    _process = object()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def board(envs: int, agents: int, threads: int) -> np.ndarray:
    """Where threads claim chunks of the batch."""
    blocks = 0 if threads == 1 else envs * agents // (threads * MOST_IN_A_BLOCK)
    each = min(max(blocks // _FEWEST_BLOCKS_PER_CHUNK, 1), _MOST_CHUNKS_PER_THREAD)
    return aligned_zeros((threads * each + 2, BOARD_WIDTH), np.dtype(np.int64))


def shares(envs: int, threads: int) -> np.ndarray:
    """The env that each thread's share begins with, and the end of the last. They are even at first."""
    starts = aligned_zeros((threads + 1,), np.dtype(np.int64))
    starts[:] = np.arange(threads + 1) * envs // threads
    return starts


class Crew:
    """Helper threads for one world. They start at the first run in each process, and end with the crew."""

    def __init__(self, world: Bundle) -> None:
        self._world, self._run = world, run.compiled_for(world, LEAD, NO_ACTIONS)
        self._alarms: list[threading.Event] = []
        self._hired_in: object = None

    def lead(self, actions: np.ndarray) -> int:
        """Carries out the orders with whichever helpers get a core, and gives the kernel's answer."""
        if self._hired_in is not _process:
            self._hire()
        for alarm in self._alarms:
            if not alarm.is_set():
                alarm.set()
        answer = self._run(self._world, LEAD, actions)
        try:
            while answer == UNFINISHED:
                time.sleep(50e-6)  # Leaves this core to the helper that lost its own.
                answer = self._run(self._world, WAIT, NO_ACTIONS)
        finally:  # Even after Ctrl-C, no helper may still be writing.
            while answer == UNFINISHED:
                answer = self._run(self._world, WAIT, NO_ACTIONS)
        return int(answer)

    def _hire(self) -> None:
        self._hired_in, dismissed = _process, threading.Event()
        self._alarms = [threading.Event() for _ in range(1, self._world.threads)]
        for number, alarm in enumerate(self._alarms, 1):
            work = (self._run, self._world, number, alarm, dismissed)
            threading.Thread(target=_help, args=work, name=f"hideseek-{number}", daemon=True).start()
        weakref.finalize(self, _dismiss, _process, dismissed, self._alarms)


def _help(
    kernel: Callable[..., int], world: Bundle, number: int, alarm: threading.Event, dismissed: threading.Event
) -> None:
    """If the leader does nothing while this thread runs, they share a core or this one came too late.

    Then it only costs time, so it takes ever longer rests.
    """
    rest = 0.0
    while not dismissed.is_set():
        alarm.wait()
        led = world.board[-1, LED]
        kernel(world, number, NO_ACTIONS)
        if world.board[-1, LED] == led:
            rest = min(2 * rest or _SHORTEST_REST, _LONGEST_REST)
            dismissed.wait(rest)
        else:
            rest = 0.0
        alarm.clear()


def _dismiss(process: object, dismissed: threading.Event, alarms: list[threading.Event]) -> None:
    if process is _process:  # A forked child has the events, perhaps locked, but not the threads.
        dismissed.set()
        for alarm in alarms:
            alarm.set()
