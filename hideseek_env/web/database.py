"""The database: one SQLite file with the players, their finished games, and any study's tables."""

import hashlib
import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from hideseek_env.documents import check_version
from hideseek_env.output_files import check_writable
from hideseek_env.replay import Outcome, Recording, file_format
from hideseek_env.view import ROLES

VERSION = 1
_APPLICATION = int.from_bytes(b"hide")

NO_POLICY = ("person", "rehearsal")  # What a recording calls a team that browsers played.
_REHEARSAL_AND = "rehearsal and "
_GONE = " (a player left)"

Pace = Literal["turns", "real-time"]

_SCHEMA = """
CREATE TABLE settings (rehearsal INTEGER NOT NULL);
CREATE TABLE players (id TEXT PRIMARY KEY, key_hash TEXT NOT NULL UNIQUE, consented TEXT NOT NULL);
CREATE TABLE games (
    id TEXT PRIMARY KEY, finished TEXT NOT NULL, scenario TEXT NOT NULL, map TEXT NOT NULL,
    pace TEXT NOT NULL, seeker TEXT NOT NULL, hider TEXT NOT NULL, outcome TEXT NOT NULL,
    recording TEXT NOT NULL
);
CREATE TABLE seats (
    game TEXT NOT NULL REFERENCES games, agent TEXT NOT NULL, player TEXT NOT NULL REFERENCES players,
    PRIMARY KEY (game, agent)
);
"""
_GAMES = """
SELECT id, finished, scenario, map, pace, seeker, hider, outcome,
    (SELECT json_group_object(agent, player) FROM seats WHERE game = games.id)
FROM games
WHERE (:id IS NULL OR id = :id) AND (:scenario IS NULL OR scenario = :scenario)
    AND (:player IS NULL OR id IN (SELECT game FROM seats WHERE player = :player))
ORDER BY rowid
"""
HOLDS_A_KEY = "key_hash IN (SELECT value FROM json_each(?))"  # Takes `all_hashed`.


class StoredGame(NamedTuple):
    """A finished game. `players` has the id of whoever played each agent from a browser, in a rehearsal
    too; the policies that `seeker` and `hider` name played the rest."""

    id: str
    finished: str
    scenario: str
    map: str
    pace: Pace
    seeker: str
    hider: str
    outcome: Outcome
    players: dict[str, str]

    def policy(self, role: str) -> str:
        """The name of the policy in that team, or "" if browsers played all of it."""
        name: str = getattr(self, role)
        return "" if name in NO_POLICY else name.removeprefix(_REHEARSAL_AND)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def random_id() -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return secrets.choice("ghjkmnpqrstuvwxz") + secrets.token_hex(8)


class Store:
    """Any thread may call it. A call waits for the disk, so the event loop should not.

    Attributes:
        rehearsal: Whether the players were not people. It is fixed when the file is made.
    """

    def __init__(self, path: str | os.PathLike[str], rehearsal: bool = False) -> None:
        self.path, self._lock = check_writable(path), threading.RLock()
        try:
            self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._open(rehearsal)
        except (sqlite3.Error, ValueError) as error:
            raise ValueError(f"{path}: {error}") from None

    def _open(self, rehearsal: bool) -> None:
        db = self._db
        db.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            self.add_tables(
                f"{_SCHEMA} INSERT INTO settings VALUES ({rehearsal:d});"
                f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION};"
            )
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise ValueError("not a database of `hideseek serve`")
        check_version(db.execute("PRAGMA user_version").fetchone()[0], VERSION)
        self.rehearsal = bool(db.execute("SELECT rehearsal FROM settings").fetchone()[0])
        if rehearsal and not self.rehearsal:
            raise ValueError("it is for people's games: give a rehearsal a database of its own")

    @property
    def players_are(self) -> str:
        return "rehearsal" if self.rehearsal else "person"

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add_tables(self, script: str) -> None:
        """Runs `CREATE TABLE IF NOT EXISTS` statements, all or none. `VERSION` covers these tables too."""
        with self._lock, self._db:
            self._db.executescript(f"BEGIN IMMEDIATE; {script}; COMMIT")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Once the block has ended well, what it wrote survives a kill. Otherwise none of it is kept."""
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def query(self, sql: str, values: Mapping[str, object] | tuple[object, ...] = ()) -> list[sqlite3.Row]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def add_player(self) -> tuple[str, str]:
        """Notes a consent. Gives the player's id, and the key that only their browser will hold."""
        player, key = random_id(), secrets.token_urlsafe(24)
        with self.transaction() as db:
            db.execute("INSERT INTO players VALUES (?, ?, ?)", (player, hashed(key), now()))
        return player, key

    def player_with(self, *keys: str) -> str | None:
        found = self.query(f"SELECT id FROM players WHERE {HOLDS_A_KEY}", (all_hashed(keys),))
        return found[0]["id"] if found else None

    def add_game(
        self,
        recording: Recording,
        players: Mapping[str, str],
        pace: Pace,
        game: str | None = None,
        deserted: Collection[str] = (),
    ) -> str:
        """Keeps a finished game, in which `players` played some agents, and gives its id.

        The `deserted` agents stood still once their players had gone.
        """
        game, kept = game or random_id(), self._credited(recording, players)
        scenario, text = kept.scenario, "".join(file_format.write(**vars(_disowned(kept, deserted))))
        row = (game, now(), scenario.name, scenario.maps[0].name, pace, kept.seeker, kept.hider)
        with self.transaction() as db:
            db.execute(
                "INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, json.dumps(kept.outcome), text)
            )
            db.executemany("INSERT INTO seats VALUES (?, ?, ?)", [(game, *seat) for seat in players.items()])
        return game

    def _credited(self, recording: Recording, players: Mapping[str, str]) -> Recording:
        """A rehearsal's recording claims no people, nor gives their play to a policy."""
        names = {}
        for role in ROLES:
            played = [agent in players for agent in recording.scenario.agents if agent.startswith(role)]
            if all(played):
                names[role] = self.players_are
            elif any(played) and self.rehearsal:
                names[role] = _REHEARSAL_AND + getattr(recording, role)
        named = replace(recording, seeker=names.get("seeker", recording.seeker))
        named = replace(named, hider=names.get("hider", recording.hider))
        return named if self.rehearsal else replace(named, people=dict(players))

    def games(
        self, *, scenario: str | None = None, player: str | None = None, game: str | None = None
    ) -> list[StoredGame]:
        """The oldest first."""
        rows = self.query(_GAMES, {"id": game, "scenario": scenario, "player": player})
        return [
            StoredGame._make((*row[:7], Outcome(*json.loads(row[7])), json.loads(row[8]))) for row in rows
        ]

    def recording_text(self, game: str) -> str:
        """The recording as its file has it."""
        if not (found := self.query("SELECT recording FROM games WHERE id = ?", (game,))):
            raise ValueError(f"{self.path} has no game {game!r}")
        return str(found[0]["recording"])

    def recording(self, game: str) -> Recording:
        return Recording(**file_format.read(self.recording_text(game).encode()))


def _disowned(recording: Recording, agents: Collection[str]) -> Recording:
    """Their standstill must pass for neither a person's play nor a policy's, in what is fitted or scored."""
    seeker, hider = (
        getattr(recording, role) + _GONE * any(agent.startswith(role) for agent in agents) for role in ROLES
    )
    people = {agent: player for agent, player in recording.people.items() if agent not in agents}
    return replace(recording, seeker=seeker, hider=hider, people=people)


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def all_hashed(keys: Iterable[str]) -> str:
    return json.dumps([hashed(key) for key in keys])
