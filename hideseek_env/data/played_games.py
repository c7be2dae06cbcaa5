"""Collects whole games as seeds and actions, by playing them or from recordings."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hideseek_env.arena.match_runner import MatchRunner
from hideseek_env.data.run_loading import files_in
from hideseek_env.errors import printable
from hideseek_env.layout import layout_of
from hideseek_env.maps import GameMap
from hideseek_env.policy import PolicyLike
from hideseek_env.replay import Recording, file_format
from hideseek_env.scenarios import BUILT_IN, Scenario, load_scenario

Recordings = Recording | str | os.PathLike[str]


class PlayedGame(NamedTuple):
    seed: int
    map: int  # An index into the scenario's pool.
    actions: np.ndarray  # As in a recording.
    players: tuple[str, ...]  # The names of the seekers' policy and of the hiders'.
    people: Mapping[str, str]
    source: str = ""  # The name of its recording's file.


def played_games(
    scenario: Scenario, players: list[tuple[str, PolicyLike]], seeds: np.ndarray
) -> Iterator[PlayedGame]:
    """Plays a game for each seed. `players` has the name and the policy of the seeker, then the hider."""
    names, policies = zip(*players, strict=True)
    while len(seeds):
        world = (runner := MatchRunner(scenario, len(seeds))).world
        batch, seeds = seeds[: world.envs].tolist(), seeds[world.envs :]
        world.reset(batch)
        steps, lengths = [], np.zeros(world.envs, np.int64)
        for playing in runner.play_out(*policies):
            steps.append(world.actions.astype(np.uint16))
            lengths += playing
        maps = world.arrays.games["map"].tolist()
        for seed, index, length, actions in zip(batch, maps, lengths, np.stack(steps, 1), strict=True):
            yield PlayedGame(seed, index, actions[:length], names, {})


def recorded_games(recordings: Recordings | Iterable[Recordings]) -> tuple[Scenario, list[PlayedGame]]:
    """The games, and one scenario that has the maps of all of them."""
    given = [recordings] if isinstance(recordings, Recording | str | os.PathLike) else list(recordings)
    found = list(_loaded(given))
    if not found:
        raise ValueError("name at least one recording")
    first_name, first = found[0][0], found[0][1].scenario
    maps: dict[GameMap, int] = {}
    games: dict[object, PlayedGame] = {}  # A recording that comes twice counts once.
    for name, recording in found:
        if differing := _differences(first, recording.scenario):
            raise ValueError(f"{name} differs from {first_name} in {differing}: export each game apart")
        index = maps.setdefault(recording.scenario.maps[0], len(maps))
        players = (recording.seeker, recording.hider)
        game = PlayedGame(
            recording.seed, index, recording.actions, players, recording.people, Path(name).name
        )
        games.setdefault((recording.checksum, game.seed, index, players, *sorted(game.people.items())), game)
    # A policy name in a recording is never loaded, so the default players are the built-in scenario's.
    usual = load_scenario(first.name) if first.name in BUILT_IN else first
    return replace(first, drawn_maps=tuple(maps), seeker=usual.seeker, hider=usual.hider), [*games.values()]


def _loaded(given: list[Recordings]) -> Iterator[tuple[str, Recording]]:
    for number, each in enumerate(given):
        if isinstance(each, Recording):
            yield f"recording {number}", each
        elif found := list(_recordings_in(Path(each).expanduser())):
            yield from found
        else:
            raise ValueError(f"{each}: no recordings here")


def _recordings_in(path: Path) -> Iterator[tuple[str, Recording]]:
    """The recordings in a file, a folder or a zip archive. The last two may hold other files too."""
    for file, content in files_in(path):
        try:
            if file == path or file.suffix.lower() == ".json":
                recording = Recording(**file_format.read(content))
                deque(recording.scenes(), 0)  # Refuses one that was altered.
                yield printable(str(file)), recording
        except ValueError as error:
            if file == path or not isinstance(error, file_format.OtherFileError):
                raise ValueError(printable(f"{file}: {error}")) from None


def _differences(one: Scenario, other: Scenario) -> str:
    """Names a difference that keeps two recordings from sharing an env, or returns "" if there is none."""
    rules = [
        name for name, value in one.rules if name != "tick_seconds" and value != getattr(other.rules, name)
    ]
    if rules:
        return f"the rule {rules[0]}"
    return "" if layout_of(one).parts == layout_of(other).parts else "the actions that its map allows"
