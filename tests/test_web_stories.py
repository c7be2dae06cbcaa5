"""Tests what the server tells players: stories, votes, who has gone, and which policies can play."""

import time

import pytest

import hideseek_env as hs
from hideseek_env.web import session, session_player
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.event_log import EventLog
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.session_player import assign_agents
from hideseek_env.web.story import Story
from web_client import PlayerClient, write_games, write_map
from web_support import server_thread

NORTH, EAST, SOUTH, WEST = 1, 3, 5, 7


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    app = create_app(Store(folder / "games.sqlite", rehearsal=True), OfferedGames(write_games(folder)))
    with server_thread(app) as running:
        yield running


@pytest.fixture
def host(server):
    return PlayerClient(server)


def stories_of(tmp_path, rows, moves, **rules):
    """The stories of the seeker and the first hider, who make these pairs of moves."""
    write_map(tmp_path / "map.toml", rows)
    usual = {"turns": "simultaneous", "flares": False, "clock": len(moves), "hiders": rows.count("H")}
    game = LiveGame(hs.load_scenario("level3", map=str(tmp_path / "map.toml"), **usual | rules), None, {})
    players = [session_player.Player(role, role) for role in ("seeker", "hider")]
    assign_agents(game, players)
    log = EventLog(game.episode.scene)
    for seeker, hider in moves:
        game.step({0: [seeker], 1: [hider]})
        log.note_step(game.steps[-1])
    return [Story(log, game.episode.outcome, each.agent, is_real_time=False).json() for each in players]


@pytest.mark.parametrize(
    ("capture", "rows", "how", "line"),
    [
        ("touch", "S.H", "by touch, on the same cell", [0, 1, 0, 1]),
        ("adjacent", "S..H", "from the next cell", [0, 1, 0, 2]),
        ("sight", "S....H", "by sight", [0, 1, 0, 4]),
    ],
)
def test_a_story_says_how_a_catch_was_made_and_draws_it(tmp_path, capture, rows, how, line):
    seeker, hider = stories_of(tmp_path, rows, [(EAST, WEST)], capture=capture, seeker_vision=3)
    assert (seeker["headline"], hider["headline"]) == ("You won!", "You were caught")
    assert f"In turn 1, you caught the hider {how}." in seeker["lines"]
    assert f"In turn 1, the seeker caught you {how}." in hider["lines"]
    assert hider["frame"]["catch"] == line and seeker["frame"]["marks"] == [[*line[2:], "caught"]]


def test_a_hider_who_came_back_is_shown_where_it_was_caught(tmp_path):
    _, hider = stories_of(tmp_path, "SH........", [(EAST, 0), (0, 0)], respawn=True)
    assert hider["headline"] == "Time is up"
    assert hider["lines"][0] == "The seeker made 1 catch in 2 turns. You were caught once."
    assert sorted(each[:4] for each in hider["frame"]["figures"]) == [[0, 0, 0, 1], [1, 1, 0, 1]]


def test_a_game_of_sight_is_told_by_its_time_in_sight(tmp_path):
    rules = {"reward": "sight", "capture": "none", "seeker_vision": 3}
    seeker, hider = stories_of(tmp_path, "S.H...", [(0, 0), (0, EAST), (0, EAST)], **rules)
    assert seeker["headline"] == hider["headline"] == "Time is up"
    assert seeker["lines"][0] == "You had a hider in sight for 2 turns of 3 turns."


def test_a_vote_on_one_who_left_sight_is_cast_at_the_next_sight_or_reported(host):
    with host.connect(f"/play/{host.open('corner')}") as seeker:
        (seen,) = seeker.start()["met"]
        own = seeker.received[-2]["label"]
        human, bot, unseen = 1 + 2 * seen, 2 + 2 * seen, 3 - own - seen

        def move(step, direction):
            seeker.act(step, move=direction)
            frame = seeker.receive("frame", step=step + 1)
            return frame["pending_votes"], frame["votes"]

        move(0, SOUTH), move(1, SOUTH)
        for vote in (1 + 2 * unseen, 1 + 2 * own, -1, 99, bot):  # Only the last is on one who was seen.
            seeker.send("vote", vote=vote)
        assert move(2, NORTH) == ([bot], [])
        move(3, NORTH)
        assert move(4, SOUTH) == ([], [[own, seen, 2]])
        move(5, SOUTH)
        seeker.send("vote", vote=human)
        move(6, 0)
        assert any(
            f"vote on {'ABC'[seen]} did not count" in line for line in seeker.receive("end")["story"]["lines"]
        )


@pytest.mark.parametrize("pace", ["turns", "real-time"])
def test_a_game_in_which_nobody_else_can_move_waits_for_its_absent_player(server, host, monkeypatch, pace):
    monkeypatch.setattr(session_player, "GRACE_SECONDS", 0)
    monkeypatch.setattr(session, "COUNTDOWN_SECONDS", 0.1)
    guest, path = PlayerClient(server), f"/play/{host.open('tiles', shared=True, pace=pace)}"
    with host.connect(path) as seeker:
        with guest.connect(path) as hider:
            hider.receive("lobby")
            seeker.start()
        notice = "A player has lost the connection. The game waits for them."
        step = seeker.receive("frame", notice=notice)["step"]
        time.sleep(0.4)  # Twenty ticks.
        with guest.connect(path) as hider:
            assert hider.receive("frame")["step"] <= step + 1
            seeker.receive("frame", notice="")
            hider.send("leave")
            seeker.receive("frame", notice="A player has left.")
        seeker.send("leave")


def test_a_guest_keeps_their_place_and_wish_for_a_while_and_is_told_when_the_host_goes(
    server, host, monkeypatch
):
    guest, other, path = PlayerClient(server), PlayerClient(server), f"/play/{host.open('lane', shared=True)}"
    with host.connect(path) as lobby:
        with guest.connect(path) as connection:
            connection.send("wish", role="seeker")
            connection.receive("lobby", wish="seeker")
        assert lobby.receive("lobby", notice="A player has lost the connection.")["players"] == 1
        with other.connect(path) as connection:
            assert connection.receive("closed", cause="refused")["reason"] == "This game is full."
        with guest.connect(path) as connection:
            assert connection.receive("lobby")["wish"] == "seeker"
            lobby.receive("lobby", players=2)
        lobby.receive("lobby", players=1)
    monkeypatch.setattr(session_player, "GRACE_SECONDS", 0)
    with other.connect(path) as connection:
        connection.receive("lobby", notice="The host has lost the connection. The game waits for them.")
        with host.connect(path) as lobby:
            lobby.send("leave")
            assert connection.receive("closed", cause="ended")["reason"] == "The host has left."


def test_only_policies_that_can_play_a_game_are_listed_for_it(host):
    def listed(scenario, **entries):
        return host.http.post("/games/policies", json={"scenario": scenario, **entries}).json()

    assert (
        "builder" in listed("level4")["hider"]["names"]
        and "builder" not in listed("level3")["hider"]["names"]
    )
    assert listed("house")["hider"]["default"] == "house-hard"
    drawn = listed("house", grid=["S..H"])["hider"]
    assert "house-hard" not in drawn["names"] and drawn["default"] in drawn["names"]
    assert "belief" not in drawn["names"] and "oracle" in listed("duel")["seeker"]["names"]
