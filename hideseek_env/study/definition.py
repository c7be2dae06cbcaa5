"""Reads and checks a study's file. The defaults are the design of Cenkner, Bulitko and Spetch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError, field_validator

from hideseek_env.documents import read_text, resolve_path, versioned_table
from hideseek_env.errors import prefixed_errors, unknown
from hideseek_env.scenarios import Scenario, load_scenario
from hideseek_env.web.database import Pace
from hideseek_env.web.offered_games import OfferedGames

VERSION = 2  # It adds `completion_code`.
ROLE_OF_TASK = {"hide": "hider", "seek": "seeker"}

Task = Literal["hide", "seek"]
_Name = Annotated[str, Field(min_length=1, max_length=200)]


class Trial(NamedTuple):
    task: str
    room: str


class Room(BaseModel, extra="forbid", strict=True, frozen=True):
    scenario: _Name = "objects"
    rules: dict[str, Any] = {}


class Definition(BaseModel, extra="forbid", strict=True, frozen=True):
    title: _Name = "Person or computer?"
    agents: list[_Name] = Field(["a1", "a2", "a3", "a4"], min_length=1, max_length=12)
    policies: dict[_Name, dict[Task, _Name]] = {}  # Policies by task, where not the agent's own name.
    tasks: list[Task] = Field(["hide", "seek"], min_length=1)
    rooms: dict[_Name, Room] = Field(
        {name: Room(rules={"map": name}) for name in ("office", "plain")}, min_length=1, max_length=12
    )
    known: int = Field(5, ge=0, le=20)
    tests: int = Field(10, ge=2, le=40)
    paces: list[Pace] = Field(["real-time"], min_length=1)
    speed: float = Field(2.0, ge=0.25, le=100)
    detect: float = Field(0.6, ge=0.51, le=0.99)
    completion_code: _Name | None = None

    @field_validator("agents", "tasks")
    @classmethod
    def _no_duplicates(cls, names: list[str]) -> list[str]:
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]!r} is listed twice")
        return names

    @property
    def trials(self) -> list[Trial]:
        return [Trial(task, room) for task in self.tasks for room in self.rooms]

    @property
    def clips_per_trial(self) -> int:
        return self.known + self.tests

    @property
    def votes_per_task(self) -> int:
        return self.tests * len(self.rooms)


@dataclass(frozen=True)
class StudyFile:
    path: Path
    definition: Definition
    scenarios: dict[str, Scenario]  # By room.
    sources: dict[str, dict[str, str]]  # By agent and task, for `load_policy`. Files may not exist yet.


def read_study(path: Path, offered: OfferedGames) -> StudyFile:
    """Reads a study file. Offered scenarios and policies keep their names, and the server's rules."""
    text = read_text(path)
    with prefixed_errors(path):
        definition = _validate(versioned_table(text, VERSION))
        for agent in definition.policies.keys() - definition.agents:
            raise unknown("agent in policies", agent, definition.agents)
        scenarios = {
            name: _scenario(name, room, path.parent, offered) for name, room in definition.rooms.items()
        }
    sources: dict[str, dict[str, str]] = {
        agent: {
            task: _source(definition.policies.get(agent, {}).get(task, agent), path.parent, offered)
            for task in definition.tasks
        }
        for agent in definition.agents
    }
    return StudyFile(path, definition, scenarios, sources)


def _validate(values: dict[str, Any]) -> Definition:
    try:
        return Definition.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    *table, key = (part for part in first["loc"] if isinstance(part, str) and part != "[key]")
    where = ".".join([*table, key])
    if first["type"] in ("model_type", "dict_type"):
        raise ValueError(f"{where} should be a table, under the heading [{where}]")
    if first["type"] != "extra_forbidden":
        raise ValueError(f"{where}: {first['msg'].removeprefix('Value error, ')}")
    if table and key in ("version", *Definition.model_fields):
        raise ValueError(f"{key} belongs above the heading [{'.'.join(table)}]")
    if table:
        raise unknown(f"key of [{'.'.join(table)}]", key, Room.model_fields)
    raise unknown("key", key, ["version", *Definition.model_fields])


def _scenario(name: str, room: Room, folder: Path, offered: OfferedGames) -> Scenario:
    with prefixed_errors(f"rooms.{name}"):
        listed = offered.scenarios.get(room.scenario)
        source = listed or resolve_path(room.scenario, folder, even_missing=True)
        found = load_scenario(source).with_rules(room.rules, folder)
        _ = found.maps  # Fail now if the rules allow no map.
    return found


def _source(policy: str, folder: Path, offered: OfferedGames) -> str:
    listed = offered.policies.get(policy)
    return listed.source if listed else resolve_path(policy, folder, even_missing=True)
