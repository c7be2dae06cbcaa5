"""RLlib, on a real cluster: `make rllib`. It needs its own environment, so `make test` leaves it out."""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from bridge_support import FUNCTIONS
from ray_cluster import LOOPBACK, settings, two_nodes

import hideseek_env as hs
from api_support import EAST, GAMES, corridor, draw, every_game
from doc_samples import run_samples

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "configs" / "rllib_both_teams.py"


@pytest.fixture(scope="module", autouse=True)
def folder():
    """Ray reads some settings as it is imported, so it is imported only after this."""
    assert "ray" not in sys.modules
    with tempfile.TemporaryDirectory() as short, pytest.MonkeyPatch.context() as patch:  # For sockets' paths.
        for name, value in settings(short).items():
            patch.setenv(name, value)
        yield Path(short)


@pytest.fixture(scope="module")
def address(folder):
    with two_nodes(folder) as address:
        yield address


@pytest.fixture(scope="module")
def ray(address):
    import ray

    ray.init(address)
    yield ray
    ray.shutdown()


def multi_agent_env(**options):
    from hideseek_env.api.rllib import HideSeekMultiAgentEnv

    return HideSeekMultiAgentEnv(options)


@every_game
def test_rllibs_episodes_hold_the_pettingzoo_game(game):
    from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    env, zoo, rng = multi_agent_env(**game), hs.parallel_env(**game), np.random.default_rng(0)
    check_multiagent_environments(env)
    for seed in range(40):
        episode, (observations, infos) = MultiAgentEpisode(), env.reset(seed=seed)
        episode.add_env_reset(observations=observations, infos=infos)
        seen, earned, cut, theirs = {}, dict.fromkeys(zoo.possible_agents, 0), {}, zoo.reset(seed)[0]
        while zoo.agents:
            assert not episode.is_done and episode.get_agents_to_act() == set(zoo.acting())
            actions = {agent: draw(rng, zoo.layout) for agent in zoo.acting()}
            for agent in actions:
                seen.setdefault(agent, []).append(theirs[agent])
            observations, rewards, terminateds, truncateds, infos = env.step(actions)
            episode.add_env_step(
                observations, actions, rewards, infos, terminateds=terminateds, truncateds=truncateds
            )
            theirs, rewards, _, truncations, _ = zoo.step(actions)
            cut |= truncations
            earned |= {agent: earned[agent] + reward for agent, reward in rewards.items()}
        assert episode.is_done and episode.agent_episodes.keys() == seen.keys()
        for agent, own in episode.agent_episodes.items():
            np.testing.assert_array_equal(own.get_observations()[:-1], seen[agent])
            assert (own.get_return(), own.is_done, own.is_terminated) == (earned[agent], True, not cut[agent])


def test_np_random_decides_the_episodes():
    def starts(env, seed=None):
        return [env.reset(seed=each)[0]["seeker_0"].tobytes() for each in (seed, None)]

    first, second = multi_agent_env(), multi_agent_env()
    first.reset(seed=42, options={})
    assert starts(first) == starts(second, first.np_random_seed) != starts(second, 42)
    first.np_random, second.np_random = np.random.default_rng(1), np.random.default_rng(1)
    assert starts(first) == starts(second)


def test_a_hider_caught_before_its_first_turn_has_no_episode():
    env = multi_agent_env(scenario=corridor(1, 5))
    env.reset(seed=0)
    observations, rewards, terminated, *_ = env.step({"seeker_0": EAST})
    assert (list(observations), rewards, terminated["__all__"]) == (["hider_1"], {"seeker_0": 20}, False)


def test_both_teams_learn_from_env_runners_on_both_nodes(ray):
    algorithm = runpy.run_path(str(CONFIG))["config"](2).build_algo()
    try:
        before = weights(algorithm.get_module)
        results = [algorithm.train() for _ in range(2)]
        after = weights(algorithm.get_module)
        runners = algorithm.env_runner_group.foreach_env_runner(
            lambda runner: (
                ray.get_runtime_context().get_node_id(),
                int(runner.env.unwrapped.envs[0].unwrapped.game._world.arrays.games["episodes"][0]),
                {role: runner.module[role].get_state() for role in ("seeker", "hider")},
            ),
            local_env_runner=False,
        )
        assert_all_sockets_are_on_loopback()
    finally:
        algorithm.stop()
    assert len(ray.nodes()) == 2 and {node for node, *_ in runners} == {
        node["NodeID"] for node in ray.nodes()
    }
    for node, episodes, states in runners:
        print(f"node {node[:8]}: its runner's first env has begun {episodes} episodes")
        assert episodes > 2
        for role, state in states.items():
            np.testing.assert_array_equal(flat(state), after[role])
    for role in before:
        trained = results[-1]["learners"][role]["num_module_steps_trained_lifetime"]
        change = np.linalg.norm(after[role] - before[role])
        print(f"{role}: trained on {trained:,.0f} samples, weights moved by {change:.2f}")
        assert trained > 0 and 0 < change < np.inf


def test_every_env_has_a_stream_of_its_own(ray):
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
    from ray.tune.registry import register_env

    from hideseek_env.api.rllib import HideSeekMultiAgentEnv

    def streams(runner):
        runner.sample(num_timesteps=1)
        envs = getattr(runner.env.unwrapped, "envs", None)
        games = [env.unwrapped.game for env in envs] if envs else [runner.env.unwrapped]
        return [seed for game in games for seed in game._world.arrays.games["root_seed"].tolist()]

    def of_runners(config, count=2, kind=MultiAgentEnvRunner):
        """The cluster has room for two env runners, so the first of them makes these, one after another."""
        return algorithm.env_runner_group.foreach_env_runner(
            lambda _: [
                seed for i in range(count) for seed in streams(kind(config=config, worker_index=1 + i))
            ],
            local_env_runner=False,
            remote_worker_ids=[1],
        )[0]

    def example(seed):
        return runpy.run_path(str(CONFIG))["config"](2).debugging(seed=seed)

    register_env("own-dict", lambda config: HideSeekMultiAgentEnv({**config}))
    single = type(example(0))().environment("hideseek_env:HideSeek/Level3-Seeker-v0").debugging(seed=0)
    single.env_runners(num_envs_per_env_runner=8, gym_env_vectorize_mode="vector_entry_point")
    algorithm = example(None).build_algo()
    try:
        unseeded = algorithm.env_runner_group.foreach_env_runner(streams, local_env_runner=False)
        seeded, again = of_runners(example(0), 16), of_runners(example(0))
        own_dict = [of_runners(example(seed).environment("own-dict")) for seed in (None, 0, 0)]
        found = {
            "unseeded": unseeded[0] + unseeded[1],
            "16 runners": seeded,
            "seeds 0 and 1": again + of_runners(example(1)),
            "a creator's own dict, unseeded": own_dict[0],
            "a creator's own dict, seeded": own_dict[1],
            "one agent": of_runners(single, kind=SingleAgentEnvRunner),
        }
    finally:
        algorithm.stop()
    counts = {case: (len(set(seeds)), len(seeds)) for case, seeds in found.items()}
    print(f"streams and envs: {counts}")
    assert list(counts.values()) == [(envs, envs) for envs in (16, 128, 32, 16, 16, 16)]
    assert again == seeded[:16] and own_dict[1] == own_dict[2]


def flat(state):
    return np.concatenate([np.ravel(state[name]) for name in sorted(state)])


def weights(get_module):
    return {role: flat(get_module(role).get_state()) for role in ("seeker", "hider")}


def assert_all_sockets_are_on_loopback():
    ours = {os.getpid(), *(child.pid for child in psutil.Process().children(recursive=True))}
    sockets = [each for each in psutil.net_connections() if each.pid in ours]
    hosts = {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end}
    assert hosts == {LOOPBACK}


@pytest.mark.parametrize("name", ["alternating-capped", "simultaneous-parts"])
def test_ppo_trains_with_truncation_and_with_actions_of_several_parts(ray, name):
    config = runpy.run_path(str(CONFIG))["config"](0).training(train_batch_size_per_learner=500)
    config.env_config = GAMES[name]
    algorithm = config.build_algo()
    try:
        losses = algorithm.train()["learners"]
    finally:
        algorithm.stop()
    assert np.isfinite([losses[role]["total_loss"] for role in ("seeker", "hider")]).all()


def test_the_config_runs_as_a_command_and_its_policy_plays(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, CONFIG, "--address", address, "--iterations", "1", "--out", "runs/rllib"]
    assert (
        "2 env runners on 2 nodes"
        in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    )
    assert run_samples("rllib.md")["comparison"].to_dict()["matches"][0]["episodes"] == 20


def test_a_users_functions_set_the_spaces_and_the_steps():
    from hideseek_env.api.rllib import HideSeekMultiAgentEnv

    env = HideSeekMultiAgentEnv({"scenario": corridor(4), "turns": "simultaneous", **FUNCTIONS})
    env.reset(seed=0)
    observations, rewards, *_ = env.step({"seeker_0": EAST, "hider_0": 0})
    assert env.observation_spaces["seeker_0"].contains(observations["seeker_0"])
    assert (observations["seeker_0"].tolist(), rewards) == ([-2.5, -1.5], {"seeker_0": 0, "hider_0": 1})
