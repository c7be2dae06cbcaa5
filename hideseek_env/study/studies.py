"""Stores studies. Starting one saves its definition and all its clips, so nothing can change it later."""

import json
from random import Random
from typing import NamedTuple

from hideseek_env.errors import prefixed_errors
from hideseek_env.study.agent_replay import replay_with_policy
from hideseek_env.study.clip_selection import HumanPlay, TrialGames
from hideseek_env.study.clips import clip_of
from hideseek_env.study.definition import ROLE_OF_TASK, Definition, StudyFile
from hideseek_env.web.database import Store, now
from hideseek_env.web.stored_game import Status

PERSON = ""  # The `source` of a person's clip. An agent's is its name, which is never empty.
MAX_GAMES_FACTOR = 4  # A trial keeps at most this many times the games that one judge sees.

SCHEMA = """
CREATE TABLE IF NOT EXISTS studies (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, closed TEXT, definition TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS study_games (
    study INTEGER NOT NULL REFERENCES studies, game TEXT NOT NULL, trial INTEGER NOT NULL,
    players TEXT NOT NULL, PRIMARY KEY (study, game)
);
CREATE TABLE IF NOT EXISTS clips (
    study INTEGER NOT NULL REFERENCES studies, game TEXT NOT NULL, source TEXT NOT NULL, clip TEXT NOT NULL,
    PRIMARY KEY (study, game, source)
);
CREATE TABLE IF NOT EXISTS judges (
    id TEXT PRIMARY KEY, study INTEGER NOT NULL REFERENCES studies, key_hash TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
    comment TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS showings (
    judge TEXT NOT NULL REFERENCES judges, position INTEGER NOT NULL, trial INTEGER NOT NULL,
    game TEXT NOT NULL, human INTEGER NOT NULL, known INTEGER NOT NULL,
    answered TEXT, vote TEXT, watched INTEGER, PRIMARY KEY (judge, position)
);
CREATE TABLE IF NOT EXISTS participants (
    judge TEXT PRIMARY KEY REFERENCES judges, study INTEGER NOT NULL REFERENCES studies,
    participant TEXT NOT NULL, UNIQUE (study, participant)
)
"""


class Study(NamedTuple):
    id: int
    started: str
    closed: str | None
    definition: Definition


def studies(store: Store) -> list[Study]:
    """All studies, oldest first."""
    rows = store.query("SELECT id, started, closed, definition FROM studies ORDER BY id")
    return [Study._make((*row[:3], Definition.model_validate_json(row[3]))) for row in rows]


def running(store: Store) -> Study | None:
    return next((study for study in studies(store) if not study.closed), None)


def require_none_running(store: Store) -> None:
    if running(store):
        raise ValueError("A study is already running: close it before you start another.")


def start(store: Store, file: StudyFile, selections: list[TrialGames], rng: Random) -> None:
    games, clips = [], []
    for trial, selection in enumerate(selections):
        plays = rng.sample(selection.plays, min(len(selection.plays), MAX_GAMES_FACTOR * selection.needed))
        games += [(play.game.id, trial, json.dumps(list(play.game.players.values()))) for play in plays]
        task = selection.trial.task
        made = [(play.game.id, *pair) for play in plays for pair in _clips(play, task, file).items()]
        # Pad a trial's clips to one size, so that neither size nor response time reveals who played.
        size = max(len(text) for _, _, text in made)
        clips += [(game, source, text.ljust(size)) for game, source, text in made]
    rng.shuffle(clips)
    with store.transaction() as db:
        require_none_running(store)
        row = (now(), file.definition.model_dump_json())
        study = db.execute("INSERT INTO studies (started, definition) VALUES (?, ?)", row).lastrowid
        db.executemany("INSERT INTO study_games VALUES (?, ?, ?, ?)", [(study, *game) for game in games])
        db.executemany("INSERT INTO clips VALUES (?, ?, ?, ?)", [(study, *clip) for clip in clips])


def close(store: Store, study: int) -> None:
    with store.transaction() as db:
        db.execute("UPDATE studies SET closed = ? WHERE id = ? AND closed IS NULL", (now(), study))


def game_statuses(store: Store, study: Study) -> dict[str, Status]:
    """Whether each of the study's games still counts as the play of the person in its clip."""
    rows = store.query("SELECT game, trial FROM study_games WHERE study = ?", (study.id,))
    roles = {game: ROLE_OF_TASK[study.definition.trials[trial].task] for game, trial in rows}
    return {
        game.id: game.status(next(agent for agent in game.players if agent.startswith(roles[game.id])))
        for game in store.games()
        if game.id in roles
    }


def _clips(play: HumanPlay, task: str, file: StudyFile) -> dict[str, str]:
    """One game's clips as JSON, by source: the person's own, and each agent's in their place."""
    recordings = {PERSON: play.recording}
    for agent, sources in file.sources.items():
        with prefixed_errors(f"The agent {agent} cannot play game {play.game.id}"):
            recordings[agent] = replay_with_policy(play, sources[task])
    return {
        source: json.dumps(
            clip_of(each, play.agent, play.game.pace, file.definition.speed), separators=(",", ":")
        )
        for source, each in recordings.items()
    }
