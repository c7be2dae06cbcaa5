"""The database: one SQLite file with the players, their finished games, and any study's tables."""

import hashlib
import json
import logging
import os
import secrets
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from hideseek_env.documents import check_version
from hideseek_env.errors import file_error, printable
from hideseek_env.output_files import check_writable
from hideseek_env.replay import Outcome, Recording, file_format
from hideseek_env.web.database_schema import APPLICATION_ID, FIRST_TABLES, UPGRADES, VERSION
from hideseek_env.web.stored_game import Pace, StoredGame, with_player_names, without_credit

_SELECT_GAMES = """
SELECT id, finished, scenario, map, pace, seeker, hider, outcome,
    (SELECT json_group_object(agent, player) FROM seats WHERE game = games.id),
    (SELECT json_group_array(agent) FROM seats WHERE game = games.id AND abandoned),
    id IN practice_games,
    (SELECT json_group_array(target) FROM exclusions WHERE restored IS NULL
        AND target IN (SELECT games.id UNION SELECT player FROM seats WHERE game = games.id))
FROM games
WHERE (:id IS NULL OR id = :id) AND (:scenario IS NULL OR scenario = :scenario)
    AND (:player IS NULL OR id IN (SELECT game FROM seats WHERE player = :player))
ORDER BY rowid
"""
KEY_HASH_MATCHES = "key_hash IN (SELECT value FROM json_each(?))"  # Its parameter is from `hashes_json`.


class StorageError(ValueError):
    """The database cannot be written, as on a full disk. The message names no file, as players see it."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def random_id() -> str:
    """A new id. It starts with a letter, so that no spreadsheet takes it for a number."""
    return secrets.choice("ghjkmnpqrstuvwxz") + secrets.token_hex(8)


class Store:
    """The open database. Its methods are thread-safe, but block on the disk: keep them off the event loop.

    `rehearsal` says that the players were not people. It is fixed when the file is created.
    """

    def __init__(self, path: str | os.PathLike[str], rehearsal: bool = False) -> None:
        self.path, self._lock = check_writable(path), threading.RLock()
        try:
            self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._open(rehearsal)
        except (sqlite3.Error, ValueError) as error:
            raise file_error(path, error) from None

    def _open(self, rehearsal: bool) -> None:
        db = self._db
        db.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            self.add_tables(f"{FIRST_TABLES} INSERT INTO settings VALUES ({rehearsal:d})")
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ValueError("not a database of `hideseek serve`")
        check_version(version := db.execute("PRAGMA user_version").fetchone()[0], VERSION)
        self.rehearsal = bool(db.execute("SELECT rehearsal FROM settings").fetchone()[0])
        if rehearsal and not self.rehearsal:
            raise ValueError("it is for people's games: give a rehearsal a database of its own")
        # With a write-ahead log, no reader blocks a save. A checkpoint after each keeps the main file whole.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 1")
        for script in UPGRADES[version - 1 :]:
            self.add_tables(script)

    @property
    def player_kind(self) -> str:
        return "rehearsal" if self.rehearsal else "person"

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add_tables(self, script: str) -> None:
        """Runs statements that make or change tables, in one transaction. `VERSION` covers all tables."""
        with self._writing():
            self._db.executescript(f"BEGIN IMMEDIATE; {script}; COMMIT")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commits to disk if the block ends without an exception, and rolls back otherwise."""
        with self._writing():
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._lock, self._db:
                yield
        except sqlite3.OperationalError as error:
            logging.getLogger(__name__).error(printable(f"{self.path}: cannot write: {error}"))
            raise StorageError(f"The server could not save this: {error}.") from None

    def query(self, sql: str, values: Mapping[str, object] | tuple[object, ...] = ()) -> list[sqlite3.Row]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def add_player(self) -> tuple[str, str]:
        """Records a consent. Returns the new player's id, and the key for their browser's cookie."""
        player_id, key = random_id(), secrets.token_urlsafe(24)
        with self.transaction() as db:
            db.execute("INSERT INTO players VALUES (?, ?, ?)", (player_id, hash_key(key), now()))
        return player_id, key

    def find_player_id(self, *keys: str) -> str | None:
        found = self.query(f"SELECT id FROM players WHERE {KEY_HASH_MATCHES}", (hashes_json(keys),))
        return found[0]["id"] if found else None

    def add_game(
        self,
        recording: Recording,
        players: Mapping[str, str],
        pace: Pace,
        game: str | None = None,
        abandoned: Collection[str] = (),
        is_practice: bool = False,
    ) -> str:
        """Saves a finished game and returns its id. `players` maps agents to players' ids.

        The `abandoned` agents stood still because their players had left.
        """
        game, named = game or random_id(), with_player_names(recording, players, self.rehearsal)
        scenario, outcome = named.scenario, json.dumps(named.outcome)
        text = "".join(file_format.write(**vars(without_credit(named, abandoned, "abandoned"))))
        row = (game, now(), scenario.name, scenario.maps[0].name, pace, named.seeker, named.hider)
        seats = [(game, agent, player_id, agent in abandoned) for agent, player_id in players.items()]
        with self.transaction() as db:
            db.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, outcome, text))
            db.executemany("INSERT INTO seats VALUES (?, ?, ?, ?)", seats)
            if is_practice:
                db.execute("INSERT INTO practice_games VALUES (?)", (game,))
        return game

    def games(
        self, *, scenario: str | None = None, player_id: str | None = None, game: str | None = None
    ) -> list[StoredGame]:
        """The stored games that match all the given filters, oldest first."""
        rows = self.query(_SELECT_GAMES, {"id": game, "scenario": scenario, "player": player_id})
        return [_stored_game(row) for row in rows]

    def recording_text(self, game: str) -> str:
        """The game's recording, as the text of a recording file."""
        if not (found := self.query("SELECT recording FROM games WHERE id = ?", (game,))):
            raise ValueError(f"{printable(self.path)} has no game {game!r}")
        return str(found[0]["recording"])

    def recording(self, game: str) -> Recording:
        return Recording(**file_format.read(self.recording_text(game).encode()))


def _stored_game(row: sqlite3.Row) -> StoredGame:
    *head, outcome, players, abandoned, is_practice, excluded = row
    who = json.loads(players), json.loads(abandoned), bool(is_practice), json.loads(excluded)
    return StoredGame._make((*head, Outcome(*json.loads(outcome)), *who))


def hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def hashes_json(keys: Iterable[str]) -> str:
    return json.dumps([hash_key(key) for key in keys])
