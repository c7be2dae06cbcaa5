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

from hideseek_env.engine.batch_kernel import (
    CHUNK_TABLE_WIDTH,
    DONE_BY_LEADER,
    LEAD,
    NO_ACTIONS,
    UNFINISHED,
    WAIT,
    run,
)
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import MOST_IN_A_BLOCK
from hideseek_env.world.storage import aligned_zeros

_MOST_CHUNKS_PER_THREAD, _FEWEST_BLOCKS_PER_CHUNK = 4, 4
_SHORTEST_REST, _LONGEST_REST = 100e-6, 20e-3  # Seconds.

_process = (
    object()
)  # A token that is new in each forked process. Asking the system for its id would slow every step.


def _note_fork() -> None:
    global _process
    _process = object()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def chunk_table(envs: int, agents: int, threads: int) -> np.ndarray:
    """Where threads claim chunks of the batch."""
    blocks = 0 if threads == 1 else envs * agents // (threads * MOST_IN_A_BLOCK)
    each = min(max(blocks // _FEWEST_BLOCKS_PER_CHUNK, 1), _MOST_CHUNKS_PER_THREAD)
    return aligned_zeros((threads * each + 2, CHUNK_TABLE_WIDTH), np.dtype(np.int64))


def thread_starts(envs: int, threads: int) -> np.ndarray:
    """The env that each thread's share begins with, and the end of the last. They are even at first."""
    starts = aligned_zeros((threads + 1,), np.dtype(np.int64))
    starts[:] = np.arange(threads + 1) * envs // threads
    return starts


class ThreadPool:
    """Worker threads for one world. They start at the first run in each process, and end with the pool."""

    def __init__(self, world: KernelArgs) -> None:
        self._world, self._run = world, run.compiled_for(world, LEAD, NO_ACTIONS)
        self._wake_events: list[threading.Event] = []
        self._started_in: object = None

    def lead(self, actions: np.ndarray) -> int:
        """Runs the batch on this thread and on the workers that get a core. Returns the kernel's result."""
        if self._started_in is not _process:
            self._start_threads()
        for wake in self._wake_events:
            if not wake.is_set():
                wake.set()
        answer = self._run(self._world, LEAD, actions)
        try:
            while answer == UNFINISHED:
                time.sleep(50e-6)  # Leaves this core to the worker that lost its own.
                answer = self._run(self._world, WAIT, NO_ACTIONS)
        finally:  # Even after Ctrl-C, no worker may still be writing.
            while answer == UNFINISHED:
                answer = self._run(self._world, WAIT, NO_ACTIONS)
        return int(answer)

    def _start_threads(self) -> None:
        self._started_in, stopped = _process, threading.Event()
        self._wake_events = [threading.Event() for _ in range(1, self._world.threads)]
        for number, wake in enumerate(self._wake_events, 1):
            work = (self._run, self._world, number, wake, stopped)
            threading.Thread(target=_work, args=work, name=f"hideseek-{number}", daemon=True).start()
        weakref.finalize(self, _stop, _process, stopped, self._wake_events)


def _work(
    kernel: Callable[..., int],
    world: KernelArgs,
    number: int,
    wake: threading.Event,
    stopped: threading.Event,
) -> None:
    """A worker thread's loop. If the main thread finishes nothing while it runs, the two share a core or it
    woke too late. It then only costs time, so it sleeps for ever longer, up to `_LONGEST_REST`.
    """
    rest = 0.0
    while not stopped.is_set():
        wake.wait()
        led = world.chunk_table[-1, DONE_BY_LEADER]
        kernel(world, number, NO_ACTIONS)
        if world.chunk_table[-1, DONE_BY_LEADER] == led:
            rest = min(2 * rest or _SHORTEST_REST, _LONGEST_REST)
            stopped.wait(rest)
        else:
            rest = 0.0
        wake.clear()


def _stop(process: object, stopped: threading.Event, wake_events: list[threading.Event]) -> None:
    if process is _process:  # A forked child has the events, perhaps locked, but not the threads.
        stopped.set()
        for wake in wake_events:
            wake.set()
