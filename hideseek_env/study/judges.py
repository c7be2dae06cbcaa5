"""Stores judges: each one's schedule of clips, drawn when they join, and their answers."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, Literal, NamedTuple

from hideseek_env.study import design
from hideseek_env.study.studies import PERSON, Study, game_statuses, studies
from hideseek_env.web.database import KEY_HASH_MATCHES, Store, hash_key, hashes_json, now, random_id

MAX_JUDGES = 10_000  # In one study.
DROPOUT_AFTER = timedelta(hours=1)  # Judges who take longer are ignored in balancing agents.

Vote = Literal["human", "computer"]


class Judge(NamedTuple):
    study: Study
    id: str
    key_hash: str
    agent: str
    finished: str | None
    comment: str
    participant: str | None  # The code in the link by which they joined.


def enrol(
    store: Store, study: Study, name: str, player_id: str | None, rng: Random, participant: str = ""
) -> tuple[str, str]:
    """Adds a judge, and returns their id and the key for their cookie."""
    definition, key, judge = study.definition, secrets.token_urlsafe(24), random_id()
    schedule = design.draw_schedule(definition, _games_for(store, study, player_id), rng)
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
        claim = "INSERT OR IGNORE INTO participants VALUES (?, ?, ?)"
        if participant and not db.execute(claim, (judge, study.id, participant)).rowcount:
            raise ValueError(
                f"The participant {participant} has already joined. Go on in the browser in which you "
                "began, unless someone has joined there since, or ask whoever runs the study for a new link."
            )
        db.executemany(
            "INSERT INTO showings (judge, position, trial, game, human, known) VALUES (?, ?, ?, ?, ?, ?)",
            [(judge, position, *clip) for position, clip in enumerate(schedule)],
        )
    return judge, key


def _games_for(store: Store, study: Study, player_id: str | None) -> dict[int, list[str]]:
    """By trial, the games that a new judge may see: those that still count, and are not their own."""
    statuses, needed = game_statuses(store, study), study.definition.clips_per_trial
    rows = store.query("SELECT * FROM study_games WHERE study = ? ORDER BY rowid", (study.id,))
    games = {}
    for trial in range(len(study.definition.trials)):
        counted = [row for row in rows if row["trial"] == trial and statuses[row["game"]] == "counted"]
        games[trial] = [row["game"] for row in counted if player_id not in json.loads(row["players"])]
        if len(counted) < needed:
            raise ValueError("This study has too few games left. Please tell whoever runs it.")
        if len(games[trial]) < needed:
            raise ValueError(
                "Judges never see their own games, and this study has too few by other people. "
                "Please ask someone else to judge it, in a browser of their own."
            )
    return games


def judges_with(store: Store, keys: list[str]) -> list[Judge]:
    """The judges who have these keys, latest first."""
    rows = store.query(
        f"""SELECT judges.study, id, key_hash, agent, finished, comment, participant
        FROM judges LEFT JOIN participants ON judge = id
        WHERE {KEY_HASH_MATCHES} ORDER BY judges.rowid DESC""",
        (hashes_json(keys),),
    )
    by_id = {study.id: study for study in studies(store)}
    return [Judge(by_id[study], *row) for study, *row in rows]


def next_clip(store: Store, judge: Judge) -> tuple[dict[str, Any], str] | None:
    """The judge's position, and the next clip's JSON. People's and agents' clips take the same query."""
    found = store.query(
        """SELECT position, trial, clip FROM showings
        JOIN clips ON study = :study AND clips.game = showings.game AND source = iif(human, :person, :agent)
        WHERE judge = :judge AND position = (
            SELECT min(position) FROM showings WHERE judge = :judge AND answered IS NULL
        )""",
        {"study": judge.study.id, "judge": judge.id, "person": PERSON, "agent": judge.agent},
    )
    if not found:
        return None
    position, trial, clip = found[0]
    return {"position": position, "task": judge.study.definition.trials[trial].task}, clip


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
