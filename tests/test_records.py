"""Tests whose play a stored game is, exclusions, pooled votes, and the database beside other programs."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.layout import layout_of
from hideseek_env.replay import Recording
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from study_support import OFFERED, client, rows_of, scripted_game
from web_client import write_map
from web_support import server_thread

DATA = Path(__file__).with_name("data")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "games.sqlite")) as opened:
        yield opened


@pytest.fixture
def operator(store):
    with (
        server_thread(create_app(store, OFFERED())) as server,
        client(server.url, headers={"Authorization": f"Bearer {server.token}"}) as http,
    ):
        yield http


def add_shared_game(store, **options):
    players = {agent: store.add_player()[0] for agent in ("seeker_0", "hider_0")}
    return store.add_game(scripted_game(0), players, "turns", **options), players


def credits(operator):
    """Who played, by games.csv and by the `people` of each recording."""
    listed = [row["played_by"] for row in rows_of(operator.get("/records/games.csv").content)]
    if not (response := operator.get("/records/games.zip")).is_success:
        return listed, []
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return listed, [list(json.loads(archive.read(name))["people"]) for name in archive.namelist()]


def test_a_player_who_left_is_a_person_nowhere(store, operator):
    game, _ = add_shared_game(store, abandoned=["hider_0"])
    assert credits(operator) == (["person", "abandoned"], [["seeker_0"]])
    assert "<td>person</td><td>a player who left</td>" in operator.get("/watch").text
    assert "Hiders: a player who left" in operator.get(f"/watch/{game}").text
    assert "from 1\n  browser." in operator.get("/records").text


def test_an_exclusion_needs_a_reason_and_can_be_undone(store, operator):
    game, players = add_shared_game(store)
    whole = operator.get("/records/games.csv").content, credits(operator)
    refused = {"Give a reason": (game, " "), "No game or player has the id 'x'": ("x", "Why")}
    for cause, (target, reason) in refused.items():
        assert cause in operator.post("/records/exclude", json={"target": target, "reason": reason}).text

    for target, left in ((players["hider_0"], (["person", "excluded"], [["seeker_0"]])), (game, ([], []))):
        body = {"target": target, "reason": "=Asked to"}
        assert operator.post("/records/exclude", json=body, headers={"Authorization": ""}).status_code == 403
        assert [operator.post("/records/exclude", json=body).status_code for _ in range(2)] == [200, 400]
        assert credits(operator) == left
        assert [operator.post("/records/restore", json=body).status_code for _ in range(2)] == [200, 400]
        assert (operator.get("/records/games.csv").content, credits(operator)) == whole
    history = rows_of(operator.get("/records/exclusions.csv").content)
    kept = [(row["kind"], row["reason"], bool(row["restored"])) for row in history]
    assert kept == [("player", "'=Asked to", True), ("game", "'=Asked to", True)]


def test_a_reader_in_another_program_blocks_no_save(store, tmp_path):
    for _ in range(3):
        add_shared_game(store)
    with closing(sqlite3.connect(store.path)) as notebook:
        cursor = notebook.execute("SELECT * FROM games")
        cursor.fetchone()
        add_shared_game(store)
        cursor.close()
    add_shared_game(store)
    with closing(Store(shutil.copy(store.path, tmp_path / "copy.sqlite"))) as copy:
        assert len(copy.games()) == 5


@pytest.mark.parametrize("people", [{}, {"hider_0": "another"}])
def test_a_database_of_version_1_keeps_all_and_learns_who_left(tmp_path, people):
    """Where a marked team has several players, version 1 lists those who stayed in `people`."""
    path = shutil.copy(DATA / "web-v1-abandoned.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE games SET recording = json_set(recording, '$.people', json(?))", [json.dumps(people)]
        )
        before = [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("games", "players")]
    Store(path).close()
    with closing(Store(path)) as store:
        assert [
            list(map(tuple, store.query(f"SELECT * FROM {table}"))) for table in ("games", "players")
        ] == before
        assert [game.status("hider_0") for game in store.games()] == [
            "counted" if people else "abandoned",
            "counted",
        ]
        assert {game.status("seeker_0") for game in store.games()} == {"counted"}
        add_shared_game(store, is_practice=True)


def game_with_votes(folder, votes):
    """One seeker and two hiders who all see each other. `votes` has (voter, target, is_human)."""
    write_map(folder / "open.toml", "S.H ..H")
    rules = {"seekers": 1, "hiders": 2, "view_angle": 360, "capture": "none", "clock": len(votes)}
    scenario = hs.load_scenario("crowd", map=folder / "open.toml", **rules)
    labels = next(Recording.from_actions(scenario, [], seed=0).scenes()).labels()
    layout = layout_of(scenario)
    steps = np.zeros((len(votes), 3, len(layout.parts)), int)
    for step, (voter, target, is_human) in zip(steps, votes, strict=True):
        step[voter, layout.part_index("vote")] = 2 * labels[target] + (1 if is_human else 2)
    return Recording.from_actions(scenario, steps, seed=0, hider="mirror")


def test_votes_are_pooled_by_policy_and_by_person(store, operator, tmp_path):
    ann, bob = (store.add_player()[0] for _ in range(2))
    played = game_with_votes(tmp_path, [(0, 2, True), (1, 2, False), (0, 1, True), (2, 0, True)])
    both = {"seeker_0": ann, "hider_0": bob}
    for options in ({}, {}, {"abandoned": ["hider_0"]}, {"is_practice": True}):
        store.add_game(played, both, "turns", **options)
    store.add_game(played, {}, "real-time")
    add_shared_game(store)

    rows = {
        (row["played_by"], row["name"]): row for row in rows_of(operator.get("/records/votes.csv").content)
    }
    columns = ("games", "called_human", "votes_received", "right_votes", "votes_cast")
    assert {who: [int(row[name]) for name in columns] for who, row in rows.items()} == {
        ("person", ""): [3, 2, 2, 4, 7],
        ("person", ann): [3, 0, 0, 2, 5],
        ("person", bob): [2, 2, 2, 2, 2],
        ("policy", ""): [3, 3, 5, 3, 3],
        ("policy", "mirror"): [3, 3, 5, 3, 3],
    }
    shares = [float(rows["policy", "mirror"][f"humanness{end}"]) for end in ("", "_low", "_high")]
    assert shares == pytest.approx([0.6, 0.2307, 0.8824], abs=1e-4)
    assert "23\N{EN DASH}88<br>3 of 5" in operator.get("/records/votes").text
    assert rows_of(operator.get("/records/votes.csv?scenario=objects").content) == []
