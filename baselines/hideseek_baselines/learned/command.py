"""`hideseek train`."""

import math
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from hideseek_env.cli import options
from hideseek_env.errors import whole_number
from hideseek_env.scenarios import Scenario, load_scenario, scenario_names

from .settings import checked_settings, located, read_config, with_files

if TYPE_CHECKING:
    from .record import Record
    from .run import Run

_BUDGETS = ("minutes", "steps")


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, show_default=False)


def train(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="SCENARIO", help="A scenario's name or file, or a map; else the config's, or rooms."
        ),
    ] = None,
    *,
    out: Annotated[Path, _option("DIR", "The folder that becomes the policy.")],
    role: Annotated[
        str | None, _option("seeker|hider|both", "The team that learns; else the seeker.")
    ] = None,
    opponent: Annotated[str | None, _option("P", "The other team's policy; else the scenario's.")] = None,
    minutes: Annotated[float | None, _option("M", "Stop after this long. With no budget given, 2.")] = None,
    steps: Annotated[int | None, _option("N", "Stop after this many agent-steps.")] = None,
    config: Annotated[Path | None, _option("FILE", "Settings, which the other options override.")] = None,
    algorithm: Annotated[str | None, _option("ppo|maskable|recurrent", "Which PPO; else maskable.")] = None,
    teacher: Annotated[str | None, _option("P", "A policy to imitate first.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    seed: Annotated[int | None, _option("N", "With --steps, it fixes the weights; else 0.")] = None,
    rules: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Train a seeker, a hider or both with PPO. Ctrl-C stops early, and saves what it has learned."""
    flags = {"role": role, "opponent": opponent, "algorithm": algorithm, "teacher": teacher}
    source, changes, told = read_config(config.expanduser()) if config else (None, {}, {})
    told |= with_files({name: value for name, value in flags.items() if value is not None}, Path())
    told |= _numbers(minutes, steps, seed)
    changes |= with_files(options.parse_rules(rules), Path())
    source = source if scenario is None else located(scenario, Path(), scenario_names())
    folder = out.expanduser().absolute()
    with options.stdout_reserved():
        run, interrupted = _train(source, changes, told, folder, resume)

    record, role = run.record, run.settings.role
    if as_json:
        about = {
            "policy": str(folder),
            "scenario": run.scenario.name,
            "role": role,
            "seed": run.settings.seed,
            "teacher": run.settings.teacher,
        }
        against = "league" if role == "both" else opponent or run.settings.opponent
        result = {"opponent": against, "steps": record.steps, "seconds": record.seconds}
        tests = record.model_dump(include={"curve", "lines", "league"})
        mean_return = None if role == "both" else run.learner.mean_return
        options.print_json(about | result | {"return": mean_return, "interrupted": interrupted} | tests)
    else:
        _show(run)
    if interrupted:
        options.console(stderr=True).print("Interrupted: --resume goes on from here.")
        raise typer.Exit(130)


def _numbers(minutes: float | None, steps: int | None, seed: int | None) -> dict[str, Any]:
    """A budget on the command line replaces both of the config's."""
    if minutes is not None and not 0 < minutes < math.inf:
        raise ValueError(f"--minutes must be a number above 0, not {minutes}")
    if steps is not None:
        whole_number(steps, "--steps", 1, 10**15)
    budget = {"minutes": minutes, "steps": steps} if minutes or steps else {}
    return budget if seed is None else budget | {"seed": whole_number(seed, "--seed", 0, 2**64 - 1)}


def _train(
    source: str | None, changes: dict[str, Any], told: dict[str, Any], folder: Path, resume: bool
) -> tuple["Run", bool]:
    """The run as it ended, and whether Ctrl-C ended it."""
    settings, chosen = checked_settings(told), None if resume else _scenario(source or "rooms", changes)
    try:
        from . import record as records
        from .run import Run
        from .selfplay import SelfPlay
    except ModuleNotFoundError as error:
        raise ValueError(f"training needs hideseek's extra 'train' ({error})") from error

    if chosen is None:
        record, states = records.load_state(folder)
        chosen = _same_run(record, source, changes, told)
        records.require_same_game(folder, chosen)
    else:
        records.require_unused(folder)
        settings.check_players()
        if settings.role != "both" and settings.opponent is None:
            usual = chosen.hider if settings.role == "seeker" else chosen.seeker
            settings = settings.model_copy(update={"opponent": usual})
        record, states = records.Record(scenario=source or "rooms", rules=changes, settings=settings), {}
    run = (SelfPlay if record.settings.role == "both" else Run)(chosen, record, states, folder)
    with records.claimed(folder, record if resume else None):
        return run, _follow(run)


def _scenario(source: str, changes: dict[str, Any]) -> Scenario:
    return load_scenario(source).with_rules(changes)


def _same_run(
    record: "Record", source: str | None, changes: dict[str, Any], told: dict[str, Any]
) -> Scenario:
    """Gives the record any new budget. All else that is told again must be as it was."""
    chosen, before = _scenario(record.scenario, record.rules), record.settings.model_dump()
    was = {"the scenario": record.scenario, **before}
    now = {"the scenario": source or record.scenario, **told}
    for rule, value in changes.items():
        was[f"the rule {rule}"] = (chosen.rules.model_dump() | record.rules).get(rule)
        now[f"the rule {rule}"] = value
    for what, value in now.items():
        if value != was[what] and (what not in _BUDGETS or before["role"] == "both"):
            raise ValueError(f"--resume cannot change {what}: it was {was[what]!r}, and is now {value!r}")
    record.settings = checked_settings(before | told)
    return chosen


def _follow(run: "Run") -> bool:
    """Says whether Ctrl-C ended the run. Without a terminal, there is a line for each tenth."""
    terminal, tenths = options.console(stderr=True), int(10 * run.spent)
    columns = TextColumn("Training"), BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal)
    try:
        with bar, closing(run.updates()) as updates:
            task = bar.add_task("starting", total=1, completed=run.spent)  # type: ignore[arg-type]
            for _ in updates:
                bar.update(task, completed=run.spent, description=_standing(run))
                if not terminal.is_terminal and int(10 * run.spent) > tenths:
                    tenths = int(10 * run.spent)
                    terminal.print(f"{run.spent:4.0%}  {_standing(run)}")
    except KeyboardInterrupt:
        return True
    return False


def _standing(run: "Run") -> str:
    steps, mean_return = f"{run.record.steps:,} steps", run.learner.mean_return
    if mean_return is None:
        return f"{steps}, no episode has ended"
    return f"{steps}, {'score' if run.learner.role == 'seeker' else 'return'} {mean_return:.1f}"


def _show(run: "Run") -> None:
    record, settings, league = run.record, run.settings, run.record.league
    if league:
        table = Table("seekers' score", *(Path(name).name for name in league["hiders"]), box=None)
        for name, scores in zip(league["seekers"], league["scores"], strict=True):
            table.add_row(Path(name).name, *(f"{score:.1f}" for score in scores))
        terminal = options.console()
        terminal.width = sys.maxsize  # To fit a screen, Rich would cut names and numbers short.
        terminal.print(table)
        for role, found in league["exploitability"].items():
            low, high = found["interval"]
            print(
                f"A fresh response to the final {role} gains {found['gain']:.1f} ({low:.1f} to {high:.1f})."
            )
    elif record.curve and record.curve[-1].steps == record.steps and settings.role != "both":
        scores = {"learned": record.curve[-1].score, **record.lines[settings.role]}
        listed = ", ".join(f"{name} {score:.1f}" for name, score in scores.items())
        print(f"Seekers' score on test episodes, by {settings.role}: {listed}")
    who = "both teams" if settings.role == "both" else f"the {settings.role}"
    start = f", starting from imitation of {settings.teacher}" if settings.teacher else ""
    print(f"Trained {who} for {record.seconds:.0f} s{start}: {record.steps:,} steps. Policy: {run.folder}")
