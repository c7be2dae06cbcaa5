"""What commands share. A command in another package can use it too:

def mine(scenario: ScenarioArgument = "rooms", rules: SetOption = None, as_json: JsonOption = False) -> None:
    chosen = scenario_with(scenario, rules)
"""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Annotated, Any, get_args

import typer
from pydantic import BaseModel
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from hideseek_env.replay.output import check_writable
from hideseek_env.scenarios import Rules, Scenario, load_scenario

__all__ = [
    "JsonOption",
    "ScenarioArgument",
    "SeedOption",
    "SetOption",
    "check_writable",
    "console",
    "parse_rules",
    "print_json",
    "progress",
    "scenario_with",
    "stdout_reserved",
]

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A scenario's name, a scenario file or a map file.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="RULE=VALUE", help="Overrides a rule. Can be repeated.")
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="The same seed gives the same games.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LIST_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,\s][^,]*)""")


def scenario_with(name: str, settings: Sequence[str] | None) -> Scenario:
    """The scenario of a command line, with its `--set` options applied."""
    scenario, rules = load_scenario(name), parse_rules(settings)
    return scenario.with_rules(rules) if rules else scenario


def parse_rules(settings: Sequence[str] | None) -> dict[str, Any]:
    """Each `rule=value` as an entry. Of two for one rule, the later holds."""
    return parse_assignments(settings, Rules, "--set takes rule=value, as in clock=100")


def parse_assignments(texts: Sequence[str] | None, model: type[BaseModel], usage: str) -> dict[str, Any]:
    """Each `name=value` as an entry, for the fields of a model."""
    values, fields = {}, model.model_fields
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise ValueError(f"{usage}, not {text!r}")
        name = name.replace("-", "_")
        is_choice = name in fields and value in get_args(fields[name].annotation)
        values[name] = value if is_choice else parse_value(value)  # In capture=none, the word is the value.
    return values


def parse_value(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    if text[0] == "[" and text[-1] == "]":
        return [parse_value(item.strip()) for item in _LIST_ITEM.findall(text[1:-1])]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def console(stderr: bool = False) -> Console:
    """Prints text as it is: users' names hold no markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Sends what users' policies print to stderr, so that stdout holds the result alone."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A bar on stderr, if that is a terminal. Gives a function that advances it by an amount."""
    terminal = console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=terminal,
        transient=True,
        disable=not terminal.is_terminal,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
