"""`hideseek compare`: every seeker against every hider."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.cli.options import (
    JsonOption,
    ScenarioArgument,
    SeedOption,
    SetOption,
    check_writable,
    console,
    parse_rules,
    print_json,
    working,
)
from hideseek_env.output_files import independent_outputs, replacing
from hideseek_env.scenarios import load_scenario

_PLAYERS = "Comma-separated players: names, checkpoints, folders of runs or module:name."
SeekersOption = Annotated[list[str] | None, typer.Option("--seekers", metavar="P,P", help=_PLAYERS)]
HidersOption = Annotated[list[str] | None, typer.Option("--hiders", metavar="P,P", help=_PLAYERS)]
JobsOption = Annotated[int, typer.Option("--jobs", metavar="N", help="Number of processes.")]


def compare(
    scenario: ScenarioArgument = "rooms",
    seekers: SeekersOption = None,
    hiders: HidersOption = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="Episodes in each match.")] = 1000,
    seed: SeedOption = 0,
    rules: SetOption = None,
    as_json: JsonOption = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each match.")] = None,
    episodes_csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a row for each episode, with its seed.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page, with charts and replays.")
    ] = None,
    jobs: JobsOption = 1,
) -> None:
    """Play every seeker against every hider, on the same seeds and test maps."""
    from hideseek_env import arena  # SciPy is slow to import, and `hideseek --help` imports every command.
    from hideseek_env.arena import comparison_csv, comparison_tables

    files: list[tuple[Path, Callable[[arena.Comparison], str]]] = []
    if csv is not None:
        files.append((csv, comparison_csv.matches_csv))
    if episodes_csv is not None:
        files.append((episodes_csv, comparison_csv.episodes_csv))
    if report is not None:
        from hideseek_env.arena.report import report_html

        files.append((report, report_html))
    if len({check_writable(path).resolve() for path, _ in files}) < len(files):
        raise ValueError("--csv, --episodes-csv and --report each need a file of their own")

    with working("Comparing"):
        game = load_scenario(scenario).with_rules({"pool": "test", **parse_rules(rules)})
        sides = split_players(seekers, "--seekers"), split_players(hiders, "--hiders")
        comparison = arena.compare(game, *sides, episodes, seed, jobs=jobs, pool=game.rules.pool)
        result = comparison.to_dict() if as_json else comparison_tables.tables(comparison)
    with independent_outputs() as attempt:
        with attempt():
            print_json(result) if as_json else console().print(result)
        for path, render in files:
            with attempt(), working(f"Writing {path.name}"):
                write_text(path, render(comparison))


def split_players(lists: list[str] | None, option: str) -> list[str] | None:
    """Splits comma-separated players. A path that exists is one player, even with a comma in it."""
    if lists is None:
        return None
    players = [
        player.strip()
        for text in lists
        for player in ([text] if os.path.exists(text) else text.split(","))  # noqa: PTH110
    ]
    if not all(players):
        raise ValueError(f"{option} has an empty name: write it as in {option} random,still")
    return players


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
