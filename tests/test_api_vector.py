"""Gymnasium's single env and the native vector env."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from api_support import (
    EAST,
    GAMES,
    Always,
    Counter,
    assert_same,
    both_roles,
    both_turns,
    corridor,
    draw,
    every_game,
    single,
    vector,
)


@every_game
@both_roles
@pytest.mark.parametrize("mode", AutoresetMode)
def test_autoreset_modes_agree_with_sync_vector_env(game, role, mode):
    players = {"opponent": Counter(), "teammates": "random", "tick_reward": -0.1}
    native = vector(role, 5, autoreset_mode=mode, **players, **game)
    sync = vector(
        role, 5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **players, **game
    )
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    seeds, rng, ends = [3, 1, 4, 2**64 - 1, 0], np.random.default_rng(0), 0
    assert_same(native.reset(seed=seeds), sync.reset(seed=seeds))
    for _ in range(60):
        actions = draw(rng, native.layout, 5)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        assert native.observation_space.contains(result[0])
        ended = result[2] | result[3]
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            options = {"reset_mask": ended}
            assert_same(native.reset(options=options), sync.reset(options=dict(options)))
            assert "reset_mask" in options
        assert_same(native.call("state"), sync.call("state"))
        assert_same(native.call("action_masks"), sync.call("action_masks"))
    assert ends >= 20


def test_each_vector_env_has_its_own_autoreset_mode():
    envs = [vector(autoreset_mode=mode.value, **GAMES["simultaneous"]) for mode in AutoresetMode]
    assert [env.metadata["autoreset_mode"] for env in envs] == list(AutoresetMode)


def test_an_ended_env_wants_a_reset():
    one = single(**GAMES["alternating"] | {"clock": 1}).unwrapped
    many = vector(autoreset_mode=AutoresetMode.DISABLED, **GAMES["alternating"] | {"clock": 1})
    for env, action in ((one, 0), (many, [0] * 4)):
        with pytest.raises(ResetNeeded):
            env.step(action)
        env.reset(seed=0)
        env.step(action)
        with pytest.raises(ResetNeeded):
            env.step(action)


@both_turns
@both_roles
@pytest.mark.parametrize(("rule", "flags"), [("clock", (True, False)), ("max_steps", (False, True))])
def test_the_clock_terminates_and_the_cap_truncates(turns, role, rule, flags):
    env = single(role, scenario=corridor(5), opponent="still", turns=turns, **{rule: 3})
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(3)]
    assert [step[2:4] for step in steps] == [(False, False), (False, False), flags]
    assert [step[1] for step in steps] == [-1.0 if role == "seeker" else 1.0] * 3
    del steps[2][4]["action_mask"]
    assert_same(steps[2][4], {"score": -3.0, "ticks": 3, "caught": 0, "seekers_won": False})


def test_max_episode_steps_truncates_a_vector_env():
    env = vector(scenario=corridor(5), opponent="still", max_episode_steps=2)
    env.reset(seed=0)
    assert [env.step([0] * 4)[3].all() for _ in range(2)] == [False, True]


@both_turns
def test_a_hiders_episode_ends_at_its_own_catch(turns):
    env = single("hider", scenario=corridor(3, 7), opponent=Always(EAST), teammates="still", turns=turns)
    env.reset(seed=0)
    rewards, ended = [], False
    while not ended:
        observation, reward, ended, truncated, info = env.step(0)
        rewards.append(reward)
    assert rewards == ([1, 1, -20] if turns == "simultaneous" else [1, 1 - 20])
    assert not truncated and not observation.any() and (info["caught"], info["seekers_won"]) == (1, False)


@pytest.mark.parametrize("hiders", [(1,), (1, 6)], ids=["alone", "with a mate"])
def test_a_hider_caught_before_its_first_turn_has_one_step(hiders):
    options = {"scenario": corridor(*hiders), "opponent": Always(EAST), "teammates": "still"}
    env = single("hider", **options)
    for _ in range(2):
        assert not env.reset(seed=0)[0].any()
        assert env.step(EAST)[1:4] == (-20, True, False)
    for mode, ends in ((AutoresetMode.NEXT_STEP, [1, 0, 1, 0]), (AutoresetMode.SAME_STEP, [1, 1, 1, 1])):
        envs = vector("hider", 1, autoreset_mode=mode, **options)
        envs.reset(seed=0)
        steps = [envs.step([EAST]) for _ in ends]
        assert [(step[1][0], step[2][0]) for step in steps] == [(-20 * end, end) for end in ends]


@both_roles
def test_a_partial_reset_leaves_the_other_envs_alone(role):
    disturbed, calm = (vector(role, opponent=Counter(), **GAMES["alternating"]) for _ in range(2))
    rng, chosen = np.random.default_rng(0), np.array([True, False, False, True])
    disturbed.reset(seed=5), calm.reset(seed=5)
    for step in range(30):
        actions = draw(rng, calm.layout, 4)
        for ours, theirs in zip(disturbed.step(actions)[:4], calm.step(actions)[:4], strict=True):
            assert_same(ours[~chosen], theirs[~chosen])
        disturbed.reset(seed=step, options={"reset_mask": chosen})


def test_gymnasiums_vector_wrappers_work():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector(**GAMES["alternating"]))
    rng, episodes = np.random.default_rng(0), 0
    env.reset(seed=0)
    for _ in range(40):
        infos = env.step(draw(rng, env.unwrapped.layout, 4))[4]
        if "episode" in infos:
            episodes += infos["_episode"].sum()
            assert_same(infos["episode"]["r"], infos["score"])
            assert infos["episode"]["l"].tolist() == infos["ticks"].tolist()
    assert episodes >= 12


def test_worker_processes_play_the_same_game():
    game, seeds = GAMES["alternating"], [7, 8]
    native, workers = vector("hider", 2, **game), vector("hider", 2, vectorization_mode="async", **game)
    try:
        assert_same(native.reset(seed=seeds), workers.reset(seed=seeds))
        for actions in draw(np.random.default_rng(0), native.layout, 25, 2):
            assert_same(native.step(actions), workers.step(actions))
    finally:
        workers.close()
