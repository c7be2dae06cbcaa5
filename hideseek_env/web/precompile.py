"""Compiles the engine and policies in another process, so that running games never wait for Python's lock.

That process fills Numba's cache on disk, from which the server then loads in a moment.
"""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout, suppress

from hideseek_env.scenarios import Scenario
from hideseek_env.web.live_game import Game
from hideseek_env.web.offered_games import ListedPolicy

_TRIAL_STEPS = 20


class Warmer:
    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(1)
        self._jobs: dict[object, Future[None]] = {}
        self._worker: subprocess.Popen[bytes] | None = None

    async def warm(self, scenario: Scenario, policies: Mapping[str, ListedPolicy]) -> None:
        """Returns at once if it has been done. A policy's faults are left for the real game to report."""
        key = (scenario.name, *policies.items())
        if key not in self._jobs:
            self._jobs[key] = self._queue.submit(self._hand_over, pickle.dumps((scenario, dict(policies))))
        await asyncio.shield(asyncio.wrap_future(self._jobs[key]))

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._worker:
            self._worker.kill()
            self._worker.wait()

    def _hand_over(self, job: bytes) -> None:
        if self._worker is None or self._worker.poll() is not None:
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is the server's. The worker ends when its input does.
            )
        assert self._worker.stdin and self._worker.stdout
        with suppress(BrokenPipeError):
            self._worker.stdin.write(job)
            self._worker.stdout.readline()


def _work() -> None:
    with suppress(EOFError, BrokenPipeError):
        while True:
            scenario, policies = pickle.load(sys.stdin.buffer)
            with redirect_stdout(sys.stderr), suppress(Exception):
                game = Game(scenario, None, policies)
                while not game.over and len(game.steps) < _TRIAL_STEPS:
                    game.step({})
            os.write(sys.stdout.fileno(), b"\n")


if __name__ == "__main__":
    _work()
