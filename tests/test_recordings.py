"""A recording replays exactly, on its own, or says that it does not."""

import json
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import av
import gymnasium
import numpy as np
import pytest
from PIL import Image, ImageSequence

import hideseek_env as hs
from hideseek_env.maps import generate
from hideseek_env.render import animation
from hideseek_env.replay import Outcome, Recording, picture, record, text
from hideseek_env.scenarios import BUILT_IN

# Never to be written anew: users' files of this version must replay in every release.
VERSION_1 = Path(__file__).parent / "data" / "recording-v1.json"
OUTCOME_V1 = Outcome(score=16.0, ticks=24, caught=2, won=False, terminated=True, truncated=False)

CORRIDOR = hs.GameMap(np.zeros((1, 5)), [(0, 0)], [(0, 3)], name="corridor")


def texts(recording):
    return [text(scene) for scene in recording.scenes()]


def reloaded(recording, folder):
    recording.save(folder / "game.json")
    return Recording.load(folder / "game.json")


@pytest.fixture(scope="module")
def short():
    return record("level3", "random", "random", seed=1, clock=12)


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_every_scenario_comes_back_from_its_file(scenario, tmp_path):
    recording = record(scenario, "random", "random", seed=2**64 - 1, max_steps=40)
    loaded = reloaded(recording, tmp_path)
    assert texts(loaded) == texts(recording)
    assert np.array_equal(loaded.actions, recording.actions)
    assert (loaded.scenario.rules, loaded.scenario.maps) == (
        recording.scenario.rules,
        recording.scenario.maps,
    )
    assert (loaded.scenario.name, loaded.seeker, loaded.seed) == (scenario, "random", 2**64 - 1)


def test_the_stored_version_1_file_still_replays():
    recording = Recording.load(VERSION_1)
    assert recording.outcome == OUTCOME_V1
    assert texts(recording)[-1].splitlines() == [
        "....X.*.....",
        "o...X...o☒..",
        "....X.H..☒..",
        "....X....☒..",
        "..XXXXXXXX☒.",
        "....X....-☒.",
        "..o-X...oS☒.",
        "..S-X.☒.....",
        "...---......",
        "..o.--......",
        "tick 24/24   score 16   caught 2/3   hiders win",
    ]


def test_the_stored_files_say_which_agents_people_played():
    assert Recording.load(VERSION_1).people == {}
    assert Recording.load(VERSION_1.with_stem("recording-v2")).people == {"hider_0": "5f3a9c1e"}


def test_people_come_back_from_the_file(tmp_path):
    recording = Recording.from_actions(CORRIDOR, [[3, 0]], seed=0, people={"seeker_0": "é7"})
    assert reloaded(recording, tmp_path).people == {"seeker_0": "é7"}


def test_a_changed_vote_is_noticed(tmp_path):
    rules = {"votes": True, "turns": "simultaneous", "seed": 0}
    hider = next(Recording.from_actions(CORRIDOR, [], **rules).scenes()).labels()[1]
    recording = Recording.from_actions(CORRIDOR, [[[0, 1 + 2 * hider], [0, 0]]], **rules)
    *_, last = reloaded(recording, tmp_path).scenes()
    assert last.votes().tolist() == [[0, 1], [0, 0]]
    with pytest.raises(ValueError, match="differs from the recorded"):
        texts(replace(recording, actions=recording.actions + np.array([[0, 1], [0, 0]])))


def test_a_recording_needs_neither_its_files_nor_a_generator(tmp_path, monkeypatch):
    hs.save_map(CORRIDOR, tmp_path / "mine.toml")
    for scenario, rules in ((tmp_path / "mine.toml", {"spots": 1}), ("rooms", {"boxes": 3, "pool_size": 5})):
        record(scenario, "random", "random", clock=20, **rules).save(tmp_path / f"{Path(scenario).stem}.json")
    (tmp_path / "mine.toml").unlink()
    monkeypatch.setattr("hideseek_env.maps.pools._pool", None)
    assert len(Recording.load(tmp_path / "mine.json").scenario.maps[0].spots) == 1
    assert len(Recording.load(tmp_path / "rooms.json").scenario.maps[0].boxes) == 3


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize("more", [{}, {"locks": True, "facing": True, "messages": 2}])
def test_a_map_replays_without_the_pool_that_shaped_its_actions_and_teams(index, more, tmp_path):
    pool = [generate("pillars", 7, 7 + i, i, boxes=4 * (i & 1), spots=9 * (i >> 1)) for i in range(4)]
    pool[0] = replace(pool[0], hiders=np.argwhere(~pool[0].walls)[:5])
    rules = {"map": pool, "movable_boxes": True, "preparation": 10, "clock": 60, "hiders": None, **more}
    scenario = hs.load_scenario("rooms", **rules)
    sizes = [part.size for part in hs.BatchEnv(scenario, 1).layout.parts]
    rng = np.random.default_rng(index)

    def any_action(observation):
        return rng.integers(sizes)

    recording = record(scenario, any_action, any_action, seed=3, map=index)
    loaded = reloaded(recording, tmp_path)  # Its checksum was taken in the pool.
    assert (loaded.scenario.maps, loaded.scenario.teams) == ((pool[index],), (2, 5))


@pytest.mark.parametrize("scenario", ["rooms", "level4"])
def test_an_env_of_a_batch_can_be_recorded_from_its_actions(scenario):
    batch, rng, steps = hs.BatchEnv(scenario, 3, clock=25), np.random.default_rng(0), []
    batch.reset(seed=[5, 6, 7])
    sizes, ended = [part.size for part in batch.layout.parts], False
    while not ended:
        actions = rng.integers(sizes, size=(3, 4, len(sizes))).reshape(3, 4, *batch.action_space.shape)
        steps.append(actions[1])
        ended = batch.step(actions)[2][1]
    recording = Recording.from_actions(scenario, steps, seed=6, clock=25, seeker="me")
    outcome = batch.outcomes[1]
    assert recording.outcome == (*outcome[["score", "ticks", "caught", "won"]].item(), True, False)
    assert recording.scenario.maps == (batch.maps[outcome["map"]],)
    assert (recording.seeker, recording.hider) == ("me", "unknown")


def test_a_parallel_env_can_be_recorded_from_its_actions():
    env = hs.parallel_env("level3", render_mode="ansi", seeker_speed=2, capture="sight", hiders=6)
    env.reset(seed=4)
    steps, frames, rng = [], [env.render()], np.random.default_rng(0)
    while env.agents:
        steps.append({agent: rng.integers(25) for agent in env.agents})
        env.step(steps[-1])
        frames.append(env.render())
    assert texts(Recording.from_actions(env.scenario, steps, seed=4)) == frames
    assert len(steps[-1]) < len(steps[0])


def test_record_plays_the_episode_that_a_gymnasium_env_does():
    env = gymnasium.make("HideSeek/Level3-Seeker-v0", opponent="random", render_mode="ansi")
    env.reset(seed=9)
    while not env.step(0)[2]:
        pass
    assert texts(record("level3", "still", "random", seed=9))[-1] == env.render()


def test_one_policy_object_can_play_both_teams():
    both = hs.load_policy("random")
    assert (
        record("rooms", both, both, clock=9).checksum == record("rooms", "random", "random", clock=9).checksum
    )


def test_the_outcome_says_how_the_episode_ended(tmp_path):
    def outcome(moves, **rules):
        steps = [[move, 0] for move in moves]
        recording = Recording.from_actions(CORRIDOR, steps, seed=0, turns="simultaneous", **rules)
        return reloaded(recording, tmp_path).outcome

    assert outcome([3, 3, 3]) == Outcome(17, 3, 1, won=True, terminated=True, truncated=False)
    assert outcome([3, 3], clock=2) == Outcome(-2, 2, 0, won=False, terminated=True, truncated=False)
    assert outcome([3, 3], max_steps=2) == Outcome(-2, 2, 0, won=False, terminated=False, truncated=True)
    assert outcome([]) == Outcome(0, 0, 0, won=False, terminated=False, truncated=False)


@pytest.mark.parametrize(
    ("steps", "options", "message"),
    [
        ([[3, 0]] * 4, {}, "ends after 3 steps"),
        ([[0, 0], [0, 9]], {}, "step 1: the move of hider_0 is 9"),
        ([[65_536, 0]], {}, "is 65536"),
        ([[0.5, 0]], {}, "must be integers"),
        ([[0]], {}, r"step 0 must have shape \(2,\)"),
        ([{"hider_1": 0}], {}, "did you mean 'hider_0'"),
        ([], {"seed": None}, "a seed must be"),
        ([], {"map": 1}, "index of a map"),
        ([], {"people": ["seeker_0"]}, "people must be a dict"),
        ([], {"num_envs": 2}, "unknown rule"),
    ],
)
def test_bad_actions_are_refused(steps, options, message):
    with pytest.raises(ValueError, match=message):
        Recording.from_actions(CORRIDOR, steps, **{"seed": 0, "turns": "simultaneous"} | options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.update(seed=2), "differs from the recorded"),
        (lambda file: file["actions"].pop(), "differs from the recorded"),
        (lambda file: file["actions"].append([0] * 4), "differs from the recorded"),
        (lambda file: file["actions"][0].__setitem__(0, 0), "differs from the recorded"),
        (lambda file: file["rules"].update(tick_reward=-2), "differs from the recorded"),
        (lambda file: file["outcome"].update(won=True), "differs from the recorded"),
        (lambda file: file["actions"][3].__setitem__(0, 65_536), "step 3 are out of range"),
        (lambda file: file["actions"][3].pop(), "step 3 must have shape"),
        (lambda file: file["rules"].update(clok=3), "did you mean 'clock'"),
        (lambda file: file["rules"].update(generator="rooms"), "no place in a recording"),
        (lambda file: file["rules"].update(map="house"), "unknown rule 'map'"),
        (lambda file: file["map"].insert(4, "XX"), "map, line 5: ragged row"),
        (lambda file: file.update(version=3, novelty=1), "version 3.*upgrade"),
        (lambda file: file.update(people={"hider_9": "a"}), "people: unknown agent 'hider_9'"),
        (lambda file: file.update(people={"hider_0": ""}), "id of hider_0 must be"),
        (lambda file: file.update(seed=-1), "a seed must be"),
        (lambda file: file.pop("checksum"), "checksum: field required"),
        (lambda file: file.pop("format"), "not a recording"),
    ],
)
def test_an_altered_file_is_refused(short, change, message, tmp_path):
    short.save(path := tmp_path / "game.json")
    change(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    with pytest.raises(ValueError, match=f"game.json: .*{message}"):
        Recording.load(path)


@pytest.mark.parametrize(
    "content", [b"", b"GIF89a\xff\xfe", b"[]", b"[" * 100_000, VERSION_1.read_bytes()[:900]], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (path := tmp_path / "game.json").write_bytes(content)
    with pytest.raises(ValueError, match=r"game\.json: .*not a recording"):
        Recording.load(path)


def test_a_file_that_an_editor_saved_again_is_the_same_recording(tmp_path):
    content = json.dumps(json.loads(VERSION_1.read_text()), indent="\t", sort_keys=True)
    (path := tmp_path / "game.json").write_text(content, "utf-8-sig", newline="\r\n")
    assert Recording.load(path).outcome == OUTCOME_V1


@pytest.mark.parametrize("whose", [{}, {"view": "hider_1"}, {"heat": "hider_0"}])
def test_a_gif_holds_every_picture_in_game_time(short, whose, tmp_path):
    short.render(tmp_path / "game.gif", speed=1.25, **whose)
    durations = []
    with Image.open(tmp_path / "game.gif") as gif:
        for scene, frame in zip(short.scenes(), ImageSequence.Iterator(gif), strict=True):
            wanted = picture(scene, whose.get("heat"), whose.get("view"))
            errors = np.abs(np.asarray(frame.convert("RGB"), int) - wanted)
            assert errors.max() < 32 and errors.mean() < 1
            durations.append(frame.info["duration"])
    assert durations == [100] * 24 + [1500]


def test_a_quick_gif_drops_scenes_but_keeps_the_last(short, tmp_path):
    short.render(tmp_path / "game.gif", speed=55)
    *_, last = short.scenes()
    with Image.open(tmp_path / "game.gif") as gif:
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
        gif.seek(len(durations) - 1)
        assert np.abs(np.asarray(gif.convert("RGB"), int) - picture(last)).max() < 32
    assert durations == [20, 20, 20, 1500]


def test_a_video_holds_every_picture_in_game_time(short, tmp_path):
    short.render(tmp_path / "game.mp4", speed=1.25)
    with av.open(tmp_path / "game.mp4") as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx([*np.arange(25) / 10, 3.9])
    for scene, frame in zip(short.scenes(), frames, strict=False):
        assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - picture(scene)).mean() < 4


def test_a_longer_gif_takes_no_more_memory(tmp_path):
    def peak(ticks):
        recording = record(CORRIDOR, "still", "still", clock=ticks, turns="simultaneous")
        tracemalloc.start()
        try:
            recording.render(tmp_path / "game.gif")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(100) < 2 * peak(10)


def test_a_failed_render_leaves_the_old_file(short, tmp_path):
    (path := tmp_path / "game.gif").write_text("old")
    with pytest.raises(ValueError, match="differs from the recorded"):
        replace(short, seed=2).render(path, speed=100)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("game.png", {}, r"\.gif or \.mp4"),
        ("game.mp4", {}, "extra 'video'"),
        ("nowhere/game.gif", {}, "no folder"),
        ("game.gif", {"view": "seeker_1"}, "unknown agent"),
        ("game.gif", {"speed": 0}, "speed must be"),
    ],
)
def test_a_bad_render_is_refused_before_any_drawing(short, name, options, message, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setattr(animation, "picture", None)
    with pytest.raises(ValueError, match=message):
        short.render(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
