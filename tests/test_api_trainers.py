"""Learning through Gymnasium's vector wrappers and worker processes. bridges/ has TorchRL and SuperSuit."""

import pickle
import sys
from functools import partial

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import hideseek_env as hs
from api_support import GAMES, assert_same, corridor, draw, single, vector
from test_api_sb3 import one_torch_thread  # noqa: F401

# Three steps east catch the hider, which pays 17 or 18. Random play mostly runs out the clock.
CHASE = {"scenario": corridor(3, length=4), "opponent": "still", "clock": 6, "flares": False}

WRAPPERS = {
    "DictInfoToList": wrappers.DictInfoToList,
    "NormalizeObservation": wrappers.NormalizeObservation,
    "NormalizeReward": wrappers.NormalizeReward,
    "FlattenObservation": wrappers.FlattenObservation,
    "RescaleObservation": partial(wrappers.RescaleObservation, min_obs=np.float32(-1), max_obs=np.float32(1)),
    "ClipReward": partial(wrappers.ClipReward, min_reward=-1, max_reward=1),
    "TransformAction": partial(wrappers.TransformAction, func=lambda actions: actions[::-1]),
}


@pytest.mark.parametrize(
    ("name", "mode"),
    [(name, AutoresetMode.NEXT_STEP) for name in WRAPPERS]
    + [(name, AutoresetMode.SAME_STEP) for name in WRAPPERS if "Observation" not in name],  # Those refuse it.
)
def test_a_vector_wrapper_does_what_it_does_to_sync_vector_env(name, mode):
    game = GAMES["alternating-parts"] | {"observation": "planes", "max_steps": 8}
    native = vector("hider", 3, autoreset_mode=mode, **game)
    sync = vector("hider", 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **game)
    ours, theirs = WRAPPERS[name](native), WRAPPERS[name](sync)
    assert ours.observation_space == theirs.observation_space
    assert_same(ours.reset(seed=[1, 2, 3]), theirs.reset(seed=[1, 2, 3]))
    for actions in draw(np.random.default_rng(0), native.layout, 20, 3):
        assert_same(ours.step(actions), theirs.step(actions))


@pytest.mark.parametrize(("kind", "envs"), [("vector_entry_point", 8), ("async", 2)])
def test_q_learning_finds_the_catch_through_vector_wrappers(kind, envs):
    made = vector("seeker", envs, vectorization_mode=kind, obs_dtype="uint8", **CHASE)
    env = wrappers.ClipReward(wrappers.RecordEpisodeStatistics(made, buffer_length=20), -1, 10)
    values, layout, rng = {}, single(**CHASE).unwrapped.layout, np.random.default_rng(0)

    def of(observation):
        fields = layout.split(observation)
        return values.setdefault((*fields["place"], *fields["clock"]), np.zeros(9))

    try:
        (observations, infos), ended = env.reset(seed=0), np.zeros(envs, bool)
        for step in range(steps := 800 // envs):
            rows = [of(observation) for observation in observations]
            noise = rng.random((envs, 9)) * (100 if step < 0.7 * steps else 0)  # Explores, and then exploits.
            actions = np.where(infos["action_mask"], rows + noise, -np.inf).argmax(axis=1)
            observations, rewards, terminated, truncated, infos = env.step(actions)
            for i in np.flatnonzero(~ended):
                rows[i][actions[i]] = rewards[i] + (0 if terminated[i] else of(observations[i]).max())
            ended = terminated | truncated
    finally:
        env.close()
    assert min(env.env.return_queue) > 10


def test_maskable_ppo_learns_in_worker_processes():
    start_method = "fork" if sys.platform == "linux" else "spawn"
    workers = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": start_method}}
    env = make_vec_env("hideseek_env:HideSeek/Seeker-v0", 2, seed=0, env_kwargs=CHASE, **workers)
    try:
        settings = {"n_steps": 64, "learning_rate": 3e-3, "stats_window_size": 20, "seed": 0, "device": "cpu"}
        model = MaskablePPO("MlpPolicy", env, **settings).learn(768)
        assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 14
        assert env.render("rgb_array").ndim == 3
        env.env_method("set_rules", clock=1)
        env.reset()
        assert env.step(np.zeros(2, int))[2].all()
    finally:
        env.close()


@pytest.mark.parametrize("make", [hs.parallel_env, single, vector])
def test_copies_of_an_env_that_was_never_reset_differ(make):
    """SuperSuit makes its batches so, and seeds none of them."""
    pickled = pickle.dumps(make())
    first, second = pickle.loads(pickled), pickle.loads(pickled)
    first.reset(), second.reset()
    assert (first.unwrapped.state() != second.unwrapped.state()).any()


@pytest.mark.parametrize("make", [hs.BatchEnv, hs.sb3_env])
def test_copies_of_a_batch_that_was_never_reset_differ(make):
    pickled = pickle.dumps(make(num_envs=4))
    assert (pickle.loads(pickled).reset() != pickle.loads(pickled).reset()).any()


@pytest.mark.parametrize("make", [hs.parallel_env, hs.env])
@pytest.mark.parametrize(("rule", "joined"), [("facing", np.stack), ("chosen_flares", np.concatenate)])
def test_array_masks_join_the_parts(make, rule, joined):
    def mask(**options):
        env = make(corridor(3), **{rule: True}, **options)
        return (env.reset(seed=0) or (None, env.infos))[1]["seeker_0"]["action_mask"]

    assert_same(mask(array_masks=True), joined(mask()))


@pytest.mark.parametrize("make", [hs.parallel_env, hs.env])
def test_wrappers_find_a_generator_that_the_seed_decides(make):
    env, draws = make(corridor(3)), []
    for seed in (5, None, 6, 5):
        env.reset(seed=seed)
        draws.append(env.unwrapped.np_random.random())
    assert draws[0] == draws[3] and len(set(draws)) == 3
