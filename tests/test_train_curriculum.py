"""Stages of other rules and maps in `hideseek train`."""

# ruff: noqa: F811

import json
import os
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from doc_samples import DOCS, code_blocks
from hideseek_baselines import train
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.training.run import Run
from hideseek_baselines.training.worker import Worker
from train_support import TINY, command, one_torch_thread  # noqa: F401

UPDATE = 12 * 16
GAME = {"rows": 12, "cols": 12, "pool_size": 2, "clock": 10, "seekers": ["random"], "hiders": ["random"]}
STAGES = [{"until": 0.25, "clock": 3, "hider_speed": 0}, {"until": 0.5, "generator": "maze", "rows": 9}]
FIRST, SECOND, OWN = (3, 0, "rooms", 12), (10, 1, "maze", 9), (10, 1, "rooms", 12)


def open_field(rows, cols, seed):
    walls = np.zeros((rows, cols), bool)
    walls[1:-1, 1:-1] = np.random.default_rng(seed).random((rows - 2, cols - 2)) < 0.05
    return hs.GameMap(walls)


class LogsItsClock:
    """At each call, adds the clock that it plays under to a file of its process."""

    def start(self, view, seed):
        pass

    def act(self, view):
        with Path(f"clocks-{os.getpid()}").open("a") as file:
            print(view.rules.clock, file=file)
        return np.zeros(view.action_shape, int)


def trained(folder, stages=STAGES, updates=8, **settings):
    settings = TINY | GAME | {"steps": updates * UPDATE, "evaluations": 4, "device": "cpu"} | settings
    return train("rooms", out=folder, curriculum=stages, **settings)


@pytest.fixture
def played(monkeypatch):
    """For each update, some rules of the games that it learns from."""
    seen, update = [], Worker.update

    def logged(worker, progress):
        rules = worker._playing[0].collectors[0].team.view.rules
        seen.append((rules.clock, rules.hider_speed, rules.generator, rules.rows))
        return update(worker, progress)

    monkeypatch.setattr(Worker, "update", logged)
    return seen


def test_stages_follow_the_budget_and_tests_stay_the_games_own(tmp_path, played):
    stages = [{**STAGES[0], "tick_reward": 1000}, STAGES[1]]
    summary = trained(tmp_path, stages, opponent="random", capture="none")
    assert played == [FIRST] * 2 + [SECOND] * 2 + [OWN] * 4
    assert [point["score"] for point in summary["curve"]] == [-10] * 4
    assert load_checkpoint(tmp_path).metadata.rules["clock"] == 10


def test_a_resumed_run_goes_on_in_its_stage(tmp_path, played, monkeypatch):
    update = Run.update

    def interrupted(run, *arguments):
        if len(played) == 3:
            played.append("interrupted")
            raise KeyboardInterrupt
        update(run, *arguments)

    monkeypatch.setattr(Run, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, opponent="random")
    with pytest.raises(ValueError, match="cannot change curriculum"):
        train(out=tmp_path, resume=True, curriculum=STAGES[:1])
    train(out=tmp_path, resume=True)
    assert played == [FIRST] * 2 + [SECOND, "interrupted", SECOND] + [OWN] * 4


@pytest.mark.parametrize(("self_play", "expected"), [("turns", [FIRST] * 4), ("together", [FIRST] * 2)])
def test_self_play_learns_in_stages_and_best_responses_in_the_game(tmp_path, played, self_play, expected):
    stages = [{**STAGES[0], "until": 0.25}, {**STAGES[1], "until": 1}]
    trained(tmp_path, stages, 16, role="both", self_play=self_play, generations=1, responses=0.5)
    assert played == expected + [SECOND] * len(expected) + [OWN] * 8


def test_every_process_changes_its_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    trained("run", STAGES[:1], opponent=f"{__name__}:LogsItsClock", processes=2)
    (follower,) = set(tmp_path.glob("clocks-*")) - {tmp_path / f"clocks-{os.getpid()}"}
    assert follower.read_text().split()[-64:] == ["3"] * 15 + ["10"] * 49  # A stage begins with a trial step.


@pytest.mark.parametrize("settings", [{"opponent": "random"}, {"role": "both", "self_play": "together"}])
def test_each_env_draws_its_own_value_from_a_list(tmp_path, monkeypatch, settings):
    drawn, update = [], Worker.update

    def logged(worker, progress):
        view = worker._playing[0].collectors[0].team.view
        rules = map(view.rules_of, range(view.num_envs))
        drawn.append({(each.seeker_vision, each.hider_speed) for each in rules})
        return update(worker, progress)

    monkeypatch.setattr(Worker, "update", logged)
    stage = {"until": 0.1, "seeker_vision": [1, 5], "hider_speed": [0, 1]}
    trained(tmp_path, [stage], 16, slots=96, evaluations=1, generations=1, **settings)
    assert (drawn[0], drawn[-1]) == ({(1, 0), (1, 1), (5, 0), (5, 1)}, {(3, 1)})


def test_a_stage_takes_a_function_which_must_be_named_again_to_resume(tmp_path, played):
    stages = [{"until": 0.5, "generator": open_field}]
    trained(tmp_path, stages, 2, opponent="random")
    assert [generator for _, _, generator, _ in played] == [f"{__name__}:open_field", "rooms"]
    with pytest.raises(ValueError, match="give the curriculum again"):
        train(out=tmp_path, resume=True)
    assert train(out=tmp_path, resume=True, curriculum=stages, steps=3 * UPDATE)["steps"] == 3 * UPDATE


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ({"until": 0.5}, "curriculum should be a list of tables"),
        ([{"clock": 5}], "stage 1: until should be .* not None"),
        ([{"until": 0.5}, {"until": 0.5}], "stage 2: until should be .* above 0.5"),
        ([{"until": 50}], "at most 1, not 50"),
        ([{"until": 0.5, "pool": "test"}], "cannot set pool"),
        ([{"until": 0.5, "generator": lambda rows, cols, seed: None}], "cannot be found again"),
        ([{"until": 0.5, "map": hs.GameMap(np.zeros((4, 4), bool))}], "map needs a name"),
        ([{"until": 0.5}, {"until": 0.9, "clok": 5}], "stage 2: .*did you mean 'clock'"),
        ([{"until": 0.5, "generator": "mase"}], "stage 1: .*did you mean 'maze'"),
        ([{"until": 0.5, "clock": []}], "stage 1: rule clock needs at least one value"),
        ([{"until": 0.5, "hider_vision": [1, "far"]}], "stage 1: rule hider_vision should be"),
        ([{"until": 0.5, "hider_speed": [0] * 99 + [2]}], "stage 1: this env has room for .* speed 1"),
        ([{"until": 0.5, "window": 9}], "stage 1: it changes the observations"),
        ([{"until": 0.5, "seeker_speed": 2}], "stage 1: this env has room for .* speed 1"),
    ],
)
def test_a_bad_stage_is_refused_before_anything_is_written(tmp_path, stages, message):
    with pytest.raises(ValueError, match=message):
        trained(tmp_path / "run", stages, opponent="random")
    assert not (tmp_path / "run").exists()


def test_the_config_in_the_docs_trains(tmp_path, played, command):
    (text,) = code_blocks(DOCS / "custom-parts.md", "toml", "Curricula")[:1]
    (config := tmp_path / "stages.toml").write_text(text)
    tiny = [f"--setting={name}={value}" for name, value in TINY.items()]
    options = ["--steps", 4 * UPDATE, "--opponent", "random", "--set", "pool_size=2", "--json"]
    status, out, _ = command("--config", config, "--out", tmp_path / "run", *tiny, *options)
    assert (status, json.loads(out)["steps"]) == (0, 4 * UPDATE)
    assert [each[1:] for each in played] == [(0, "pillars", 16)] + [(1, "rooms", 32)] * 3
