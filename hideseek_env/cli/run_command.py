"""`hideseek run`: one episode between two policies."""

from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.cli.options import (
    JsonOption,
    ScenarioArgument,
    SeedOption,
    SetOption,
    scenario_with,
    working,
)
from hideseek_env.cli.replay_command import (
    GifOption,
    HeatOption,
    Outputs,
    SpeedOption,
    VideoOption,
    ViewOption,
)
from hideseek_env.replay import record

_POLICY = "a name, a checkpoint or module:name. Default: the scenario's own."
SeekerOption = Annotated[str | None, typer.Option(metavar="POLICY", help=f"Plays the seekers: {_POLICY}")]
HiderOption = Annotated[str | None, typer.Option(metavar="POLICY", help=f"Plays the hiders: {_POLICY}")]


def run(
    scenario: ScenarioArgument = "rooms",
    seeker: SeekerOption = None,
    hider: HiderOption = None,
    seed: SeedOption = 0,
    rules: SetOption = None,
    gif: GifOption = None,
    video: VideoOption = None,
    record_to: Annotated[
        Path | None, typer.Option("--record", metavar="FILE", help="Write a recording, for `replay`.")
    ] = None,
    view: ViewOption = None,
    heat: HeatOption = None,
    speed: SpeedOption = 1.0,
    as_json: JsonOption = False,
) -> None:
    """Play one episode: in the terminal, or to files."""
    outputs = Outputs(gif, video, record_to, view, heat, speed, as_json)
    with working("Playing"):
        chosen = scenario_with(scenario, rules)
        outputs.check(chosen)
        recording = record(chosen, seeker, hider, seed)
    outputs.write(recording)
