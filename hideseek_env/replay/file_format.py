"""Reads and writes recording files: JSON, with a line for each row of the map and each step."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from hideseek_env.documents import check_version
from hideseek_env.errors import printable, unknown
from hideseek_env.layout import layout_of
from hideseek_env.maps import format_map, parse_map
from hideseek_env.replay.episode import Outcome
from hideseek_env.scenarios import Scenario
from hideseek_env.scenarios.rules import POOL_RULES, checked_rules
from hideseek_env.world.world import put_actions

FORMAT = "hideseek-recording"
VERSION = 2  # Version 1 has no `people`.

MAX_FILE_BYTES = 2**28


class OtherFileError(ValueError):
    """The file is of another kind altogether, rather than a damaged file of the expected kind."""


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class _Outcome(_StrictModel):
    score: float
    ticks: int
    caught: int
    won: bool
    terminated: bool
    truncated: bool


class _File(_StrictModel):
    format: str
    version: int
    scenario: str
    seeker: str
    hider: str
    people: dict[str, str] = {}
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
    people: Mapping[str, str],
) -> Iterator[str]:
    """Yields the file's text in pieces."""
    game_map = scenario.maps[0]
    head = {
        "format": FORMAT,
        "version": VERSION,
        "scenario": scenario.name,
        "seeker": seeker,
        "hider": hider,
        "people": dict(people),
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


def checked_people(people: Mapping[str, str], scenario: Scenario) -> dict[str, str]:
    if not isinstance(people, Mapping):
        raise ValueError(f"people must be a dict from agent to id, not {brief(people)}")
    for agent, person in people.items():
        if agent not in scenario.agents:
            raise ValueError(f"people: {unknown('agent', agent, scenario.agents)}")
        if not isinstance(person, str) or not person:
            raise ValueError(f"people: the id of {agent} must be some text, not {brief(person)}")
    return dict(people)


def content_of(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read the file: {error.strerror}") from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"too large: the limit is {MAX_FILE_BYTES >> 20} MiB")


def read(content: bytes) -> dict[str, Any]:
    """Parses a file into the arguments of `write`. The caller adds the file's name to any error."""
    file = _checked(_json(content))
    if pooled := POOL_RULES & file.rules.keys():
        raise ValueError(f"rule {min(pooled)} has no place in a recording, which holds its own map")
    game_map = replace(parse_map("\n".join(file.map), "map"), name=file.map_name)
    scenario = Scenario(file.scenario, checked_rules(file.rules), (game_map,))
    return {
        **file.model_dump(include={"seed", "seeker", "hider", "checksum", "people"}),
        "scenario": scenario,
        "actions": _actions(file.actions, scenario),
        "outcome": Outcome(**file.outcome.model_dump()),
    }


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (UnicodeDecodeError, RecursionError):
        raise ValueError("not a recording, which is JSON in UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not a recording, or not a whole one: {error.msg}") from None


def _checked(data: Any) -> _File:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise OtherFileError(f'not a recording, which has "format": "{FORMAT}"')
    check_version(data.get("version", VERSION), VERSION)  # A missing version is reported below.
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
