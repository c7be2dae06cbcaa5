"""`hideseek list`: the names that the other commands and the APIs take."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium
from rich.table import Table

from hideseek_env.cli.options import JsonOption, console, print_json, stdout_reserved
from hideseek_env.lookup import look_up
from hideseek_env.policy import policy_names, roles_of
from hideseek_env.scenarios import BUILT_IN, Rules, load_scenario, scenario_names

Row = dict[str, Any]


def listing(as_json: JsonOption = False) -> None:
    """Show the scenarios, policies, env ids and rules."""
    with stdout_reserved():
        sections = {
            "scenarios": [_described(name, _scenario) for name in scenario_names()],
            "policies": [_described(name, _policy) for name in policy_names()],
            "env_ids": _env_ids(),
            "rules": _rules(),
        }
    if as_json:
        print_json(sections)
        return
    for title, rows in sections.items():
        console().print(_table(title.replace("_", " ").capitalize(), rows), "")


def _described(name: str, describe: Callable[[str], Row]) -> Row:
    """A row for one name. If it fails to load, the row says why, and the rest are still listed."""
    try:
        return {"name": name, **describe(name)}
    except Exception as error:
        return {"name": name, "description": f"Cannot be loaded: {type(error).__name__}: {error}"}


def _scenario(name: str) -> Row:
    scenario = load_scenario(name)
    return {"seeker": scenario.seeker, "hider": scenario.hider, "description": scenario.description}


def _policy(name: str) -> Row:
    policy = look_up(name)
    summary = inspect.cleandoc(policy.__doc__ or "").partition("\n")[0]
    return {"roles": list(roles_of(policy)), "description": summary}


def _env_ids() -> list[Row]:
    return [
        {
            "scenario": scenario or "any",
            "gymnasium": [
                spec.id
                for spec in gymnasium.registry.values()
                if spec.namespace == "HideSeek" and spec.kwargs.get("scenario") == scenario
            ],
            "pettingzoo": f"hideseek/{scenario or 'hideseek'}-v0",
        }
        for scenario in (None, *BUILT_IN)
    ]


def _rules() -> list[Row]:
    drawn = {"name": "map", "default": None, "description": "A map's name or file, or a list of them."}
    return [
        drawn,
        *(
            {"name": name, "default": field.default, "description": field.description}
            for name, field in Rules.model_fields.items()
        ),
    ]


def _table(title: str, rows: list[Row]) -> Table:
    columns = max((list(row) for row in rows), key=len, default=[])
    table = Table(title=title, title_justify="left", title_style="bold", box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column == "name", header_style="dim")
    for row in rows:
        table.add_row(*(_cell(row.get(column, "")) for column in columns))
    return table


def _cell(value: Any) -> str:
    """Formats a value as it would be typed after `--set`."""
    if isinstance(value, str):
        return value
    return ", ".join(value) if isinstance(value, list) else str(value).lower()
