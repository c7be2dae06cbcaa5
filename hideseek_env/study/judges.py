"""Judges in the database: each one's programme is drawn as they join, and answered clip by clip."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, Literal, NamedTuple

from hideseek_env.study import design
from hideseek_env.study.studies import PERSON, Study
from hideseek_env.web.database import HOLDS_A_KEY, Store, all_hashed, hashed, now, random_id

MOST_JUDGES = 10_000  # In one study.
PATIENCE = timedelta(hours=1)  # A judge who has not finished by then no longer holds a place in the balance.

Vote = Literal["human", "computer"]


class Judge(NamedTuple):
    id: str
    agent: str
    comment: str


def enrol(store: Store, study: Study, name: str, player: str | None, chance: Random) -> str:
    """Gives the key that only the judge's browser will hold. `player` is whose games they must not see."""
    definition, key, judge = study.definition, secrets.token_urlsafe(24), random_id()
    games: dict[int, list[str]] = {trial: [] for trial in range(len(definition.trials))}
    for row in store.query("SELECT * FROM study_games WHERE study = ? ORDER BY rowid", (study.id,)):
        if player not in json.loads(row["players"]):
            games[row["trial"]].append(row["game"])
    if min(map(len, games.values())) < definition.clips_per_trial:
        raise ValueError(
            "Judges never see their own games, and this study has too few by other people. "
            "Please ask someone else to judge it, in a browser of their own."
        )
    showings = design.programme(definition, games, chance)
    lately = (datetime.now(UTC) - PATIENCE).isoformat(timespec="seconds")
    with store.transaction() as db:
        others = db.execute("SELECT agent, started, finished FROM judges WHERE study = ?", (study.id,))
        places = [agent if finished or started > lately else "" for agent, started, finished in others]
        if len(places) >= MOST_JUDGES:
            raise ValueError(f"This study is full: it takes {MOST_JUDGES:,} judges.")
        db.execute(
            "INSERT INTO judges (id, study, key_hash, agent, name, started) VALUES (?, ?, ?, ?, ?, ?)",
            (judge, study.id, hashed(key), design.assign(definition.agents, places, chance), name, now()),
        )
        db.executemany(
            "INSERT INTO showings (judge, position, trial, game, human, known) VALUES (?, ?, ?, ?, ?, ?)",
            [(judge, position, *showing) for position, showing in enumerate(showings)],
        )
    return key


def judge_with(store: Store, study: Study, keys: list[str]) -> Judge | None:
    sql = f"SELECT id, agent, comment FROM judges WHERE study = ? AND {HOLDS_A_KEY}"
    return next(map(Judge._make, store.query(sql, (study.id, all_hashed(keys)))), None)


def next_clip(store: Store, study: Study, judge: Judge) -> tuple[dict[str, Any], str] | None:
    """Where the judge has got to, and the clip there as JSON. One query serves both kinds of source."""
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
    """Gives the vote that stands: the first, so that sending one again does no harm."""
    with store.transaction() as db:
        showings = db.execute(
            "SELECT answered, known, vote FROM showings WHERE judge = ? ORDER BY position", (judge.id,)
        ).fetchall()
        answered = sum(showing["answered"] is not None for showing in showings)
        if position < answered:
            return showings[position]["vote"]
        if position > answered or position == len(showings):
            raise ValueError("That is not the clip to be answered: reload the page.")
        if showings[position]["known"] != (vote is None):
            raise ValueError("A test clip needs a vote, and an example takes none.")
        db.execute(
            "UPDATE showings SET answered = ?, vote = ?, watched = ? WHERE judge = ? AND position = ?",
            (now(), vote, watched, judge.id, position),
        )
        if position == len(showings) - 1:
            db.execute("UPDATE judges SET finished = ? WHERE id = ?", (now(), judge.id))
    return vote


def keep_comment(store: Store, judge: Judge, comment: str) -> None:
    with store.transaction() as db:
        db.execute("UPDATE judges SET comment = ? WHERE id = ?", (comment, judge.id))
