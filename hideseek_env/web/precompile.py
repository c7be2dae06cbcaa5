"""Compiles the engine and policies in a worker process, so that running games never wait for the GIL.

The worker fills Numba's disk cache, from which the server then loads quickly.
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
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import ListedPolicy

_TRIAL_STEPS = 20


class Precompiler:
    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(1)
        self._jobs: dict[object, Future[None]] = {}
        self._worker: subprocess.Popen[bytes] | None = None

    async def precompile(self, scenario: Scenario, policies: Mapping[str, ListedPolicy]) -> None:
        """Waits until this game is compiled. If a policy fails, the real game reports the error."""
        key = (scenario.name, *policies.items())
        if key not in self._jobs:
            self._jobs[key] = self._queue.submit(
                self._run_in_worker, pickle.dumps((scenario, dict(policies)))
            )
        await asyncio.shield(asyncio.wrap_future(self._jobs[key]))

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._worker:
            self._worker.kill()
            self._worker.wait()

    def _run_in_worker(self, job: bytes) -> None:
        if self._worker is None or self._worker.poll() is not None:
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # These keep Ctrl-C from the worker, on POSIX and on Windows. It exits when its input closes.
                start_new_session=os.name == "posix",
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self._worker.stdin and self._worker.stdout
        with suppress(OSError):  # The worker has died. Windows reports a broken pipe as EINVAL.
            self._worker.stdin.write(job)
            self._worker.stdout.readline()


def _worker_main() -> None:
    with suppress(EOFError, OSError):
        while True:
            scenario, policies = pickle.load(sys.stdin.buffer)
            with redirect_stdout(sys.stderr), suppress(Exception):
                game = LiveGame(scenario, None, policies)
                while not game.over and len(game.steps) < _TRIAL_STEPS:
                    game.step({})
            os.write(sys.stdout.fileno(), b"\n")


if __name__ == "__main__":
    _worker_main()
