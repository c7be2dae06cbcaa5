"""`hideseek suite`: one score for each player, against frozen opponents."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.cli.compare_command import (
    HidersOption,
    JobsOption,
    SeekersOption,
    split_players,
    write_text,
)
from hideseek_env.cli.options import JsonOption, check_writable, console, print_json, working
from hideseek_env.output_files import independent_outputs


def suite(
    name: Annotated[str, typer.Argument(metavar="SUITE", help="A suite's name or file.")] = "standard-v1",
    seekers: SeekersOption = None,
    hiders: HidersOption = None,
    jobs: JobsOption = 1,
    as_json: JsonOption = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write suite.md and suite.json there.")
    ] = None,
) -> None:
    """Score players against frozen opponents. With none named, scores every registered policy."""
    from hideseek_env.arena import run_suite, suite_tables  # Slow to import.

    if out is not None:
        _prepare(out.expanduser())
    with working("Scoring"):
        scores = run_suite(split_players(seekers, "--seekers"), split_players(hiders, "--hiders"), name, jobs)
    with independent_outputs() as attempt:
        with attempt():
            print_json(scores) if as_json else console().print(suite_tables.tables(scores))
        if out is not None:
            command = ["hideseek", "suite", name]
            for option, values in (("--seekers", seekers), ("--hiders", hiders)):
                command += [word for value in values or () for word in (option, value)]
            command += ["--jobs", str(jobs), "--out", str(out)]
            with attempt():
                write_text(out / "suite.json", json.dumps(scores, indent=2, allow_nan=False) + "\n")
            with attempt():
                write_text(out / "suite.md", suite_tables.markdown(scores, shlex.join(command)))


def _prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{folder}: cannot make the folder: {error.strerror}") from None
    for name in ("suite.json", "suite.md"):
        check_writable(folder / name)
