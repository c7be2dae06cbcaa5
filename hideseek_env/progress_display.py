"""Shows the running tasks on stderr: as bars in a terminal, and otherwise as a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

from hideseek_env.errors import printable

SECONDS_BETWEEN_LINES = 10.0


class ProgressDisplay:
    """A thread of its own updates it, so it goes on even while a task does not advance."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bars = Progress(
            _LabelColumn(),
            BarColumn(20),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_interactive,
        )

    @contextmanager
    def shown(self) -> Iterator[Self]:
        if not self._bars.disable:
            with self._bars:
                yield self
            return
        closed = Event()
        writer = Thread(target=self._write_lines, args=[closed], daemon=True)
        writer.start()
        try:
            yield self
        finally:
            closed.set()
            writer.join()

    @contextmanager
    def task(self, description: Any, unit: str, total: float | None) -> Iterator[Callable[[float], None]]:
        task = self._bars.add_task(description, total=total, unit=unit)
        try:
            yield partial(self._bars.advance, task)
        finally:
            self._bars.remove_task(task)

    def _write_lines(self, closed: Event) -> None:
        began = time.monotonic()
        while not closed.wait(SECONDS_BETWEEN_LINES):
            if labels := ": ".join(map(_label, self._bars.tasks)):
                print(
                    f"{printable(labels)}, after {time.monotonic() - began:,.0f} s",
                    file=sys.stderr,
                    flush=True,
                )


class _LabelColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(printable(_label(task)))


def _label(task: Task) -> str:
    """As in "Playing", "20 files", "20 of 1,000 episodes" or "Drawing a.gif: 20 of 200"."""
    if callable(task.description):
        return task.description()
    count = f"{task.completed:,.0f}" if task.total is None else f"{task.completed:,.0f} of {task.total:,.0f}"
    if unit := task.fields["unit"]:
        return f"{count} {unit}"
    return f"{task.description}: {count}" if task.total or task.completed else task.description
