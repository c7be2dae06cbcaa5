"""A recording as a file: JSON, with a line for each row of the map and each step."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from hideseek_env.layout import layout_of
from hideseek_env.maps import format_map, parse_map
from hideseek_env.replay.course import Outcome
from hideseek_env.replay.tableau import printable
from hideseek_env.scenarios import Scenario
from hideseek_env.scenarios.rules import checked_rules
from hideseek_env.world.world import put_actions

FORMAT = "hideseek-recording"
VERSION = 1

# These make a pool of maps, and a recording holds its one map instead.
POOL_RULES = {"generator", "rows", "cols", "boxes", "spots", "pool", "pool_size", "map_seed"}

_MAX_FILE_BYTES = 2**28


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class _Outcome(_Table):
    score: float
    ticks: int
    caught: int
    won: bool
    terminated: bool
    truncated: bool


class _File(_Table):
    format: str
    version: int
    scenario: str
    seeker: str
    hider: str
    seed: int
    outcome: _Outcome
    checksum: str
    rules: dict[str, Any]
    map_name: str
    map: list[str]
    actions: list[Any]


def write(
    scenario: Scenario,
    seed: int,
    actions: np.ndarray,
    seeker: str,
    hider: str,
    outcome: Outcome,
    checksum: str,
) -> Iterator[str]:
    """The file's text, piece by piece."""
    game_map = scenario.maps[0]
    head = {
        "format": FORMAT,
        "version": VERSION,
        "scenario": scenario.name,
        "seeker": seeker,
        "hider": hider,
        "seed": seed,
        "outcome": outcome._asdict(),
        "checksum": checksum,
        "rules": scenario.rules.model_dump(exclude=POOL_RULES),
        "map_name": game_map.name,
        "map": format_map(game_map).rstrip("\n").split("\n"),
    }
    yield json.dumps(head, indent=2).removesuffix("\n}") + ',\n  "actions": ['
    for number, step in enumerate(actions):
        yield f"{',' if number else ''}\n    {json.dumps(step.tolist(), separators=(',', ':'))}"
    yield "\n  ]\n}\n"


def read(path: Path) -> dict[str, Any]:
    """The arguments of `write`. Whoever knows how the file was named adds that to a message."""
    file = _checked(_json(path))
    if pooled := POOL_RULES & file.rules.keys():
        raise ValueError(f"rule {min(pooled)} has no place in a recording, which holds its own map")
    game_map = replace(parse_map("\n".join(file.map), "map"), name=file.map_name)
    scenario = Scenario(file.scenario, checked_rules(file.rules), (game_map,))
    return {
        **file.model_dump(include={"seed", "seeker", "hider", "checksum"}),
        "scenario": scenario,
        "actions": _actions(file.actions, scenario),
        "outcome": Outcome(**file.outcome.model_dump()),
    }


def _json(path: Path) -> Any:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError(f"too large for a recording, whose limit is {_MAX_FILE_BYTES >> 20} MiB")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"cannot read the file: {error.strerror}") from None
    except (UnicodeDecodeError, RecursionError):
        raise ValueError("not a recording, which is JSON in UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not a recording, or not a whole one: {error.msg}") from None


def _checked(data: Any) -> _File:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'not a recording, which has "format": "{FORMAT}"')
    version = data.get("version")
    if isinstance(version, int) and version != VERSION:
        advice = ": upgrade hideseek" if version > VERSION else ""
        raise ValueError(
            f"this is {FORMAT} version {version}, and this release reads version {VERSION}{advice}"
        )
    try:
        return _File.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "input should be an object" if fault["type"] == "model_type" else fault["msg"].lower()
        raise ValueError(f"{printable('.'.join(map(str, fault['loc'])))}: {cause}") from None


def _actions(steps: list[Any], scenario: Scenario) -> np.ndarray:
    sizes = [part.size for part in layout_of(scenario).parts]
    step = np.zeros((len(scenario.agents), len(sizes)) if len(sizes) > 1 else len(scenario.agents), np.int64)
    actions = []
    for number, given in enumerate(steps):
        put_actions(step, given, f"the actions of step {number}")
        if ((step < 0) | (step >= sizes)).any():
            raise ValueError(f"the actions of step {number} are out of range: {given}")
        actions.append(step.astype(np.uint16))
    stacked = np.array(actions, np.uint16).reshape(len(steps), *step.shape)
    stacked.flags.writeable = False
    return stacked
