"""Tests the server through the HTTP and WebSocket protocol of its pages."""

import base64
import codecs
import csv
import io
import json
import os
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import hideseek_env as hs
from hideseek_baselines.human.fit_command import fit
from hideseek_env.data.run_loading import load_runs
from hideseek_env.web import server_limits, session, session_player
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.pages import REHEARSAL_NOTE
from web_client import PlayerClient, write_games
from web_support import TIMEOUT, server_process, server_thread

FORMULA = "@<b>SUM(1)"


def failing(observation):
    raise ValueError("test_web_server:failing will not move")


def slow_to_start(observation):
    """A policy that blocks until the gate file exists, and writes down the id of the blocked process."""
    gate = Path(os.environ["HIDESEEK_TEST_GATE"])
    if not gate.exists():
        gate.with_suffix(".pid").write_text(str(os.getpid()))
    while not gate.exists():
        time.sleep(0.01)
    return 0


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    files = write_games(folder)
    offered = OfferedGames(
        [*files, f"{FORMULA}={files[0]}"], ["test_web_server:failing", "test_web_server:slow_to_start"]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HIDESEEK_TEST_GATE", str(folder / "gate"))
        yield create_app(Store(folder / "games.sqlite", rehearsal=True), offered, max_games=8)


@pytest.fixture(scope="module")
def server(app):
    with server_thread(app) as running:
        yield running


@pytest.fixture
def player(server):
    return PlayerClient(server)


def test_a_finished_game_is_stored_under_the_players_id_and_replays(app, player):
    game = player.win()
    (stored,) = app.state.store.games(player_id=player.id)
    assert (stored.id, stored.players, stored.pace) == (game, {"seeker_0": player.id}, "turns")
    recording = app.state.store.recording(game)
    assert [scene.places()[0] for scene in recording.scenes()] == [(0, 0), (0, 1), (0, 2), (0, 3)]
    assert (recording.seeker, recording.hider, recording.people) == ("rehearsal", "still", {})


def test_two_players_take_turns_and_a_stale_choice_is_dropped(app, server, player):
    friend, path = PlayerClient(server), f"/play/{(game := player.open('duel', shared=True))}"
    with player.connect(path) as seeker, friend.connect(path) as hider:
        assert hider.receive("lobby", ready=True) == {
            "type": "lobby", "ready": True, "host": False, "wish": "hider", "players": 2, "notice": ""
        }  # fmt: skip
        with PlayerClient(server).connect(path) as third:
            assert "full" in third.receive("closed")["reason"]
        seeker.start()
        for tick in range(3):
            if tick:
                seeker.receive("frame", step=2 * tick, turn=True)
            seeker.act(2 * tick - 1, move=5)
            seeker.act(2 * tick, **({"move": 3} if tick else {}))
            hider.receive("frame", step=2 * tick + 1, turn=True)
            hider.act(2 * tick + 1, move=1)
        assert seeker.receive("end")["winner"] == hider.receive("end")["winner"] == "hider"
    actions = app.state.store.recording(game).actions.tolist()
    assert actions == [[0, 0], [0, 1], [3, 0], [0, 0], [3, 0], [0, 0]]  # The hider's next two are masked.


def start_and_lose_the_hider(server, path, seeker, leaves=False):
    """Starts the game, and then the hider disconnects: after a `leave` message if `leaves`."""
    with PlayerClient(server).connect(path) as hider:
        hider.receive("lobby")
        seeker.start()
        if leaves:
            hider.send("leave")


def test_a_player_who_is_away_holds_up_no_other(server, player, monkeypatch):
    monkeypatch.setattr(session_player, "GRACE_SECONDS", 0)
    path = f"/play/{player.open('lane', shared=True)}"
    with player.connect(path) as seeker:
        start_and_lose_the_hider(server, path, seeker)
        seeker.act(0, move=3)
        assert seeker.receive("frame", step=1)["place"] == [0, 1]
        with PlayerClient(server).connect(path) as late:
            assert "already started" in late.receive("closed")["reason"]
        seeker.send("leave")


def test_the_turns_of_a_player_who_has_left_are_played_at_once(server, player):
    path = f"/play/{player.open('kit', shared=True)}"
    with player.connect(path) as seeker:
        start_and_lose_the_hider(server, path, seeker, leaves=True)
        assert seeker.receive("frame", step=30)["notice"] == "A player has left."
        seeker.send("leave")


@pytest.mark.parametrize("leaves", [True, False])
def test_an_abandoned_agent_is_not_credited_to_its_player(app, server, player, monkeypatch, leaves):
    monkeypatch.setattr(session_player, "GRACE_SECONDS", 0)
    path = f"/play/{(game := player.open('lane', shared=True))}"
    with player.connect(path) as seeker:
        start_and_lose_the_hider(server, path, seeker, leaves)
        for step in range(3):
            seeker.act(step, move=3)
            seeker.receive("frame", step=step + 1)
        seeker.receive("end")
    recording = app.state.store.recording(game)
    assert (recording.seeker, recording.hider) == ("rehearsal", "rehearsal (a player left)")


def test_a_player_who_leaves_after_their_last_turn_keeps_the_credit(app, server, player):
    path = f"/play/{(game := player.open('lane', shared=True, grid=['SH.H']))}"
    with player.connect(path) as seeker, PlayerClient(server).connect(path) as hider:
        hider.receive("lobby")
        seeker.start()
        for connection, move in ((seeker, 3), (hider, 0)):
            connection.act(0, move=move)
        hider.receive("frame", awake=False)
        hider.send("leave")
        hider.receive("closed")
        for step in (1, 2):
            seeker.act(step, move=3)
            seeker.receive("frame", step=step + 1)
        seeker.receive("end")
    assert app.state.store.recording(game).hider == "rehearsal and still"


def test_two_servers_on_one_host_each_remember_their_player(app, server, player, tmp_path):
    with server_thread(
        create_app(Store(tmp_path / "other.sqlite", rehearsal=True), app.state.offered)
    ) as other:
        urls = [f"{each.url}/consent" for each in (other, server)]
        ids = [player.http.post(url).json()["player"] for url in urls * 2]
    assert ids == [ids[0], player.id] * 2 and ids[0] != player.id


def test_real_time_pauses_without_its_player_and_goes_on_when_they_rejoin(player, monkeypatch):
    monkeypatch.setattr(session, "COUNTDOWN_SECONDS", 0.3)
    path = f"/play/{player.open('nook', pace='real-time')}"
    with player.connect(path) as connection:
        assert connection.start()["countdown"]
        connection.act(0, move=5)
        connection.receive("frame", place=[1, 0])
    player.win()
    with player.connect(path) as connection:
        assert connection.receive("setup")["ground"] == ["..X.", "..XX"]
        assert connection.receive("frame")["place"] == [1, 0]
        assert connection.received[-1]["countdown"] and connection.received[-1]["step"] < 40
        assert connection.receive("end")["ticks"] == 40


def test_a_second_tab_takes_over(player):
    path = f"/play/{player.open('lane')}"
    with player.connect(path) as first:
        first.start()
        with player.connect(path) as second:
            assert "another tab" in first.receive("closed")["reason"]
            assert second.receive("frame")["turn"]
            second.send("leave")


def test_a_frozen_seeker_waits_for_no_preparation_and_an_idle_game_is_not_kept(app, player, monkeypatch):
    with player.connect(f"/play/{player.open('kit')}") as connection:
        connection.receive("lobby", ready=True)
        monkeypatch.setattr(server_limits, "IDLE_SECONDS", 0.2)
        connection.send("start")
        assert connection.receive("frame", turn=True)["step"] == 30
        assert "Nobody played" in connection.receive("closed")["reason"]
    assert app.state.store.games(player_id=player.id) == []


def test_a_policy_that_cannot_play_says_so_and_leaves_the_details_to_the_log(player, caplog):
    with player.connect(f"/play/{player.open('lane', hider='failing')}") as connection:
        reason = connection.receive("closed")["reason"]
    assert reason == "The computer hider failing cannot play this game. Choose another."
    assert "test_web_server:failing will not move" in caplog.text


def test_a_policy_gets_ready_in_another_process_while_other_games_go_on(server, player):
    gate, other = Path(os.environ["HIDESEEK_TEST_GATE"]), PlayerClient(server)
    other.win()
    with player.connect(f"/play/{player.open('lane', hider='slow_to_start')}") as connection:
        assert not connection.receive("lobby")["ready"]
        for _ in range(100 * TIMEOUT):
            if gate.with_suffix(".pid").exists():
                break
            time.sleep(0.01)
        other.win()
        gate.touch()
        connection.start()
        connection.send("leave")
    assert int(gate.with_suffix(".pid").read_text()) != os.getpid()


def test_a_live_game_is_watched_only_with_the_token_and_never_by_its_player(server, player):
    game, stranger = player.open("nook"), PlayerClient(server, consents=False)
    with player.connect(f"/play/{game}") as connection:
        connection.start()
        for who, query in ((stranger, ""), (player, ""), (player, f"?token={server.token}")):
            assert game not in who.http.get(f"/watch{query}").text
            assert who.http.get(f"/watch/{game}{query}").status_code == 403
            with who.connect(f"/watch/{game}{query}") as watcher:
                watcher.receive("closed")
            assert len(watcher.received) == 1
        with stranger.connect(f"/watch/{game}?token={server.token}") as watcher:
            assert watcher.receive("frames")["frames"][0]["figures"] == [[1, 1, 0, 3, 0], [0, 0, 0, 0, 0]]
            connection.act(0, move=5)
            assert watcher.receive("frames")["frames"][0]["place"] == [1, 0]
            connection.send("leave")
            watcher.receive("closed")


def test_a_stored_game_is_for_its_players_and_the_operator_and_policies_are_for_all(server, player):
    game, stranger = player.win(), PlayerClient(server)
    asked = [(player, ""), (stranger, f"?token={server.token}"), (stranger, "")]
    assert [who.http.get(f"/watch/{game}{query}").status_code for who, query in asked] == [200, 200, 403]
    with stranger.connect(f"/watch/{(match := player.open('nook', role=None))}") as watcher:
        assert watcher.receive("end")["winner"] == "hider"
    assert sum(len(message.get("frames", ())) for message in watcher.received) == 41
    assert match in (listing := stranger.http.get("/watch").text) and game not in listing


def test_each_layer_of_a_replay(player):
    game = player.win(grid=["S..H.XXXX", "XXXXXXXXX"])

    def first_frame(layer, agent=0):
        with player.connect(f"/watch/{game}?layer={layer}&agent={agent}") as watcher:
            frame = watcher.receive("frames")["frames"][0]
        return frame, np.frombuffer(base64.b64decode(frame.get("tint", "")), np.int8)[:5].tolist()

    assert len(first_frame("truth")[0]["figures"]) == 2
    assert first_frame("sight", agent=1)[0]["figures"] == [[1, 1, 0, 3, 0]]  # A hider sees two cells far.
    assert first_frame("heat")[1] == [-1, -1, -1, 10, 0]
    assert first_frame("belief")[1] == [0, 0, 0, 127, 0]
    with player.connect(f"/watch/{game}?layer=belief&agent=1") as watcher:
        assert "Only a seeker" in watcher.receive("closed")["reason"]


def test_the_exports_hold_the_games_as_text_and_say_that_it_is_a_rehearsal(server, player, tmp_path):
    game, query = player.win(FORMULA), {"token": server.token, "scenario": FORMULA}
    (archive := tmp_path / "games.zip").write_bytes(
        player.http.get("/records/games.zip", params=query).content
    )
    assert zipfile.ZipFile(archive).namelist() == [f"{game}.json", "REHEARSAL.md"]
    assert [run.is_person for run in load_runs(archive)] == [False, False]
    sheet = player.http.get("/records/games.csv", params=query).content
    rows = list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))))
    assert sheet.startswith(codecs.BOM_UTF8) and {row["version"] for row in rows} == {"1"}
    assert datetime.fromisoformat(rows[0]["finished"]).tzinfo == UTC
    credited = [(row["played_by"], row["player"], row["policy"]) for row in rows]
    assert credited == [("rehearsal", player.id, ""), ("policy", "", "still")]
    assert {(row["scenario"], row["score"], row["note"]) for row in rows} == {
        (f"'{FORMULA}", "17.0", REHEARSAL_NOTE)
    }
    for path in ("/", "/watch", f"/watch/{game}", "/draw", "/records", f"/play/{game}"):
        text = player.http.get(path, params={"token": server.token}).text
        assert REHEARSAL_NOTE in text and "@&lt;b&gt;SUM(1)" in text and FORMULA not in text


def test_a_rehearsals_players_are_fitted_without_their_opponents(server, player, tmp_path, capsys):
    player.win()
    query = {"token": server.token, "scenario": "lane"}
    (archive := tmp_path / "all.zip").write_bytes(player.http.get("/records/games.zip", params=query).content)
    games = len(zipfile.ZipFile(archive).namelist()) - 1
    fit([archive], tmp_path / "prior.json", played_by="rehearsal", as_json=True)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["runs"], printed["left_out"]) == (games, games)
    with pytest.raises(ValueError, match="unknown player 'rehersal'"):
        fit([archive], tmp_path / "other.json", played_by="rehersal")


@pytest.mark.parametrize("path", ["/records", "/records/games.zip", "/records/games.csv"])
def test_records_need_the_token(server, player, path):
    player.win()
    refused = [player.http.get(path, params=query) for query in ({}, {"token": ""}, {"token": "wröng"})]
    assert [response.status_code for response in refused] == [403] * 3
    assert player.http.get(path, headers={"Authorization": f"Bearer {server.token}"}).status_code == 200


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"scenario": "configs/scenario-custom.toml"}, "unknown scenario"),
        ({"hider": "tests/data/seeker-v1.npz"}, "unknown hider policy"),
        ({"hider": "test_web_server:failing"}, "unknown hider policy"),
        ({"hider": "belief"}, "unknown hider policy"),
        ({"rules": {"map": "mine.toml"}}, "rules: extra inputs"),
        ({"map": 1}, "map must be a whole number from 0 to 0"),
        ({"grid": ['S"""']}, "grid.0: string should match"),
        ({"grid": ["." * 129]}, "at most 128"),
        ({"grid": ["XX"]}, "the map has no free cell"),
        ({"scenario": "objects", "grid": ["S.oH"]}, "draw at least 3"),
        ({"grid": ["S.", "H"]}, "row"),
    ],
)
def test_a_game_request_names_only_what_is_offered(player, entries, cause):
    response = player.request_game(**{"scenario": "lane", **entries})
    assert response.status_code == 400 and cause in response.json()["detail"]


def test_nobody_plays_without_consent_or_in_anothers_game(server, player):
    assert PlayerClient(server, consents=False).request_game("lane").status_code == 403
    path = f"/play/{player.open('lane')}"
    for stranger, cause in (
        (PlayerClient(server), "not open to other"),
        (PlayerClient(server, False), "cookie"),
    ):
        with stranger.connect(path) as connection:
            assert cause in connection.receive("closed")["reason"]
    with player.connect(path) as connection:
        connection.send("leave")


def test_other_sites_are_refused(player):
    with (
        pytest.raises(InvalidStatus, match="403"),
        player.connect("/watch/any", origin="http://other.example"),
    ):
        pass
    assert player.http.post("/consent", headers={"Origin": "http://other.example"}).status_code == 403
    assert player.http.get("/", headers={"Host": "other.example"}).status_code == 400
    assert player.http.post("/games", content=" " * (server_limits.BODY_BYTES + 1)).status_code == 413


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (["{"], "did not understand"),
        ([b"{}"], "did not understand"),
        (['{"type": "act", "action": {"move": 1.5}}'], "did not understand"),
        (['{"type": "act", "action": {"move": 9}}'], "move must be a whole number from 0 to 8"),
        (['{"type": "act", "action": {"vote": 1}}'], "unknown part of an action"),
        (['{"type": "start"}'] * 5, "messages a second"),
        ([json.dumps({"type": "start", "pad": " " * server_limits.MESSAGE_BYTES})], None),
    ],
)
def test_a_bad_message_ends_the_connection_but_not_the_game(player, messages, cause, monkeypatch):
    monkeypatch.setattr(server_limits, "MESSAGE_BURST", 5)
    monkeypatch.setattr(server_limits, "MESSAGES_PER_SECOND", 0.01)
    path = f"/play/{player.open('lane')}"
    with player.connect(path) as connection:
        connection.start()
        for message in messages:
            connection.socket.send(message)
        if cause:
            assert cause in connection.receive("closed")["reason"]
        else:
            with pytest.raises(ConnectionClosed, match="1009"):
                connection.receive("closed")
    with player.connect(path) as connection:
        assert connection.receive("frame")["step"] == 0
        connection.send("leave")


def test_the_number_of_games_is_limited(app, server, player):
    games = [player.open("lane") for _ in range(server_limits.GAMES_PER_PLAYER + 1)]
    assert [app.state.sessions.by_id[game].has_ended for game in games] == [True, False, False, False]
    others = [PlayerClient(server) for _ in range(8)]
    answers = [other.request_game("lane") for other in others]
    assert answers[-1].status_code == 503 and len(app.state.sessions.live()) == 8
    opened = [(other, answer.json().get("game")) for other, answer in zip(others, answers, strict=True)]
    for owner, game in [*opened, *((player, game) for game in games[1:])]:
        if game:
            with owner.connect(f"/play/{game}") as connection:
                connection.send("leave")
                connection.receive("closed")


def test_a_drawing_is_checked_and_seen_as_the_engine_does(player):
    grid = ["S.BB.", "..X..", "o...H"]
    drawn = player.http.post("/draw/map", json={"grid": grid}).json()
    game_map = hs.maps.parse_map(drawn["file"])
    assert (game_map.boxes, game_map.spots, drawn["boxes"]) == ([(0, 2, 0, 3)], [(2, 0)], [[0, 2, 0, 3]])
    seen = player.http.post("/draw/sight", json={"grid": grid, "cell": [0, 0], "radius": 4}).json()["sight"]
    assert [cell for cell in seen if cell < 5] == [0, 1, 2]
    assert (
        player.http.post("/draw/sight", json={"grid": grid, "cell": [3, 0], "radius": 4}).status_code == 400
    )


def test_a_kill_loses_no_game_whose_end_was_reported(tmp_path):
    with server_process(tmp_path / "games.sqlite", "--scenario", write_games(tmp_path)[0]) as running:
        player = PlayerClient(running)
        games = [player.win() for _ in range(3)]
        running.process.kill()
    store = Store(tmp_path / "games.sqlite")
    assert [game.id for game in store.games()] == games
    assert store.recording(games[-1]).outcome.won
    assert store.find_player_id(player.http.cookies["hideseek_player"]) == player.id
