"""Unit tests of the web server: player views, votes, the database, offered games and `serve`'s options."""

import asyncio
import gc
import mimetypes
import shutil
import socket
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.cli import main
from hideseek_env.cli.serve_command import serve
from hideseek_env.render.render_state import render_state_of
from hideseek_env.replay import Recording
from hideseek_env.web import briefing
from hideseek_env.web.access_control import RateLimiter
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.game_results import score_votes
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.player_view import PlayerView
from hideseek_env.web.precompile import Precompiler
from web_client import PlayerClient
from web_support import server_thread

DATA = Path(__file__).with_name("data")
SMALL = {"rows": 12, "cols": 12, "pool_size": 1, "clock": 25}


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("level3", {"clock": 25, "spawn": "random", "seeker_vision": 8}),
        ("level4", {"clock": 15, "preparation": 15, "locks": True, "seeker_vision": 15, "spawn": "random"}),
        ("rooms", {**SMALL, "spots": 9, "hiders": 6, "facing": True}),
        ("rooms", {**SMALL, "spots": 9, "hiders": 6, "shared_sight": True, "capture": "adjacent"}),
        ("objects", {"clock": 30, "preparation": 20, "objects": 30, "cooldown": 0}),
        ("objects", {"clock": 10, "preparation": 10, "observation": "map"}),
        ("crowd", {"clock": 25}),
    ],
)
def test_a_frame_has_what_a_picture_from_that_agents_view_has(name, rules, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 5)
    game, rng = LiveGame(hs.load_scenario(name, **rules), None, {}), np.random.default_rng(0)
    members = [game.team_and_member(agent) for agent in range(len(game.scenario.agents))]
    player_views = [PlayerView(game.views[team], member) for team, member in members]
    scene, starts, sightings = game.episode.scene, game.views[0].layout.part_starts, 0
    while not game.over:
        chosen = {}
        for agent, player_view in enumerate(player_views):
            frame, shown = player_view.frame(), render_state_of(scene, view=agent)
            labels = dict(zip(members, scene.labels().tolist(), strict=True))
            known = sorted([labels[each.team, each.member], each.team, *each.cell] for each in shown.agents)
            assert frame["sight"] == np.flatnonzero(shown.sight).tolist()
            if player_view.is_awake:
                assert [figure[:4] for figure in frame["figures"]] == known
                assert frame.get("boxes", []) == [list(box) for box in shown.boxes]
                assert frame.get("flares", []) == sorted(map(list, shown.flares))
                assert [tuple(each[:2]) for each in frame["objects"]] == sorted(shown.objects)
            else:
                assert len(frame["figures"]) == 1
            sightings += len(frame["figures"]) - 1
            parts = np.split(np.array(list(frame["mask"])) == "1", starts[1:-1])
            chosen[agent] = [int(rng.choice(np.flatnonzero(part))) for part in parts]
        game.step(chosen)
        for player_view in player_views:
            player_view.remember()
    assert sightings


def test_humanness_counts_peoples_votes_alone_and_accuracy_anyones():
    votes = np.array([[0, 1, 1, 2], [2, 0, 2, 0], [1, 1, 0, 1], [0, 0, 0, 0]])
    counted = score_votes(votes, np.array([True, True, False, False]))
    assert [each["humanness"] for each in counted] == [(0, 1), (1, 1), (1, 2), (0, 1)]
    assert [each["accuracy"] for each in counted] == [(2, 3), (1, 2), (2, 3), (0, 0)]


def test_a_rate_limiter_refills_at_its_rate_up_to_its_burst():
    times = iter([0, 0, 0, 0, 0.5, 0.5, 60, 60, 60])
    limiter = RateLimiter(2, 2, lambda: next(times))
    assert [limiter.allow() for _ in range(8)] == [True, True, False, True, False, True, True, False]


@pytest.mark.parametrize(
    ("rehearsal", "names"), [(False, ("person", "still")), (True, ("rehearsal", "rehearsal and still"))]
)
def test_a_stored_recording_claims_people_unless_it_is_a_rehearsal(tmp_path, rehearsal, names):
    Store(tmp_path / "games.sqlite", rehearsal).close()
    store = Store(tmp_path / "games.sqlite")  # The file remembers.
    players = {"seeker_0": store.add_player()[0], "hider_1": store.add_player()[0]}
    played = Recording.from_actions("level3", [[3, 0, 0, 0]], seed=0, seeker="still", hider="still")
    kept = store.recording(store.add_game(played, players, "turns"))
    assert (kept.seeker, kept.hider) == names
    assert kept.people == ({} if rehearsal else players)
    (game,) = store.games(player_id=players["hider_1"], scenario="level3")
    assert (game.players, game.policy("seeker"), game.policy("hider")) == (players, "", "still")
    with pytest.raises(sqlite3.IntegrityError):
        store.add_game(played, {"seeker_0": "nobody"}, "turns")
    assert len(store.games()) == 1


def test_an_abandoned_agent_is_neither_a_persons_nor_a_policys(tmp_path):
    store = Store(tmp_path / "games.sqlite")
    players = {agent: store.add_player()[0] for agent in ("seeker_0", "hider_1")}
    played = Recording.from_actions("level3", [[3, 0, 0, 0]], seed=0, seeker="still", hider="still")
    kept = store.recording(store.add_game(played, players, "turns", abandoned=["hider_1"]))
    assert (kept.seeker, kept.hider, [*kept.people]) == ("person", "still (a player left)", ["seeker_0"])
    assert [(game.players, game.policy("hider")) for game in store.games()] == [(players, "still")]


def test_a_database_of_version_1_opens(tmp_path):
    store = Store(shutil.copy(DATA / "web-v1.sqlite", tmp_path))
    (game,) = store.games()
    assert store.rehearsal
    assert (game.scenario, game.hider, list(game.players)) == ("level1", "still", ["seeker_0"])
    assert list(store.recording(game.id).scenes())[-1].game["found"] == game.outcome.caught == 1


def test_a_file_that_is_not_ours_to_use_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("My notes. " * 30)
    for name in ("people", "newer"):
        Store(tmp_path / name).close()
    for name, change in (("newer", "PRAGMA user_version = 99"), ("other", "CREATE TABLE mine (x)")):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.execute(change)
    causes = {
        "notes": "not a database",
        "people": "of its own",
        "newer": "upgrade",
        "other": "hideseek serve",
    }
    for name, cause in causes.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
            Store(tmp_path / name, rehearsal=True)
        assert (tmp_path / name).read_bytes() == before


def test_an_error_shows_no_terminal_escape_of_the_databases_name(tmp_path):
    path = tmp_path / "a\x9b31m.sqlite"  # Windows allows this escape in a name, unlike the usual one.
    with closing(Store(path)) as store, pytest.raises(ValueError, match=r"a\?31m.sqlite has no game"):
        store.recording("gone")
    with pytest.raises(ValueError, match=r"a\?31m.sqlite: it is for people's games"):
        Store(path, rehearsal=True)


@pytest.mark.parametrize(
    ("name", "role", "is_real_time", "scoring"),
    [
        ("level3", "seeker", False, "-1 for each turn, and +20 for each catch"),
        ("level3", "hider", False, "+1 for each turn that you are free, and -20 for being caught"),
        ("house", "hider", True, "-1 for being caught, and +1 for outlasting the clock"),
        ("objects", "hider", True, "-1 for each object found"),
    ],
)
def test_the_lobby_says_how_a_role_scores(name, role, is_real_time, scoring):
    assert f"You score {scoring}." in briefing.hints(hs.load_scenario(name), role, is_real_time)


def test_stopping_the_server_while_a_game_compiles_logs_no_error(caplog):
    async def stop_early():
        precompiler = Precompiler()
        waiting = asyncio.create_task(precompiler.precompile(hs.load_scenario("level1"), {}))
        await asyncio.sleep(0.05)
        waiting.cancel()
        await asyncio.sleep(0.01)
        precompiler.close()
        await asyncio.sleep(0.1)

    asyncio.run(stop_early())
    gc.collect()
    assert caplog.messages == []


def test_scripts_are_served_as_javascript_whatever_the_system_calls_them(tmp_path):
    mimetypes.add_type("text/plain", ".js")  # As the Windows registry may have it.
    with server_thread(create_app(Store(tmp_path / "games.sqlite", rehearsal=True))) as running:
        script = PlayerClient(running, consents=False).http.get("/static/play.js")
    assert script.headers["content-type"].startswith("text/javascript")


def test_the_printed_address_is_answered_beside_a_public_name(tmp_path, monkeypatch, capsys):
    """The socket only claims to listen everywhere: the app is then served on loopback."""
    apps = []
    listener = nullcontext(SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8000)))
    monkeypatch.setattr("socket.create_server", lambda *address, **options: listener)
    monkeypatch.setattr("socket.gethostname", lambda: "Lab")
    monkeypatch.setattr(
        "hideseek_env.web.app.create_server",
        lambda app, proxies: SimpleNamespace(run=lambda sockets: apps.append(app)),
    )
    serve(host="0.0.0.0", public_name=["play.example"], database=tmp_path / "games.sqlite", rehearsal=True)
    assert "http://Lab:8000/" in capsys.readouterr().out
    monkeypatch.undo()
    with server_thread(apps[0]) as running:
        http, names = (
            PlayerClient(running, consents=False).http,
            ("lab:8000", "play.example", "other.example"),
        )
        assert [http.get("/draw", headers={"Host": name}).status_code for name in names] == [200, 200, 400]


def test_files_are_offered_by_name_and_so_is_a_scenarios_own_policy(tmp_path):
    (tmp_path / "mine.toml").write_text('version = 1\nbase = "level3"\nhider = "operator:neg"')
    offered = OfferedGames([str(tmp_path / "mine.toml")], ["plus=operator:pos"], {"clock": 7})
    assert (offered.scenario("mine").hider, offered.scenario("house").rules.clock) == ("neg", 7)
    assert [offered.policy(name, "hider").source for name in ("neg", "plus")] == [
        "operator:neg",
        "operator:pos",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "runs/none.npz"], "no such checkpoint"),
        (["--policy", "still=operator:neg"], "the name 'still' is taken"),
        (["--policy", "person=still"], "the name 'person' is taken"),
        (["--scenario", "level1=level2"], "the name 'level1' is taken"),
        (["--scenario", "=level2"], "give a name and a source"),
        (["--set", "window=2"], "window must be odd"),
        (["--database", "no/folder.sqlite"], "there is no folder"),
        (["--public-name", "https://play.example.org"], "a host's name alone"),
        (["--public-name", "play.example.org:8443"], "a host's name alone"),
        (["--proxy", "proxy.example.org"], "an IP address or a network"),
        (["--port", "taken"], "cannot listen on 127.0.0.1"),
    ],
)
def test_serve_refuses_bad_options_in_one_line_and_makes_no_file(
    options, cause, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit) as ended:
        port = str(taken.getsockname()[1])
        main(["serve", "--port", "0", *(each.replace("taken", port) for each in options)])
    (line,) = capsys.readouterr().err.splitlines()
    assert ended.value.code == 2 and cause in line
    assert list(tmp_path.iterdir()) == []
