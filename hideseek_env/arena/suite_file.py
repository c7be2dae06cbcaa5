"""Reads a suite's TOML file: its games, and each game's seed, episodes and frozen opponents."""

import os
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from hideseek_env.arena.match_runner import MAX_EPISODES
from hideseek_env.documents import find_file, read_text, resolve_path, versioned_table
from hideseek_env.errors import file_error, prefixed_errors, unknown
from hideseek_env.policy import policy_names
from hideseek_env.scenarios import Scenario, load_scenario, scenario_names

VERSION = 1
STANDARD = "standard-v1"
_BUILT_IN = Path(__file__).parent / "suites"

_Names = Annotated[list[str], Field(min_length=1)]


class _GameTable(BaseModel, extra="forbid", strict=True):
    scenario: str
    rules: dict[str, Any] = {}
    seed: int = Field(ge=0, lt=2**64)
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seekers: _Names
    hiders: _Names


class _SuiteTable(BaseModel, extra="forbid", strict=True):
    description: str = ""
    games: dict[str, _GameTable] = Field(min_length=1)
    tracks: dict[str, _Names] = {}


@dataclass(frozen=True)
class SuiteGame:
    name: str
    scenario: Scenario
    seed: int
    episodes: int
    opponents: dict[str, list[str]]  # By the entrant's role: a seeker's opponents are hiders.


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    games: tuple[SuiteGame, ...]
    tracks: dict[str, list[str]]  # Sets of games that get a score of their own.


def load_suite(suite: str | os.PathLike[str]) -> Suite:
    """Loads a built-in suite by name, or a file. Paths in a file are relative to its folder."""
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.toml")}
    path = built_in.get(os.fspath(suite)) or find_file(suite, Path(), "suite", built_in)
    if path.stem in built_in and path.resolve() != built_in[path.stem].resolve():
        raise file_error(path, "scores are cited by a suite's name, and this one is ours: rename the file")
    text = read_text(path)
    try:
        table = _SuiteTable(**versioned_table(text, VERSION))
        games = tuple(_game(name, game, path.parent) for name, game in table.games.items())
        if len({game.seed for game in games}) < len(games):
            raise ValueError("each game needs a seed of its own, as the interval takes games as independent")
        for name in chain(*table.tracks.values()):
            if name not in table.games:
                raise unknown("game in tracks", name, table.games)
    except ValidationError as error:
        fault = error.errors()[0]
        raise file_error(path, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except ValueError as error:
        raise file_error(path, error) from None
    return Suite(path.stem, table.description, games, table.tracks)


def _game(name: str, table: _GameTable, folder: Path) -> SuiteGame:
    with prefixed_errors(f"games.{name}"):
        scenario = load_scenario(resolve_path(table.scenario, folder, scenario_names()))
        scenario = scenario.with_rules({"pool": "test", **table.rules}, folder)
        if not scenario.rules.clock:
            raise ValueError("it needs the rule clock, as scores are shares of the clock")
        if scenario.rules.respawn:
            raise ValueError("respawn has no place here, as scores count the ticks until a hider is out")
    opponents = {
        role: [resolve_path(entry, folder, policy_names()) for entry in dict.fromkeys(entries)]
        for role, entries in (("seeker", table.hiders), ("hider", table.seekers))
    }
    return SuiteGame(name, scenario, table.seed, table.episodes, opponents)
