"""Notices a compile that takes long. A load from the disk cache, however slow, is not one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any

from numba.core import event

SLOW_SECONDS = 2.0


class _Listener(event.Listener):
    """The first event is the kernel's own. Later ones are for the functions that it calls."""

    def __init__(self, report: Callable[[bool], None]) -> None:
        self._report = report
        self.timer: Timer | None = None

    def on_start(self, started: Any) -> None:
        if self.timer is None:
            is_cached = started.data["dispatcher"].stats.cache_path is not None
            self.timer = Timer(SLOW_SECONDS, self._report, [is_cached])
            self.timer.start()

    def on_end(self, ended: Any) -> None:
        pass


@contextmanager
def if_compile_is_slow(report: Callable[[bool], None]) -> Iterator[None]:
    """Calls `report` once during a slow compile, with whether the result will be cached on disk."""
    with event.install_listener("numba:compile", _Listener(report)) as listener:
        try:
            yield
        finally:
            if listener.timer:
                listener.timer.cancel()
                listener.timer.join()
