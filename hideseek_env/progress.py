"""Reports the progress of a long task on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Shows a bar, if stderr is a terminal. Yields a function that advances it by an amount."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


@contextmanager
def progress_reporter(unit: str, total: int, enabled: bool) -> Iterator[Callable[[int], None]]:
    """Like `progress_bar`, but a log that is not a terminal gets a line now and then."""
    if enabled and Console(stderr=True).is_terminal:
        with progress_bar(unit, total) as advance_bar:
            yield advance_bar
        return

    done, last_line = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if enabled and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            print(f"{done:,} of {total:,} {unit}", file=sys.stderr, flush=True)
            last_line = time.monotonic()

    yield advance
