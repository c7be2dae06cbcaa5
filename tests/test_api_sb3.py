"""The Stable-Baselines3 `VecEnv`, and its algorithms on our envs."""

import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecNormalize

import hideseek_env as hs
from api_support import EAST, GAMES, Always, assert_same, both_roles, both_turns, corridor, single
from train_support import one_torch_thread  # noqa: F401

QUICK = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def assert_trains(model, steps):
    before = model.policy.parameters_to_vector()
    after = model.learn(steps).policy.parameters_to_vector()
    assert np.isfinite(after).all() and (after != before).any() and model.ep_info_buffer


def test_ppo_trains_unchanged_on_the_gymnasium_env():
    assert_trains(PPO("MlpPolicy", gymnasium.make("hideseek_env:HideSeek/Seeker-v0")), 1)


@both_roles
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
@pytest.mark.parametrize("name", ["alternating-capped", "simultaneous-parts"])
def test_algorithms_train_on_the_vec_env(algorithm, name, role):
    env = VecNormalize(hs.sb3_env(role=role, opponent="random", num_envs=2, **GAMES[name]))
    assert_trains(algorithm("MlpPolicy", env, **QUICK), 1)


def test_maskable_ppo_trains_on_the_gymnasium_env():
    assert_trains(MaskablePPO("MlpPolicy", single(**GAMES["alternating-parts"]), **QUICK), 1)


@pytest.mark.parametrize("shape", ["planes", "map"])
def test_planes_of_bytes_are_not_taken_for_a_picture(shape):
    env = hs.sb3_env(
        opponent="random", num_envs=2, observation=shape, obs_dtype="uint8", **GAMES["alternating"]
    )
    assert not is_image_space(env.observation_space)
    assert_trains(PPO("MlpPolicy", env, **QUICK), 1)


def test_a_caught_hiders_slot_is_blank_until_its_game_resets():
    env = hs.sb3_env(corridor(2, 5), "hider", Always(EAST), 1, turns="simultaneous")
    first = env.reset()
    steps = [(*env.step(np.zeros(2, int)), env.action_masks()) for _ in range(5)]
    observations, rewards, dones, infos, masks = (list(each) for each in zip(*steps, strict=True))
    assert np.transpose(rewards).tolist() == [[1, -20, 0, 0, 0], [1, 1, 1, 1, -20]]
    assert np.transpose(dones).tolist() == [[0, 1, 0, 0, 1], [0, 0, 0, 0, 1]]
    assert [each[0].any() for each in observations] == [True, False, False, False, True]
    assert all(mask[0].tolist() == [True] + [False] * 8 for mask in masks[1:4])
    episodes = [
        (info["episode"]["r"], info["episode"]["l"]) for step in infos for info in step if "episode" in info
    ]
    assert episodes == [(-19, 2), (-16, 5)]
    assert_same(observations[4], first)


def test_a_hider_caught_before_its_first_turn():
    env = hs.sb3_env(corridor(1), "hider", Always(EAST), 2)
    assert not env.reset().any()
    for _ in range(3):
        _, rewards, dones, infos = env.step(np.zeros(2, int))
        assert rewards.tolist() == [-20, -20] and dones.all() and infos[1]["seekers_won"]


@both_turns
@pytest.mark.parametrize("rule", ["clock", "max_steps"])
def test_only_a_free_hider_at_the_cap_is_truncated(turns, rule):
    env = hs.sb3_env(corridor(3, 7), "hider", Always(EAST), 1, turns=turns, **{rule: 3})
    env.reset()
    ends = [
        (slot, info["TimeLimit.truncated"], bool(info["terminal_observation"].any()))
        for _ in range(3)
        for slot, info in enumerate(env.step(np.zeros(2, int))[3])
        if "episode" in info
    ]
    assert ends == [(0, False, False), (1, rule == "max_steps", True)]


def test_evaluation_counts_no_blank_episodes():
    class Stays:
        def predict(self, observations, **_):
            return np.zeros(len(observations), int), None

    env = hs.sb3_env(corridor(2, 5), "hider", Always(EAST), 1, turns="simultaneous")
    returns, _ = evaluate_policy(Stays(), env, 6, return_episode_rewards=True)
    assert returns == [-19, -16] * 3


def test_a_seed_waits_for_the_next_reset_and_is_used_once():
    env = hs.sb3_env("rooms", opponent="random", num_envs=8)
    env.seed(3)
    first, second = env.reset(), env.reset()
    state = env.state()
    env.seed(3)
    assert_same(env.state(), state)
    assert_same(env.reset(), first)
    assert (first != second).any()


def test_attributes_and_methods_by_slot():
    env = hs.sb3_env("rooms", "hider", "random", 3)
    env.reset()
    assert env.num_envs == 6 and env.has_attr("action_masks") and not env.has_attr("nothing")
    assert_same(np.stack(env.env_method("action_masks", indices=[4, 1])), env.action_masks()[[4, 1]])
    with pytest.raises(ValueError, match="all slots"):
        env.env_method("set_opponent", "still", indices=0)
    with pytest.raises(ValueError, match="set_opponent"):
        env.set_attr("opponent", "still")


def test_the_plain_script_trains_a_model_that_plays(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["sb3_seeker.py", "1"])
    runpy.run_path(str(Path(__file__).parents[1] / "baselines" / "sb3_seeker.py"))
    assert "sb3-seeker.zip" in capsys.readouterr().out and (tmp_path / "sb3-seeker.zip").exists()
