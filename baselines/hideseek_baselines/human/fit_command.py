"""The command `hideseek fit`, which fits a prior or a population to recordings."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from hideseek_env.cli.options import JsonOption, check_writable, console, print_json, working
from hideseek_env.data.player_run import Run
from hideseek_env.data.run_loading import load_runs
from hideseek_env.errors import unknown
from hideseek_env.policy import policy_names

from .fitting import MIN_CHOICES, ChoiceFit, Fit, fit_prior, pluralize
from .persona.population import Population, is_population
from .persona.population_fitting import fit_population
from .prior import SHIPPED, Prior, is_prior

_Report = tuple[
    Prior | Population, dict[str, Any], list[str]
]  # What was fitted, its JSON entries, and notes.
_TASK_NAMES = {"seek": "Seeking", "hide": "Hiding"}
_RUNS_HELP = "Recordings, CSV tables or text files of x and z; or folders or zip archives of them."


def fit(
    paths: Annotated[list[Path], typer.Argument(metavar="RUNS...", help=_RUNS_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, such as prior.json.")],
    everyone: Annotated[bool, typer.Option("--everyone", help="Fit policies' runs too.")] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Fit only distance, turn and recency.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file of the same kind.")] = False,
    as_json: JsonOption = False,
    played_by: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fit only this policy's runs, or those of 'rehearsal'."),
    ] = None,
    population: Annotated[
        bool, typer.Option("--population", help="Fit a population like persona's, from recordings.")
    ] = False,
) -> None:
    """Fit how people choose places and move, and write a prior or a population that plays as a policy."""
    if paper and population:
        raise ValueError("--paper fits a prior, so it cannot go with --population")
    if str(out) in (*policy_names(), *SHIPPED):
        raise ValueError(f"{out}: that name would play a shipped policy or prior, not yours: try {out}.json")
    is_replaceable = is_population if population else is_prior
    if (file := check_writable(out)).is_file() and not (force and is_replaceable(file)):
        advice = ", or add --force" if is_replaceable(file) else ""
        raise ValueError(f"{out}: the file is already there: choose another name{advice}")
    with working("Reading the runs"):
        found = load_runs(paths)
    if played_by is not None:
        runs = _played_by(played_by, found)
    elif not (runs := [run for run in found if everyone or run.is_person is not False]):
        raise ValueError(
            "no person played these runs: add --everyone, or for a rehearsal --played-by rehearsal"
        )
    with working("Fitting"):
        model, parts, notes = _population_report(runs) if population else _prior_report(runs, paper)
    model.save(out)
    if left_out := len(found) - len(runs):
        whose = "other players." if played_by else "policies. --everyone takes them in."
        notes.append(f"Left out: {pluralize(left_out, 'run')} of {whose}")
    if as_json:
        kind = "population" if population else "prior"
        print_json({kind: str(out), "runs": len(runs), "left_out": left_out, **parts, "notes": notes})
    else:
        console().print(f"Wrote {out}, from {model.source}.", *notes, sep="\n")


def _prior_report(runs: list[Run], paper: bool) -> _Report:
    fitted = fit_prior(runs, paper)
    parts = {"seek": asdict(fitted.seek), "hide": asdict(fitted.hide), "segments": fitted.segments}
    notes = [
        _describe_choice_fit("Seeking", fitted.seek),
        _describe_choice_fit("Hiding", fitted.hide),
        _describe_path_fit(fitted),
    ]
    return fitted.prior, parts, notes


def _population_report(runs: list[Run]) -> _Report:
    fitted = fit_population(runs)
    notes = [
        f"{_TASK_NAMES[each.task]}, {each.perspective.replace('_', ' ')}: fitted on {each.steps:,} steps and "
        f"{pluralize(each.choices, 'choice')} of place by {pluralize(len(each.traits), 'player')}."
        for each in fitted.styles
    ]
    if not fitted.population.hide:
        notes.append("Hiding: not fitted, as too few steps show it. It hides by its model of searching.")
    if unrecorded := sum(run.recording is None for run in runs):
        notes.append(
            f"Not used: {pluralize(unrecorded, 'run')} from tables or tracks, which do not show sight."
        )
    return fitted.population, {"styles": [*map(asdict, fitted.styles)]}, notes


def _played_by(name: str, runs: list[Run]) -> list[Run]:
    """Selects the runs that no person played and whose recording gives their team this name."""
    by_name = defaultdict(list)
    for run in runs:
        if run.recording and not run.is_person:
            by_name[run.recording.seeker if run.task == "seek" else run.recording.hider].append(run)
    if not by_name:
        raise ValueError("no recording here has a policy's run")
    if name not in by_name:
        raise unknown("player", name, by_name)
    return by_name[name]


def _describe_choice_fit(task: str, fitted: ChoiceFit) -> str:
    if fitted.fitted is None:
        too_few = f"it takes {MIN_CHOICES} choices among several places, and the runs show {fitted.choices}"
        cause = too_few if fitted.runs else "no run shows it"
        instead = (
            "It keeps the shipped choices" if task == "Seeking" else "It hides by its model of searching"
        )
        return f"{task}: not fitted, as {cause}. {instead}."
    passed = f" Of those, {fitted.passed:,} are places passed, in runs with no choices." * bool(fitted.passed)
    return (
        f"{task}: fitted on {fitted.choices:,} choices.{passed} They cost {fitted.fitted:.2f} nats each as "
        f"fitted, {fitted.shipped:.2f} by the shipped prior and {fitted.uniform:.2f} by uniform choice."
    )


def _describe_path_fit(fitted: Fit) -> str:
    if not fitted.segments:
        return "Moving: not fitted, as no path gave a segment. It keeps the shipped shapes."
    few = " That is few, so the shipped shapes stay too." * bool(fitted.prior.shapes)
    return f"Moving: its library has {pluralize(fitted.segments, 'segment')} of the paths.{few}"
