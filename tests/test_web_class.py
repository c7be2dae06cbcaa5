"""Tests what a class needs of the server: limits at a shared address, a proxy, and slow policies."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

import hideseek_env as hs
from hideseek_env.web import server_limits
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.policy_processes import PolicyProcesses
from web_client import PlayerClient, write_games
from web_support import TIMEOUT, server_thread

PROXY, STRANGER = "127.0.0.2", "127.0.0.3"


class Stuck:
    """Stands still in its first turn. In its second it writes down its process's id, and never returns."""

    def start(self, view, seed):
        print("What a policy prints does no harm.")

    def act(self, view):
        if view.steps[0]:
            Path(os.environ["HIDESEEK_TEST_PID"]).write_text(str(os.getpid()))
            sum(range(10**15))  # One call that never releases the GIL.
        return np.zeros(view.action_shape, int)


class Crashing(Stuck):
    def act(self, view):
        return os._exit(3) if view.steps[0] else super().act(view)


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    files = write_games(tmp_path_factory.mktemp("class"))
    return OfferedGames(files, ["test_web_class:Stuck", "test_web_class:Crashing"])


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "games.sqlite", rehearsal=True)


@pytest.fixture(scope="module")
def server(offered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    app = create_app(Store(folder / "games.sqlite", rehearsal=True), offered)
    with pytest.MonkeyPatch.context() as patch, server_thread(app, [PROXY]) as running:
        patch.setenv("HIDESEEK_TEST_PID", str(folder / "pid"))
        yield running


@pytest.fixture
def limited(offered, store, monkeypatch):
    """A server that answers 2 requests from each browser, and 6 from each address."""
    for name, value in {"REQUEST_BURST": 2, "REQUESTS_PER_SECOND": 0, "ADDRESS_RATE_FACTOR": 3}.items():
        monkeypatch.setattr(server_limits, name, value)
    with server_thread(create_app(store, offered), [PROXY]) as running:
        yield running


def client_at(address, server, headers=None):
    transport = httpx.HTTPTransport(local_address=address, verify=False)
    return httpx.Client(base_url=server.url, transport=transport, headers=headers, trust_env=False)


def answered(http, requests, headers=None):
    statuses = [http.get("/static/icon.svg", headers=headers).status_code for _ in range(requests)]
    assert set(statuses) <= {200, 429}
    return statuses.count(200)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_browser_that_floods_takes_nothing_from_others_at_its_address(limited):
    first, second, third = (PlayerClient(limited).http for _ in range(3))
    assert [answered(first, 20), answered(second, 3)] == [2, 2]
    assert answered(PlayerClient(limited, consents=False).http, 20) == 3  # The consents took the other 3.
    assert answered(third, 3) == 2


def test_made_up_cookies_do_not_lift_the_limit_of_an_address(limited):
    http = PlayerClient(limited, consents=False).http
    assert sum(answered(http, 1, {"Cookie": f"hideseek_player={key}"}) for key in range(20)) == 6


@pytest.mark.parametrize(("address", "expected"), [(PROXY, [6, 6]), (STRANGER, [6, 0])])
def test_only_a_named_proxy_is_believed_about_addresses(limited, address, expected):
    http = client_at(address, limited)
    assert [answered(http, 7, {"X-Forwarded-For": each}) for each in ("127.0.1.1", "127.0.1.2")] == expected


def test_the_cookie_is_secure_behind_a_proxy_and_an_unnamed_one_is_reported_once(server, caplog):
    def is_secure(address, headers):
        return "Secure" in client_at(address, server, headers).post("/consent").headers["set-cookie"]

    forwarded = {"X-Forwarded-Proto": "https"}
    assert is_secure(PROXY, forwarded) and is_secure("127.0.0.1", forwarded)
    assert not is_secure(PROXY, {"Origin": server.url}) and "--proxy" not in caplog.text
    assert not is_secure(STRANGER, forwarded)
    assert is_secure(STRANGER, forwarded | {"Origin": server.url.replace("http", "https")})
    assert caplog.text.count("--proxy") == 1


def test_a_further_match_closes_only_one_that_nobody_watches(store, monkeypatch):
    monkeypatch.setattr(server_limits, "MATCHES_PER_ADDRESS", 5)
    app = create_app(store, OfferedGames(rules={"tick_seconds": 10}))
    with server_thread(app) as running, ExitStack() as watchers:
        student = PlayerClient(running, consents=False)

        def open_match(is_watched=True):
            match = student.open("level1", role=None, seeker="still", hider="still")
            if is_watched:
                watchers.enter_context(student.connect(f"/watch/{match}")).receive("frames")
            return match

        matches = [open_match(is_watched=number != 3) for number in range(6)]
        refusal = student.request_game("level1", role=None)
        assert refusal.status_code == 429 and "being watched" in refusal.text
        assert [each.id for each in app.state.sessions.live()] == matches[:3] + matches[4:]


@pytest.mark.parametrize("times_out", [False, True])
def test_a_stuck_policy_holds_up_no_other_game_and_ends_with_its_own(server, monkeypatch, times_out):
    (pid_file := Path(os.environ["HIDESEEK_TEST_PID"])).write_text("")
    player = PlayerClient(server)
    with player.connect(f"/play/{player.open('lane', hider='Stuck')}") as connection:
        connection.start()
        connection.act(0, move=3)
        assert connection.receive("frame", step=1)["turn"]
        wait_until(pid_file.read_text)
        worker = psutil.Process(int(pid_file.read_text()))
        PlayerClient(server).win()
        if times_out:
            monkeypatch.setattr(server_limits, "POLICY_SECONDS", 0.01)
            connection.act(1, move=3)
        else:
            connection.send("leave")
        assert ("took too long" if times_out else "You left") in connection.receive("closed")["reason"]
    wait_until(lambda: not worker.is_running())


def test_a_policy_that_crashes_ends_only_its_own_game(server, caplog):
    player = PlayerClient(server)
    with player.connect(f"/play/{player.open('lane', hider='Crashing')}") as connection:
        connection.start()
        connection.act(0, move=3)
        connection.receive("frame", step=1)
        connection.act(1, move=3)
        assert "The game failed" in connection.receive("closed")["reason"]
    assert "ended with status 3" in caplog.text
    player.win()


def test_games_that_share_a_process_play_as_they_would_in_the_server(offered, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 5)
    monkeypatch.setattr(server_limits, "PROCESSES_PER_POLICY", 1)
    scenario = hs.load_scenario("level3", clock=30, turns="alternating", spawn="random")
    local = {"seeker": offered.policies["random"], "hider": offered.policies["random"]}
    listed = {role: each._replace(has_own_process=True) for role, each in local.items()}
    processes = PolicyProcesses()
    with processes.reserve(listed) as first, processes.reserve(listed) as second:
        assert len({each.worker for each in (*first.values(), *second.values())}) == 1
        games = [LiveGame(scenario, None, listed, remote) for remote in (first, second, None)]
        while not games[0].over:
            for game in games:
                game.step({})
                game.plan()
    processes.close()
    assert len({game.episode.checksum for game in games}) == 1 and np.any(games[0].steps)


def test_a_baseline_that_was_slow_once_stays_off_the_event_loop(offered, monkeypatch):
    game = LiveGame(offered.scenario("nook"), None, {"hider": offered.policies["still"]})
    quick = []
    for seconds in (0, 0, 0, 0, 0, 0.001, 0.05, 0, 0):
        game.step({})
        quick.append(game.plans_quickly)
        monkeypatch.setattr(time, "thread_time", iter([0, seconds]).__next__)
        game.plan()
    assert quick == [False] * 4 + [True] * 3 + [False] * 2
