"""What the scripts of this folder share: Markdown tables, and one line for bad input."""

import sys
from collections.abc import Callable, Iterable, Sequence

import typer


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    first, *rest = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    print(first, "|---|" + "--:|" * (len(headings) - 1), *rest, "", sep="\n")


def run_script(*commands: Callable[..., None]) -> None:
    """Of several, the first argument names one."""
    app = typer.Typer(add_completion=False)
    for command in commands:
        app.command()(command)
    try:
        app()
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
