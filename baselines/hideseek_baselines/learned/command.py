"""`hideseek train`."""

import math
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from hideseek_env.cli import options
from hideseek_env.errors import whole_number
from hideseek_env.policy import load_policy
from hideseek_env.view import ROLES, team_of

from .checkpoint import FILE_NAME
from .settings import Settings

if TYPE_CHECKING:
    from . import ppo

_USUAL_MINUTES = 2.0


def train(
    scenario: options.ScenarioArgument = "rooms",
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that becomes the policy.")],
    role: Annotated[str, typer.Option(metavar="seeker|hider", help="The team that learns.")] = "seeker",
    opponent: Annotated[
        str | None, typer.Option(metavar="P", help="The other team's policy; else the scenario's.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Stop after this long. Without --steps, 2.")
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many agent-steps.")] = None,
    seed: options.SeedOption = 0,
    rules: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Train a seeker or a hider with PPO. Ctrl-C stops early, and saves what it has learned."""
    settings = _settings(role, minutes, steps, seed)
    chosen, other = options.scenario_with(scenario, rules), ROLES[1 - team_of(role)]
    opponent = getattr(chosen, other) if opponent is None else opponent
    with options.stdout_reserved():
        load_policy(opponent, other)
        trainer, file = _trainer(), _claim(out)
        last, interrupted = _follow(trainer(chosen, opponent, settings), role)
    if file.exists():
        file = file.with_stem(f"{file.stem}-{secrets.token_hex(4)}")
        options.console(stderr=True).print(f"Another run has written to {out} meanwhile: its policy is kept.")
    last.checkpoint.save(file)

    policy, done = file.parent if file.name == FILE_NAME else file, last.checkpoint.metadata.steps
    if as_json:
        run = {
            "policy": str(policy),
            "scenario": chosen.name,
            "role": role,
            "opponent": opponent,
            "seed": seed,
        }
        result = {"steps": done, "seconds": last.seconds, "return": last.mean_return}
        options.print_json({**run, **result, "interrupted": interrupted})
    else:
        print(f"Trained the {role} for {last.seconds:.0f} s: {_standing(last, role)}. Policy: {policy}")
    if interrupted:
        raise typer.Exit(130)


def _settings(role: str, minutes: float | None, steps: int | None, seed: int) -> Settings:
    if role == "both":
        raise ValueError(
            "--role both (self-play) is not available: train a seeker or a hider, with --opponent"
        )
    if minutes is not None and not 0 < minutes < math.inf:
        raise ValueError(f"--minutes must be a number above 0, not {minutes}")
    return Settings(
        role=role,
        seed=whole_number(seed, "--seed", 0, 2**64 - 1),
        minutes=_USUAL_MINUTES if minutes is None and steps is None else minutes,
        steps=None if steps is None else whole_number(steps, "--steps", 1, 10**15),
    )


def _trainer() -> Callable[..., Iterator["ppo.Progress"]]:
    try:
        from .ppo import train
    except ModuleNotFoundError as error:
        raise ValueError(f"training needs hideseek's extra 'train' ({error})") from error
    return train


def _claim(out: Path) -> Path:
    """The policy's file, once it is sure to be new and writable."""
    file = out.expanduser().absolute() / FILE_NAME
    try:
        if file.exists():
            raise ValueError(f"{out} already holds a policy: choose another folder, or delete {file}")
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{out}: cannot make the folder: {error.strerror}") from None
    return options.check_writable(file)


def _follow(run: Iterator["ppo.Progress"], role: str) -> tuple["ppo.Progress", bool]:
    """The last update, and whether Ctrl-C made it the last. Without a terminal, a line for each tenth."""
    terminal, last, tenths = options.console(stderr=True), None, 0
    columns = TextColumn("Training"), BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    try:
        with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as bar:
            task = bar.add_task("starting", total=1)
            for last in run:
                bar.update(task, completed=last.spent, description=_standing(last, role))
                if not terminal.is_terminal and int(10 * last.spent) > tenths:
                    tenths = int(10 * last.spent)
                    terminal.print(f"{last.spent:4.0%}  {_standing(last, role)}")
    except KeyboardInterrupt:
        if last is None:
            raise
    assert last is not None
    return last, last.spent < 1


def _standing(progress: "ppo.Progress", role: str) -> str:
    steps = f"{progress.checkpoint.metadata.steps:,} steps"
    if progress.mean_return is None:
        return f"{steps}, no episode has ended"
    return f"{steps}, {'score' if role == 'seeker' else 'return'} {progress.mean_return:.1f}"
