"""Another project's policies and scenarios are found through the entry points of its wheel."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from doc_samples import DOCS, code_blocks
from hideseek_baselines.training.record import load_state

PACKAGE = Path(__file__).parent / "outside_package"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python with the package's wheel unpacked on its path, from an empty folder."""
    site, elsewhere = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("elsewhere")
    (wheel,) = WheelBuilder(str(PACKAGE)).build(directory=str(site), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))

    def call(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            env={**os.environ, "PYTHONPATH": path},
            cwd=elsewhere,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return call


def test_its_policies_play_its_scenario_on_the_command_line(python):
    command = "-m hideseek_env.cli compare corridor --seekers pouncer,eastward,still --episodes 3 --json"
    result = python(*command.split())
    assert result["scenario"] == "corridor"
    assert [(match["seeker"], match["hider"], match["score"]) for match in result["matches"]] == [
        ("pouncer", "still", 17),
        ("eastward", "still", 17),
        ("still", "still", -30),
    ]


def test_a_scenario_entry_point_may_be_a_path_a_scenario_or_a_function(python):
    script = """
import json, sys, hideseek_env as hs
from hideseek_env.replay import record
import_is_light = not {"scipy.optimize", "jinja2", "hideseek_env.arena"} & sys.modules.keys()
games = [hs.load_scenario(name) for name in ("corridor", "short-level3", "sprint-rooms")]
result = hs.compare("short-level3", "pouncer", "random", episodes=12, spawn="random")
again = [record(result.scenario, "pouncer", "random", int(seed)).outcome.score for seed in result.seeds]
scores = result.played["pouncer", "random"].outcomes["score"].tolist()
facts = [[game.name, game.rules.clock, game.rules.sprint] for game in games]
print(json.dumps([import_is_light, facts, scores, again]))
"""
    import_is_light, games, scores, again = python("-c", script)
    assert import_is_light
    assert games == [["corridor", 30, 0], ["short-level3", 20, 0], ["sprint-rooms", 200, 5]]
    assert scores == again
    assert len(set(scores)) > 1


def test_its_reward_and_observation_work_through_the_apis(python):
    """The seeker stands still, steps east, and then sees the hider two cells away."""
    script = """
import json, gymnasium, hideseek_env as hs
game = {"scenario": "corridor", "reward_fn": "restless", "observation_fn": "corner_games:compass"}
gym, zoo = gymnasium.make("HideSeek/Seeker-v0", **game), hs.parallel_env(**game)
team = hs.TeamEnv(num_envs=1, **game)
for env in (gym, zoo, team):
    env.reset(seed=0)
results = [[gym.step(move)[:2] for move in (0, 3)], [], []]
for move in (0, 3):
    first, second = zoo.step({"seeker_0": move}), zoo.step({"hider_0": 0})
    results[1].append((second[0]["seeker_0"], first[1]["seeker_0"] + second[1]["seeker_0"]))
    results[2].append([each[0, 0] for each in team.step([[move]])[:2]])
print(json.dumps([[[round(3 * float(seen[0, 1])), float(paid)] for seen, paid in each] for each in results]))
"""
    assert python("-c", script) == [[[3, -1.5], [2, -1]]] * 3


def test_a_player_trained_with_them_in_two_processes_finds_its_observation(python):
    functions = "--set reward_fn=restless --set observation_fn=corner_games:compass"
    settings = "--steps 16000 --processes 2 --setting slots=16 --setting evaluations=1 --setting episodes=8"
    trained = python(*f"-m hideseek_env.cli train corridor --out own --json {functions} {settings}".split())
    command = "-m hideseek_env.cli compare corridor --seekers own --episodes 8 --json"
    played = python(*command.split())
    assert trained["steps"] >= 16000 and played["matches"][0]["score"] > 10


def test_its_generator_makes_the_maps_of_every_api(python):
    script = """
import json, gymnasium, hideseek_env as hs, corner_games
found = []
for generator in ("posts", "corner_games:posts", corner_games.posts):
    game = {"scenario": "rooms", "generator": generator, "rows": 9, "cols": 9, "pool_size": "endless"}
    gym = gymnasium.make("HideSeek/Seeker-v0", **game).unwrapped
    for env in (gym, hs.parallel_env(**game), hs.TeamEnv(num_envs=1, **game)):
        env.reset(seed=0)
        (played,) = env.current_maps
        seed = int(played.name.rpartition("-")[2])
        found.append([seed, played == corner_games.posts(9, 9, seed)])
print(json.dumps(found))
"""
    found = python("-c", script)
    assert found == [[found[0][0], True]] * 9


def test_its_envs_take_rules_of_their_own_through_the_apis(python):
    """The seeker stands still, so each game lasts as long as its clock."""
    script = """
import json, gymnasium, hideseek_env as hs
gym = gymnasium.make_vec("HideSeek/Seeker-v0", 2, scenario="corridor")
zoo, team = hs.parallel_env("corridor", turns="simultaneous"), hs.TeamEnv("corridor", num_envs=2)
gym.unwrapped.call("set_rules", envs=[1], clock=2)
zoo.set_rules(envs=[0], clock=2)
team.set_rules(envs=[0, 1], clock=[3, 2])
for env in (gym, zoo, team):
    env.reset(seed=0)
ends = [[gym.step([0, 0])[2].tolist(), team.step([[0], [0]])[2].tolist()] for _ in range(3)]
print(json.dumps([ends, [zoo.step(dict.fromkeys(zoo.agents, 0))[2]["seeker_0"] for _ in range(2)]]))
"""
    neither, first, second = [False, False], [True, False], [False, True]
    assert python("-c", script) == [[[neither, neither], [second, second], [neither, first]], second]


def test_its_curriculum_changes_the_training_and_not_the_test(python):
    run = python(
        "-m", "hideseek_env.cli", "train", "--config", PACKAGE / "hurry.toml", "--out", "hurry", "--json"
    )
    assert -6 <= run["return"] < -4  # Four ticks, some of them spent standing still.
    assert run["curve"][-1]["score"] == -30


def test_a_run_on_its_generator_replays_levels_in_two_processes(python):
    maps = "--set generator=[posts,maze] --set rows=9 --set cols=9 --set pool_size=6 --set clock=10"
    settings = "--setting level_replay=true --setting slots=16 --setting evaluations=1 --setting episodes=4"
    run = python(
        *f"-m hideseek_env.cli train --out posts --json --steps 1000 --processes 2 {maps} {settings}".split()
    )
    record, learners = load_state(Path(run["policy"]))
    ((scores, _),) = learners["seeker"]["level_replay"].values()
    assert record.rules["generator"] == ["posts", "maze"] and (scores > 0).tolist() == [True] * 6


def test_its_maps_replace_others_in_games_without_heat(python):
    script = """
import json, gymnasium, hideseek_env as hs, corner_games
game = {"scenario": "rooms", "generator": "posts", "rows": 9, "cols": 9, "pool_size": 2, "heat": False}
new, found = corner_games.posts(9, 9, 0), []
gym = gymnasium.make("HideSeek/Seeker-v0", **game).unwrapped
for env in (gym, hs.parallel_env(**game), hs.TeamEnv(num_envs=1, **game)):
    env.replace_maps([1], [new])
    env.set_maps(weights=[0, 1])
    env.reset(seed=0)
    found.append([env.current_maps == (new,), "heat" in env.layout.split(env.layout.high)])
print(json.dumps(found))
"""
    assert python("-c", script) == [[True, False]] * 3


def test_a_recurrent_player_learns_without_heat_on_endless_maps_under_mixed_rules_and_then_plays(python):
    run = python(
        "-m", "hideseek_env.cli", "train", "--config", PACKAGE / "no_heat.toml", "--out", "gru", "--json"
    )
    assert -6 < run["return"] < -2  # Games of two ticks and of six.
    command = "-m hideseek_env.cli compare rooms --seekers gru --episodes 2 --json"
    played = python(*f"{command} --set heat=false --set capture=none --set clock=7".split())
    assert played["matches"][0]["score"] == -7


def test_the_docs_quote_the_package():
    files = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.toml")]
    source = "\n".join(file.read_text("utf-8") for file in files)
    page = DOCS / "extending.md"
    quotes = code_blocks(page, "python") + code_blocks(page, "toml")
    assert len(quotes) >= 4
    assert [quote for quote in quotes if quote not in source] == []
