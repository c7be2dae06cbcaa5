"""Shared by this folder's scripts: prints Markdown tables, and runs a script's commands."""

import sys
from collections.abc import Callable, Iterable, Sequence

import typer


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    first, *rest = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    print(first, "|---|" + "--:|" * (len(headings) - 1), *rest, "", sep="\n")


def run_script(*commands: Callable[..., None]) -> None:
    """Runs the command, or the one that the first argument names. Bad input prints one line and exits."""
    app = typer.Typer(add_completion=False)
    for command in commands:
        app.command()(command)
    try:
        app()
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
