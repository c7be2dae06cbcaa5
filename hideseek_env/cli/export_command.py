"""`hideseek export`: episodes as a Minari data set."""

from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.cli.options import (
    JsonOption,
    SetOption,
    console,
    print_json,
    scenario_with,
    working,
)
from hideseek_env.cli.run_command import HiderOption, SeekerOption


def export(
    dataset_id: Annotated[
        str, typer.Option("--id", metavar="ID", help="The new data set's id, as in hideseek/mine-v0.")
    ],
    scenario: Annotated[
        str | None,
        typer.Argument(metavar="SCENARIO", help="A scenario's name or file, or a map file. Default: rooms."),
    ] = None,
    role: Annotated[str, typer.Option(metavar="seeker|hider", help="Whose episodes to store.")] = "seeker",
    seeker: SeekerOption = None,
    hider: HiderOption = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="Number of games. Default: 100.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same games.")] = None,
    rules: SetOption = None,
    recordings: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Take the games of this file or folder instead. Can be repeated."),
    ] = None,
    only_people: Annotated[
        bool, typer.Option("--only-people", help="Leave out what policies played.")
    ] = False,
    obs_dtype: Annotated[
        str, typer.Option(metavar="float32|uint8", help="The observations' type.")
    ] = "float32",
    as_json: JsonOption = False,
) -> None:
    """Store players' episodes, or those of recordings, as a Minari data set."""
    from hideseek_env.data.minari_export import export_play, export_recordings  # Slow to import.

    play = {"SCENARIO": scenario, "--seeker": seeker, "--hider": hider, "--games": games, "--seed": seed}
    given = [name for name, value in (play | {"--set": rules}).items() if value is not None]
    if recordings and given:
        raise ValueError(f"{given[0]} is for new games, and has no meaning with --recordings")
    if only_people and not recordings:
        raise ValueError("--only-people needs --recordings")
    with working("Exporting"):
        if recordings:
            dataset = export_recordings(
                dataset_id, recordings, role=role, only_people=only_people, obs_dtype=obs_dtype, progress=True
            )
        else:
            game = scenario_with("rooms" if scenario is None else scenario, rules), seeker, hider
            dataset = export_play(
                dataset_id,
                *game,
                100 if games is None else games,
                seed or 0,
                role=role,
                obs_dtype=obs_dtype,
                progress=True,
            )
    path, episodes, steps = dataset.storage.data_path.parent, dataset.total_episodes, dataset.total_steps
    if as_json:
        print_json({"id": dataset_id, "path": str(path), "episodes": episodes, "steps": steps})
    else:
        console().print(f"{dataset_id}: {episodes:,} episodes and {steps:,} steps, in {path}", soft_wrap=True)
