"""Tests that a clip shows the play, and nothing else that could tell a person from an agent."""

import json

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.replay import Recording, record
from hideseek_env.study.agent_replay import replay_with_policy
from hideseek_env.study.clip_selection import HumanPlay
from hideseek_env.study.clips import Frame, clip_of
from study_support import ONE_ROOM, ScriptedPolicy, StudyServer, add_games, answer, scripted_game

N, E, S, W = 1, 3, 5, 7
CORRIDOR = hs.maps.parse_map('format = "hideseek-map"\nversion = 1\ngrid = """\n&.o.o.o\n"""')
USE_EAST = [0, 1 + E]


def objects_game(hiding, seeking, wait=0):
    rules = {"map": CORRIDOR, "objects": 1, "reach": 1.5, "cooldown": 0, "preparation": 40, "clock": 60}
    scenario = hs.load_scenario("objects", **rules)
    hiding = [[0, 0]] * wait + hiding
    return record(scenario, ScriptedPolicy([[0, 0]] * (len(hiding) + wait) + seeking), ScriptedPolicy(hiding))


HIDING = [[E, 0], [E, 0], [E, 0], USE_EAST, [W, 0], [W, 0], [W, 0]]
SEEKING = [[E, 0], USE_EAST, [E, 0], [E, 0], USE_EAST]


def track(recording, agent, pace="real-time"):
    frames = clip_of(recording, agent, pace, 2)["frames"]
    return [(frame.cell[1], frame.choice) if frame.choice else frame.cell[1] for frame in frames]


def test_a_clip_shows_one_task_at_double_speed():
    game = objects_game(HIDING, SEEKING)
    assert track(game, 1) == [0, 1, 2, 3, (3, [0, 4, 1]), 2, 1, 0]
    assert track(game, 0) == [0, 1, (1, [0, 2, 0]), 2, 3, (3, [0, 4, 1])]
    clip = clip_of(game, 0, "real-time", 2)
    assert clip.pop("frames")[0] == Frame([0, 0], None, None, [], [])
    assert clip == {"ground": ["..o.o.o"], "team": 0, "objects": 1, "frame_seconds": 0.125}


@pytest.mark.parametrize("agent", [0, 1])
def test_waiting_before_the_first_key_is_not_shown(agent):
    prompt, slow = (clip_of(objects_game(HIDING, SEEKING, wait), agent, "real-time", 2) for wait in (0, 25))
    assert prompt == slow


def test_keys_that_did_nothing_and_the_wait_for_the_clock_are_not_shown():
    fumbled = [[N, 0], USE_EAST, *SEEKING[:2], [S, 0], [0, 1 + W]]  # Into walls, and at cells with no tile.
    assert track(objects_game(HIDING, fumbled), 0) == [0, 1, (1, [0, 2, 0])]
    assert track(objects_game(HIDING, []), 0) == [0]


def test_objects_that_the_engine_places_are_not_shown_as_hidden():
    assert track(objects_game([[E, 0]], []), 1) == [0, 1]


def test_real_time_keeps_pauses_but_not_interruptions():
    def with_pause(ticks):
        return track(objects_game(HIDING, [[E, 0], *[[0, 0]] * ticks, [E, 0]]), 0)

    assert with_pause(3) == [0, 1, 1, 1, 1, 2]
    assert with_pause(45) == with_pause(20) == [0, *[1] * 21, 2]


def test_turn_by_turn_an_agent_shows_no_pause_and_no_move_and_use_at_once():
    by_agent = [[E, 0], [0, 0], [0, 0], [E, 1 + E], [E, 0], USE_EAST]
    assert track(objects_game(HIDING, by_agent), 0) == [0, 1, 1, 1, (2, [0, 2, 0]), 3, (3, [0, 4, 1])]
    clips = [clip_of(objects_game(HIDING, keys), 0, "turns", 2) for keys in (SEEKING, by_agent)]
    assert clips[0] == clips[1]


def test_a_chase_has_a_frame_for_each_tick_with_everyone_in_it():
    game = record("level4", "random", "random", seed=3, clock=6, preparation=5)
    ticks = {}
    for scene in game.scenes():
        ticks.setdefault(int(scene.game["steps"]), (scene.places(), list(scene.boxes().values())))
    shown = [
        ({0: tuple(frame.cell)} | {other[0]: tuple(other[2:]) for other in frame.others}, frame.boxes)
        for frame in clip_of(game, 0, "real-time", 1)["frames"]
    ]
    actual = [(places, [box[:4] for box in boxes]) for places, boxes in ticks.values()]
    assert len(shown) >= 5 and shown[0][1]
    assert any(actual[first : first + len(shown)] == shown for first in range(5, 8))


def test_of_a_hider_who_comes_back_the_first_life_is_shown():
    lane = hs.maps.parse_map("S...H....")
    game = record(lane, "still", ScriptedPolicy([W] * 12), respawn=True, clock=12, turns="simultaneous")
    assert game.outcome.caught and track(game, 1) == [4, 3, 2, 1]


def test_a_facing_is_shown_where_the_rules_have_one():
    game = Recording.from_actions("house", [{"seeker_0": [0, turn, 0]} for turn in (E, S, W)], seed=0)
    assert [frame.facing for frame in clip_of(game, 0, "turns", 2)["frames"]][-3:] == [0, 90, 180]


@pytest.mark.parametrize("name, agent", [("rooms", 1), ("level3", 2), ("objects", 0), ("objects", 1)])
def test_a_replacing_policy_faces_the_same_game_as_the_person(name, agent):
    """So the policy that played a game produces the same clip when it replaces itself."""
    game = record(name, "random", "random", seed=7, clock=12, preparation=12 * (name == "objects"))
    others = {} if name == "objects" else {"seeker": "random", "hider": "random"}
    part = HumanPlay(None, game, agent, others)
    own, same, other = (
        clip_of(each, agent, "real-time", 2)
        for each in (game, replay_with_policy(part, "random"), replay_with_policy(part, "still"))
    )
    assert own == same != other


def test_a_replacing_policy_seeks_the_objects_that_the_person_sought():
    def hidden(recording):
        return [set(scene.objects()) for scene in recording.scenes()][-1]

    game = objects_game(HIDING, SEEKING)
    assert hidden(replay_with_policy(HumanPlay(None, game, 0, {}), "random")) == hidden(game) == {(0, 4)}


def replies(rehearsal, judges):
    """Each test clip's reply, and whether it was of a game from a browser."""
    for _ in range(judges):
        judge = rehearsal.judge()
        for position in range(4):
            reply = judge.get("/study/next")
            assert answer(judge, position, "human") == "human"
            sql = "SELECT human FROM showings WHERE position = ? ORDER BY rowid DESC"
            yield reply, rehearsal.store.query(sql, (position,))[0]["human"]


def test_replies_differ_in_the_play_alone(tmp_path):
    text = f'agents = ["random", "still"]\ntasks = ["seek"]\nknown = 0\ntests = 4\n{ONE_ROOM}'
    with StudyServer(tmp_path, text) as rehearsal:
        add_games(rehearsal.store, 4)
        rehearsal.start()
        envelopes, sources, lengths = set(), set(), set()
        for reply, human in replies(rehearsal, 4):
            body = reply.json()
            frames, _ = body["clip"].pop("frames"), body["place"].pop("position")
            assert all(np.array(frame[0]).dtype == int and frame[3:] == [[], []] for frame in frames)
            headers = tuple(pair for pair in reply.headers.items() if pair[0] != "date")
            envelopes.add((str(reply.url), headers, len(reply.content), json.dumps(body)))
            sources.add(human)
            lengths.add(len(frames))
    assert sources == {0, 1} and len(lengths) > 2 and len(envelopes) == 1
    assert list(body) == ["place", "clip"] and list(body["place"]) == ["task"]
    assert list(body["clip"]) == ["ground", "team", "objects", "frame_seconds"]


def test_the_server_does_the_same_work_for_either_source(tmp_path):
    """No clock is read: the same queries, for rows of one size, leave the response time nothing to tell."""
    text = f'agents = ["random"]\ntasks = ["seek"]\nknown = 0\ntests = 4\n{ONE_ROOM}'
    with StudyServer(tmp_path, text) as rehearsal:
        add_games(rehearsal.store, 4)
        rehearsal.start()
        judge, query, work = rehearsal.judge(), rehearsal.store.query, []
        rehearsal.store.query = lambda *asked: work[-1].append(asked) or query(*asked)
        for position in range(4):
            work.append([])
            judge.get("/study/next")
            work.append([])
            answer(judge, position, "human")
        assert work[0] and work[::2] == [work[0]] * 4
        assert len(query("SELECT DISTINCT human FROM showings")) == 2
        assert len(query("SELECT DISTINCT length(clip) FROM clips")) == 1


def test_a_clip_does_not_depend_on_who_is_credited():
    game = scripted_game(0)
    renamed = Recording.from_actions(
        game.scenario, game.actions, seed=0, seeker="a4", people={"hider_0": "p"}
    )
    assert clip_of(renamed, 1, "turns", 2) == clip_of(game, 1, "turns", 2)
