"""The env's threads reach the compiled players, and change nothing in their play."""

import copy
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_baselines import threaded_kernel
from hideseek_baselines.scripted.heatmap import Heatmap
from policy_support import Game

BOXES = {"rows": 14, "cols": 19, "pool_size": 4, "clock": 30, "boxes": 5, "movable_boxes": True}


@pytest.fixture(autouse=True)
def small_batches_are_shared_too(monkeypatch):
    monkeypatch.setattr(threaded_kernel, "_CHUNK_SECONDS", 1e-9)


def new_workers(play):
    before = set(threading.enumerate())
    result = play()
    return result, [each for each in set(threading.enumerate()) - before if "policy" in each.name]


@pytest.mark.parametrize(
    ("scenario", "seeker", "hider", "rules"),
    [
        ("rooms", "cornering", "evader", {"shared_sight": True, "pool_size": 4, "clock": 30}),
        ("rooms", "belief", "builder", {**BOXES, "preparation": 10, "turns": "alternating"}),
        ("rooms", "heatmap", "coldest", BOXES),
        ("house", "humanlike-hard", "house-hard", {"clock": 40}),
    ],
)
def test_play_does_not_depend_on_the_threads(scenario, seeker, hider, rules):
    one, three = (Game(scenario, seeker, hider, envs=61, threads=threads, **rules) for threads in (1, 3))
    actions, workers = new_workers(lambda: three.run(70))
    np.testing.assert_array_equal(actions, one.run(70))
    assert workers


def team_env(opponent, threads):
    env = hs.TeamEnv("rooms", "hider", opponent, 16, threads, pool_size=4, clock=30)
    env.reset(seed=0)
    return env


def play(env):
    return np.array([env.step(np.zeros((16, 2), int))[0] for _ in range(40)])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_mix_goes_on_with_threads(duplicate):
    one, two = (team_env(["belief", "heatmap"], threads) for threads in (1, 2))
    np.testing.assert_array_equal(play(two), play(one))
    copied = duplicate(two)
    observations, workers = new_workers(lambda: play(copied))
    np.testing.assert_array_equal(observations, play(one))
    assert workers


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_goes_on_with_threads():
    one, two = team_env("belief", 1), team_env("belief", 2)
    np.testing.assert_array_equal(play(two), play(one))
    expected = play(one)
    if not (child := os.fork()):
        status = 1
        try:
            observations, workers = new_workers(lambda: play(two))
            status = int((observations != expected).any() or not workers)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


_AFTER_THE_MAIN_THREAD = """
import threading, numpy as np, hideseek_env as hs

def train():
    threading.main_thread().join()
    from hideseek_baselines import threaded_kernel
    threaded_kernel._CHUNK_SECONDS = 1e-9
    ends = []
    for env in envs:
        env.set_opponent("heatmap")
        ends.append([env.step(np.zeros((16, 2), int))[0] for _ in range(5)])
    print(np.array_equal(*ends))

envs = [hs.TeamEnv("rooms", "hider", "still", 16, threads, pool_size=4) for threads in (1, 2)]
for env in envs:
    env.reset(seed=0)
threading.Thread(target=train).start()
"""


def test_a_thread_plays_on_after_the_main_thread_has_ended():
    play(team_env("heatmap", 1))  # Compiles here, as some Pythons start no thread so late.
    run = subprocess.run(
        [sys.executable, "-c", _AFTER_THE_MAIN_THREAD], capture_output=True, text=True, check=True
    )
    assert run.stdout == "True\n", run.stderr


def test_workers_end_with_their_policy():
    env = team_env("heatmap", 2)
    _, (worker,) = new_workers(lambda: play(env))
    env.set_opponent("still")
    worker.join(10)
    assert not worker.is_alive()


def test_python_and_kernels_that_are_not_thread_safe_stay_on_the_callers_thread():
    callers = set()

    class Unsafe(Heatmap):
        thread_safe = False

    def function(observation):
        callers.add(threading.get_ident())
        return 0

    env = team_env([Unsafe, function], 2)
    assert new_workers(lambda: play(env))[1] == []
    assert callers == {threading.get_ident()}
