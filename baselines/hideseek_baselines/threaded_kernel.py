"""Runs a player's kernel on several threads. Only compiled code runs on them, never a policy's Python."""

import os
import time
from collections import deque
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any

import numpy as np

_CHUNK_SECONDS = 150e-6  # Claiming a chunk takes a few percent of this.
_FEWEST_CHUNKS_PER_THREAD, _MOST_CHUNKS_PER_THREAD = 4, 16  # Fewer do not pay for waking a thread.


class ThreadedKernel:
    """Threads claim chunks of the batch, so a thread that gets no core holds up only the chunk that it is in.

    `bind(acting)` returns the kernel's call with a work space of its own. The kernel must play only the envs
    that are true in that array, and write to nothing that two envs share except the work space.
    """

    def __init__(self, bind: Callable[[np.ndarray], Callable[[], Any]], acting: np.ndarray, threads: int):
        self._acting, self._threads = acting, threads
        self._calls = [(own, bind(own)) for own in np.zeros((threads, len(acting)), bool)]
        self._seconds = 0.0  # The work of the last call, summed over the threads.
        self._process: int | None = None

    def __call__(self) -> None:
        count = int(self._seconds / _CHUNK_SECONDS)
        if (threads := min(count // _FEWEST_CHUNKS_PER_THREAD, self._threads)) > 1:
            self._seconds = self._share(threads, min(count, _MOST_CHUNKS_PER_THREAD * threads))
        else:
            self._seconds = self._play(0, slice(None))

    def _share(self, threads: int, count: int) -> float:
        """Plays the batch in so many chunks, and returns the seconds of work of all threads."""
        envs = len(self._acting)
        count = min(count, envs)
        chunks = deque(slice(i * envs // count, (i + 1) * envs // count) for i in range(count))
        workers: list[futures.Future[float]] = []
        try:
            with suppress(RuntimeError):  # Once the main thread has ended, Python's pools take no work.
                workers.extend(self._own_pool().submit(self._work, i, chunks) for i in range(1, threads))
            seconds = self._work(0, chunks)
        finally:  # Even after Ctrl-C, no worker may still be writing.
            futures.wait(begun := [worker for worker in workers if not worker.cancel()])
        return seconds + sum(worker.result() for worker in begun)

    def _own_pool(self) -> futures.Executor:
        if self._process != os.getpid():  # A forked child has none of its parent's threads.
            self._pool = futures.ThreadPoolExecutor(self._threads - 1, "hideseek-policy")
            self._process = os.getpid()
        return self._pool

    def _work(self, thread: int, chunks: deque[slice]) -> float:
        """Plays chunks until none is left, and returns how long that took."""
        seconds = 0.0
        while True:
            try:
                chunk = chunks.pop() if thread else chunks.popleft()
            except IndexError:
                return seconds
            seconds += self._play(thread, chunk)

    def _play(self, thread: int, chunk: slice) -> float:
        (acting, call), began = self._calls[thread], time.perf_counter()
        acting.fill(False)
        acting[chunk] = self._acting[chunk]
        call()
        return time.perf_counter() - began
