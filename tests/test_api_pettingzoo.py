"""The Parallel and AEC envs, where PettingZoo's own checkers do not look."""

import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, GAMES, both_turns, corridor, every_game


def march(env):
    """The seeker walks east, and the hiders stay."""
    return env.step({agent: EAST * (agent == "seeker_0") for agent in env.agents})


@every_game
@pytest.mark.parametrize("options", [{}, {"obs_dtype": np.uint8, "observation": "map"}], ids=["flat", "map"])
def test_observations_states_and_masks_fit_their_spaces(game, options):
    env = hs.parallel_env(**game, **options)
    for seed in range(5):
        observations, infos = env.reset(seed=seed)
        while env.agents:
            actions = {
                agent: env.action_space(agent).sample(infos[agent]["action_mask"]) for agent in env.agents
            }
            observations, *_, infos = env.step(actions)
            assert all(env.observation_space(agent).contains(each) for agent, each in observations.items())
            assert env.state_space.contains(env.state())


def test_a_caught_hider_leaves():
    env = hs.parallel_env(corridor(1, 3), turns="simultaneous")
    env.reset(seed=0)
    observations, rewards, terminations, truncations, infos = march(env)
    assert rewards == {"seeker_0": 19, "hider_0": -20, "hider_1": 1}
    assert terminations == {"seeker_0": False, "hider_0": True, "hider_1": False}
    assert not any(truncations.values()) and not observations["hider_0"].any()
    assert infos["hider_0"]["caught"] == 1 and "caught" not in infos["hider_1"]
    assert env.agents == ["seeker_0", "hider_1"]
    assert [list(each) for each in march(env)] == [env.agents] * 5
    assert march(env)[2] == {"seeker_0": True, "hider_1": True}
    assert env.agents == [] and env.step({}) == ({},) * 5
    with pytest.raises(ValueError, match="reset"):
        env.step({"seeker_0": 0})


def test_keep_caught_keeps_its_slot_masked():
    env = hs.parallel_env(corridor(1, 6), turns="simultaneous", keep_caught=True, max_steps=3)
    env.reset(seed=0)
    assert not any(march(env)[2].values())
    observations, rewards, _, _, infos = march(env)
    assert env.agents == env.possible_agents
    assert rewards["hider_0"] == 0 and not observations["hider_0"].any()
    assert infos["hider_0"]["action_mask"].tolist() == [1] + [0] * 8
    _, _, terminations, truncations, _ = march(env)
    assert terminations == {"seeker_0": False, "hider_0": True, "hider_1": False}
    assert truncations == {"seeker_0": True, "hider_0": False, "hider_1": True}


def test_an_alternating_step_is_one_teams_turn():
    env = hs.parallel_env(corridor(1, 6))
    infos = env.reset(seed=0)[1]
    assert env.acting() == ["seeker_0"] and infos["hider_1"]["action_mask"].sum() == 1
    _, rewards, _, _, infos = env.step({"seeker_0": EAST})
    assert rewards == {"seeker_0": 20, "hider_0": -20, "hider_1": 0}
    assert env.acting() == ["hider_1"] and infos["seeker_0"]["action_mask"].sum() == 1
    with pytest.raises(ValueError, match="no action for hider_1"):
        env.step({"seeker_0": 0})
    assert env.step({"hider_1": 0})[1] == {"seeker_0": -1, "hider_1": 1}


def test_a_refused_step_leaves_no_action_behind():
    env = hs.parallel_env(corridor(5))
    env.reset(seed=0)
    for actions in ({"hider_0": 99, "seeker_0": 0.5}, {"seeker_0": 0.5, "hider_0": 99}):
        with pytest.raises(ValueError, match="must be"):
            env.step(actions)
    assert env.step({"seeker_0": EAST})[1] == {"seeker_0": 0, "hider_0": 0}


@pytest.mark.parametrize("actions", [[0, 0], {"seeker_0": 0, "hider0": 0}])
def test_actions_come_by_agent(actions):
    env = hs.parallel_env(corridor(5))
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"must be a dict|did you mean 'hider_0'"):
        env.step(actions)


def test_aec_asks_a_hider_caught_before_its_first_turn_only_to_leave():
    env, asked = hs.env(corridor(1, 6), clock=1), []
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        asked.append((agent, reward, terminated))
        env.step(None if terminated else EAST)
    assert asked == [
        ("seeker_0", 0, False),
        ("hider_0", -20, True),
        ("hider_1", 0, False),
        ("seeker_0", 19, True),
        ("hider_1", 1, True),
    ]


@both_turns
def test_aec_max_cycles_counts_ticks(turns):
    env = hs.env(**GAMES[turns], capture="none", max_cycles=4)
    env.reset(seed=0)
    for _ in env.agent_iter():
        _, _, terminated, truncated, info = env.last()
        assert not terminated
        env.step(None if truncated else 0)
    assert info["ticks"] == 4


def test_full_infos_hold_the_results_at_every_step():
    env = hs.parallel_env(corridor(5), turns="simultaneous", full_infos=True)
    infos = [env.reset(seed=0)[1], env.step(dict.fromkeys(env.agents, 0))[4]]
    assert [(info["hider_0"]["ticks"], info["seeker_0"]["score"]) for info in infos] == [(0, 0), (1, -1)]
