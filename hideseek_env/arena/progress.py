"""Shows on stderr how far a long run has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def counting(unit: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount done. A terminal gets a bar, and a log a few lines."""
    console = Console(stderr=True)
    if shown and console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(unit, total=total)
            yield lambda amount: bar.advance(task, amount)
        return

    done, last_line = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if shown and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            print(f"{done:,} of {total:,} {unit}", file=sys.stderr, flush=True)
            last_line = time.monotonic()

    yield advance
