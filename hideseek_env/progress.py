"""Reports the progress of long work on stderr.

The outermost task opens a display, and tasks inside it join that display. Code that has no option `progress`
only joins, so it reports to a command's user and stays silent in a program.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hideseek_env.progress_display import ProgressDisplay

T = TypeVar("T")
Advance = Callable[[float], None]
Description = str | Callable[[], str]  # A function gives the task's whole label, each time that it is shown.

_display: "ContextVar[ProgressDisplay | None]" = ContextVar("display", default=None)


def progress_bar(description: Description, total: float | None = None) -> AbstractContextManager[Advance]:
    """Shows a task while the block runs. Yields a function that advances it by an amount."""
    return _task(description, "", total, True)


def progress_reporter(
    unit: str, total: int | None, enabled: bool | None = None
) -> AbstractContextManager[Advance]:
    """Like `progress_bar`, for a count of units. By default it is shown only inside another task."""
    return _task("", unit, total, enabled)


def tracked(items: Iterable[T], unit: str) -> Iterator[T]:
    """Yields the items, and inside another task reports how many are done."""
    with progress_reporter(unit, len(items) if isinstance(items, Sized) else None) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def _task(
    description: Description, unit: str, total: float | None, enabled: bool | None
) -> Iterator[Advance]:
    with ExitStack() as stack:
        display = None if enabled is False else _display.get()
        if enabled and display is None:
            from hideseek_env.progress_display import ProgressDisplay  # Rich is slow to import.

            display = stack.enter_context(ProgressDisplay().shown())
            stack.callback(_display.reset, _display.set(display))
        yield stack.enter_context(display.task(description, unit, total)) if display else lambda amount: None
