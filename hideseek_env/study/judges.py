"""Stores judges: each one's schedule of clips, drawn when they join, and their answers."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, Literal, NamedTuple

from hideseek_env.study import design
from hideseek_env.study.studies import PERSON, Study
from hideseek_env.web.database import KEY_HASH_MATCHES, Store, hash_key, hashes_json, now, random_id

MAX_JUDGES = 10_000  # In one study.
DROPOUT_AFTER = timedelta(hours=1)  # Judges who take longer are ignored in balancing agents.

Vote = Literal["human", "computer"]


class Judge(NamedTuple):
    id: str
    agent: str
    comment: str


def enrol(store: Store, study: Study, name: str, player_id: str | None, rng: Random) -> str:
    """Adds a judge, and returns the key for their cookie. They will see no game of `player_id`."""
    definition, key, judge = study.definition, secrets.token_urlsafe(24), random_id()
    games: dict[int, list[str]] = {trial: [] for trial in range(len(definition.trials))}
    for row in store.query("SELECT * FROM study_games WHERE study = ? ORDER BY rowid", (study.id,)):
        if player_id not in json.loads(row["players"]):
            games[row["trial"]].append(row["game"])
    if min(map(len, games.values())) < definition.clips_per_trial:
        raise ValueError(
            "Judges never see their own games, and this study has too few by other people. "
            "Please ask someone else to judge it, in a browser of their own."
        )
    schedule = design.draw_schedule(definition, games, rng)
    cutoff = (datetime.now(UTC) - DROPOUT_AFTER).isoformat(timespec="seconds")
    with store.transaction() as db:
        others = db.execute("SELECT agent, started, finished FROM judges WHERE study = ?", (study.id,))
        assigned = [agent if finished or started > cutoff else "" for agent, started, finished in others]
        if len(assigned) >= MAX_JUDGES:
            raise ValueError(f"This study is full: it takes {MAX_JUDGES:,} judges.")
        agent = design.assign_agent(definition.agents, assigned, rng)
        db.execute(
            "INSERT INTO judges (id, study, key_hash, agent, name, started) VALUES (?, ?, ?, ?, ?, ?)",
            (judge, study.id, hash_key(key), agent, name, now()),
        )
        db.executemany(
            "INSERT INTO showings (judge, position, trial, game, human, known) VALUES (?, ?, ?, ?, ?, ?)",
            [(judge, position, *clip) for position, clip in enumerate(schedule)],
        )
    return key


def judge_with(store: Store, study: Study, keys: list[str]) -> Judge | None:
    sql = f"SELECT id, agent, comment FROM judges WHERE study = ? AND {KEY_HASH_MATCHES}"
    return next(map(Judge._make, store.query(sql, (study.id, hashes_json(keys)))), None)


def next_clip(store: Store, study: Study, judge: Judge) -> tuple[dict[str, Any], str] | None:
    """The judge's position, and the next clip's JSON. People's and agents' clips take the same query."""
    found = store.query(
        """SELECT position, trial, clip FROM showings
        JOIN clips ON study = :study AND clips.game = showings.game AND source = iif(human, :person, :agent)
        WHERE judge = :judge AND position = (
            SELECT min(position) FROM showings WHERE judge = :judge AND answered IS NULL
        )""",
        {"study": study.id, "judge": judge.id, "person": PERSON, "agent": judge.agent},
    )
    if not found:
        return None
    position, trial, clip = found[0]
    return {"position": position, "task": study.definition.trials[trial].task}, clip


def answer(store: Store, judge: Judge, position: int, vote: Vote | None, watched: int) -> Vote | None:
    """Saves a vote, and returns the one that counts: the first, so that a retry does no harm."""
    with store.transaction() as db:
        schedule = db.execute(
            "SELECT answered, known, vote FROM showings WHERE judge = ? ORDER BY position", (judge.id,)
        ).fetchall()
        answered = sum(clip["answered"] is not None for clip in schedule)
        if position < answered:
            return schedule[position]["vote"]
        if position > answered or position == len(schedule):
            raise ValueError("That is not the clip to be answered: reload the page.")
        if schedule[position]["known"] != (vote is None):
            raise ValueError("A test clip needs a vote, and an example takes none.")
        db.execute(
            "UPDATE showings SET answered = ?, vote = ?, watched = ? WHERE judge = ? AND position = ?",
            (now(), vote, watched, judge.id, position),
        )
        if position == len(schedule) - 1:
            db.execute("UPDATE judges SET finished = ? WHERE id = ?", (now(), judge.id))
    return vote


def save_comment(store: Store, judge: Judge, comment: str) -> None:
    with store.transaction() as db:
        db.execute("UPDATE judges SET comment = ? WHERE id = ?", (comment, judge.id))
