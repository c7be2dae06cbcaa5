"""Compiles the engine and policies in a worker process, so that running games never wait for the GIL.

The worker fills Numba's disk cache, from which the server then loads quickly.
"""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from hideseek_env.scenarios import Scenario
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.web.worker_process import WorkerProcess

T = TypeVar("T")

_TRIAL_STEPS = 20


class Precompiler:
    def __init__(self) -> None:
        self._queue, self._worker = ThreadPoolExecutor(1), WorkerProcess()
        self._jobs: dict[object, Future[None]] = {}

    async def precompile(self, scenario: Scenario, policies: Mapping[str, ListedPolicy]) -> None:
        """Waits until this game is compiled. If a policy fails, the real game reports the error."""
        in_server = {role: listed for role, listed in policies.items() if not listed.has_own_process}
        key = (scenario.name, *in_server.items())
        if key not in self._jobs:
            self._jobs[key] = self._queue.submit(self._compile, scenario, in_server)
        await asyncio.shield(asyncio.wrap_future(self._jobs[key]))

    def _compile(self, scenario: Scenario, policies: Mapping[str, ListedPolicy]) -> None:
        # Errors are dropped in the job, as asyncio would log one that no game is left to await.
        with suppress(ValueError, ChildProcessError):
            self._worker.call(_play_trial, scenario, policies)

    async def call(self, function: Callable[..., T], *args: Any) -> T:
        """Calls a function that may compile, in the worker."""
        return await asyncio.wrap_future(self._queue.submit(self._worker.call, function, *args))

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        self._worker.close()


def _play_trial(scenario: Scenario, policies: Mapping[str, ListedPolicy]) -> None:
    game = LiveGame(scenario, None, policies)
    while not game.over and len(game.steps) < _TRIAL_STEPS:
        game.step({})
        game.plan()
