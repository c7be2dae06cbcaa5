"""Calls functions in another Python process, so that they cannot hold the server's GIL."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_NICENESS = 10  # When the cores are busy, the server goes first.


class WorkerProcess:
    """It starts at the first call, and again after a crash. Calls from several threads take turns."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._calling, self._starting = threading.Lock(), threading.Lock()
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return self._calling.locked()

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """Blocks until `function` returns. Any failure but a ValueError is raised as a ChildProcessError."""
        job = pickle.dumps((function, args))
        with self._calling:
            process = self._running_process()
            assert process.stdin and process.stdout
            try:
                pickle.dump(job, process.stdin)
                process.stdin.flush()
                result, error = pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                process.kill()
                raise ChildProcessError(f"a worker process ended with status {process.wait()}") from None
        if error:
            raise error
        return result

    def close(self) -> None:
        """Kills the process, which also ends a call that is under way."""
        with self._starting:
            self._is_closed = True
            if self._process:
                self._process.kill()
                self._process.wait()

    def _running_process(self) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._is_closed:
                raise ChildProcessError("the worker process is closed")
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    # These keep Ctrl-C from the worker, on POSIX and Windows. It exits when its input closes.
                    process_group=0 if os.name == "posix" else None,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            return self._process


def _answer(job: bytes) -> bytes:
    try:
        function, args = pickle.loads(job)
        return pickle.dumps((function(*args), None))
    except ValueError as error:
        return pickle.dumps((None, ValueError(str(error))))
    except Exception:
        return pickle.dumps((None, ChildProcessError(traceback.format_exc())))


def _worker_main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a policy prints must not mix with the answers.
    sys.stdout = sys.stderr
    with suppress(EOFError, OSError):
        while True:
            answers.write(_answer(pickle.load(sys.stdin.buffer)))
            answers.flush()


if __name__ == "__main__":
    _worker_main()
