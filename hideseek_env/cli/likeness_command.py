"""`hideseek likeness`: how much runs, or policies, are like people's runs."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.cli.compare_command import split_players
from hideseek_env.cli.options import (
    JsonOption,
    SeedOption,
    SetOption,
    console,
    parse_rules,
    print_json,
    scenario_with,
    working,
)
from hideseek_env.data.player_run import Run, checked_task
from hideseek_env.data.run_loading import load_runs
from hideseek_env.errors import unknown
from hideseek_env.policy import load_policy, policy_names
from hideseek_env.scenarios import load_scenario

_RUNS = "A recording, table or track, a folder or .zip of them, or a policy's name."


def likeness(
    first: Annotated[str, typer.Argument(metavar="FIRST", help=f"The people's runs. {_RUNS}")],
    second: Annotated[
        str | None, typer.Argument(metavar="SECOND", help="The runs to compare with them, in the same forms.")
    ] = None,
    policies: Annotated[
        list[str] | None,
        typer.Option(
            "--policies", metavar="P,P", help="Policies to compare: names, policy files or module:name."
        ),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="seek|hide", help="By default seek, unless the people only hid.")
    ] = None,
    scenario: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policies' scenario. Default: the recorded one.")
    ] = None,
    opponent: Annotated[str | None, typer.Option(metavar="P", help="The policies' opponent.")] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="Episodes for each policy.")] = 100,
    seed: SeedOption = 0,
    rules: SetOption = None,
    heatmaps: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the heatmaps side by side: .png, .svg or .pdf.")
    ] = None,
    as_json: JsonOption = False,
    rmse_seconds: Annotated[
        float | None,
        typer.Option(metavar="S", min=0.001, help="The time that RMSE covers. The thesis's is 2."),
    ] = None,
    tells: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot what gives each set away: .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Measure how much runs, or policies, are like people's runs."""
    from hideseek_env.likeness import likeness_report, play_like, play_runs, scoring

    for picture in filter(None, (heatmaps, tells)):
        likeness_report.check_picture(picture)
    if heatmaps and tells and heatmaps.resolve() == tells.resolve():
        raise ValueError(f"{tells}: --heatmaps and --tells need a file each")
    named = [name for name in (first, second) if name is not None]
    players = [name for name in named if re.fullmatch(r"[\w-]+", name) and not os.path.lexists(name)]
    if misspelt := set(players) - set(policy_names()):
        raise unknown("file, folder or policy", min(misspelt), policy_names())
    files = [name for name in named if name not in players]
    players += split_players(policies, "--policies") or []
    changes = parse_rules(rules)
    if not players and (scenario or opponent or changes):
        raise ValueError(
            "--scenario, --opponent and --set apply only to policies, and none is named: "
            "a prior's or a checkpoint's file goes after --policies"
        )

    with working("Measuring likeness"):
        for player in players:
            load_policy(player)
        game = None if scenario is None else load_scenario(scenario)
        given = [(name, _runs_in(name)) for name in files]
        if not given:
            reference, chosen = players.pop(0), checked_task(task or "seek")
            game, changes = scenario_with(scenario or "rooms", rules), {}
            given = [(reference, play_runs(reference, game, chosen, opponent, episodes, seed))]
            seed = (seed + 1) % 2**64  # So that the other sets play different episodes.
        people = next(iter(scoring.split_into_sets(given, task).values()))
        for player in players:
            given.append((player, play_like(player, people, game, opponent, episodes, seed, **changes)))
        result = scoring.score_sets(
            scoring.split_into_sets(given, people[0].task), seed, rmse_seconds=rmse_seconds
        )
    try:
        if as_json:
            print_json(result.to_dict())
        else:
            console().print(likeness_report.tables(result))
    finally:  # Draw the pictures even if stdout's pipe was closed.
        if heatmaps is not None:
            result.draw(heatmaps)
        if tells is not None:
            result.draw_tells(tells)


def _runs_in(name: str) -> list[Run]:
    try:
        return load_runs(name)
    except ValueError as error:
        fault = error
    with suppress(ValueError, ImportError):
        load_policy(name)
        fault = ValueError(f"{name} holds a policy, and no runs: give it as --policies {name}")
    raise fault
