"""Learning through PufferLib: `make pufferlib`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pufferlib.vector
import pytest
import torch
from bridge_support import CHASE, FUNCTIONS, OPPONENTS, reference_env

import hideseek_env as hs
from api_support import GAMES, both_roles, draw, every_game
from doc_samples import run_samples
from hideseek_env.api.seeding import seed_of_copy

torch.set_num_threads(1)
ENVS = 6
BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "puffer_training.py"


def per_agent(array):
    return array.reshape(-1, *array.shape[2:])


@every_game
@both_roles
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_it_is_team_env_step_for_step(game, role, dtype):
    env = hs.puffer_env(
        **game, role=role, opponent=OPPONENTS, num_envs=ENVS, obs_dtype=dtype, reward_scale=0.5
    )
    reference, rng, episodes = reference_env(game, role, ENVS), np.random.default_rng(0), 0
    divisor = reference.observation_space.high.astype(np.float32) if dtype == "float32" else 1
    buffers = (env.observations, env.rewards, env.terminals, env.truncations)
    np.testing.assert_array_equal(env.reset(7)[0], per_agent(reference.reset(seed=7)) / divisor)
    for _ in range(40):
        actions = draw(rng, reference.layout, ENVS, reference.team_size)
        *results, infos = env.step(per_agent(actions).astype(np.int32))
        obs, rewards, terminated, truncated = reference.step(actions)
        ended = terminated | truncated
        assert all(result is buffer for result, buffer in zip(results, buffers, strict=True))
        assert env.observation_space.contains(env.observations)
        np.testing.assert_array_equal(env.observations, per_agent(obs) / divisor)
        np.testing.assert_array_equal(env.rewards, per_agent(rewards) / 2)
        np.testing.assert_array_equal(env.terminals, per_agent(ended[:, None] | ~reference.alive))
        np.testing.assert_array_equal(env.truncations, per_agent(truncated[:, None] & reference.final_alive))
        np.testing.assert_array_equal(env.masks, per_agent(reference.alive))
        np.testing.assert_array_equal(env.action_masks, per_agent(reference.action_masks))
        assert [score for info in infos for score in info["score"]] == list(
            reference.outcomes["score"][ended]
        )
        episodes += ended.sum()
    assert episodes > 2 * ENVS


@pytest.mark.parametrize("backend", ["Serial", "Multiprocessing"])
@pytest.mark.parametrize("name", ["simultaneous", "alternating-parts"])
def test_the_vector_backends_get_the_steps_in_their_buffers(backend, name):
    game, rng = GAMES[name], np.random.default_rng(0)
    options = {**game, "role": "hider", "opponent": OPPONENTS, "num_envs": ENVS, "obs_dtype": "uint8"}
    references = [reference_env(game, "hider", ENVS) for _ in range(2)]
    first = np.concatenate([each.reset(seed=seed_of_copy(5 + i, i)) for i, each in enumerate(references)])
    envs = pufferlib.vector.make(
        hs.puffer_env, env_kwargs=options, backend=backend, num_envs=2, overwork=True
    )
    try:
        np.testing.assert_array_equal(envs.reset(seed=5)[0], per_agent(first))
        for _ in range(20):
            actions = draw(rng, references[0].layout, 2, ENVS, 3)
            results = envs.step(per_agent(np.concatenate(actions)))
            expected = [each.step(own) for each, own in zip(references, actions, strict=True)]
            for i in range(2):
                np.testing.assert_array_equal(results[i], per_agent(np.concatenate([e[i] for e in expected])))
    finally:
        envs.close()


def test_several_envs_to_a_worker_share_no_games():
    def starts(seed):
        options = {"num_envs": ENVS, "opponent": "still"}
        envs = pufferlib.vector.make(
            hs.puffer_env,
            env_kwargs=options,
            backend="Multiprocessing",
            num_envs=4,
            num_workers=2,
            overwork=True,
        )
        try:
            return [batch.tobytes() for batch in envs.reset(seed=seed)[0].reshape(4, -1)]
        finally:
            envs.close()

    first = starts(0)
    assert len({*first, *starts(1)}) == 8 and starts(0) == first


def test_the_constructors_seed_applies_once():
    env, reference = hs.puffer_env(num_envs=ENVS, obs_dtype="uint8", seed=3), hs.TeamEnv(num_envs=ENVS)
    np.testing.assert_array_equal(env.reset()[0], per_agent(reference.reset(seed=3)))
    np.testing.assert_array_equal(env.reset()[0], per_agent(reference.reset()))


@pytest.mark.parametrize(
    "options",
    [{"obs_dtype": "int8"}, {"role": "referee"}, *({"reward_scale": bad} for bad in (0, np.nan, "1", None))],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        hs.puffer_env(num_envs=2, **options)


@pytest.mark.parametrize("actions", [[0] * 3, [[0, 0], [0, 0]], [0, 0, 0, 99], [0.5] * 4], ids=str)
def test_bad_actions_are_refused(actions):
    env = hs.puffer_env(num_envs=2)
    before = env.reset(0)[0].copy()
    with pytest.raises(ValueError):
        env.step(actions)
    np.testing.assert_array_equal(env.observations, before)


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARK.parent)
    import puffer_training

    return puffer_training


def train(benchmark, env, policy, folder, updates, **settings):
    """The mean score of the episodes in each update's batch."""
    settings = {"bptt_horizon": 8, "minibatch_size": 128, "data_dir": str(folder), **settings}
    trainer, scores = benchmark.QuietTrainer(benchmark.SETTINGS | settings, env, policy), []
    try:
        for _ in range(updates):
            trainer.stats.clear()
            scores.append(np.mean(trainer.evaluate()["score"] or [0]))
            trainer.train()
    finally:
        trainer.close()
    return scores


def test_its_trainer_learns(benchmark, tmp_path):
    torch.manual_seed(0)
    env = hs.puffer_env(**CHASE, opponent="still", num_envs=64, reward_scale=1 / 20)
    scores = train(benchmark, env, pufferlib.models.Default(env, 32), tmp_path, 40, learning_rate=5e-3)
    print(f"PufferLib's trainer: score {scores[0]:.1f} at first, {scores[-1]:.1f} at last")
    assert scores[0] < 8 and scores[-1] > 15


def test_its_lstm_trains_hiders_with_actions_of_several_parts(benchmark, tmp_path):
    env = hs.puffer_env(**GAMES["alternating-parts"], role="hider", opponent="random", num_envs=16)
    policy = pufferlib.models.LSTMWrapper(env, pufferlib.models.Default(env, 32), 32, 32)
    before = torch.nn.utils.parameters_to_vector(policy.parameters()).clone()
    train(benchmark, env, policy, tmp_path, 2, use_rnn=True)
    after = torch.nn.utils.parameters_to_vector(policy.parameters())
    assert after.isfinite().all() and (after != before).any()


def test_the_benchmark_prints_json_alone():
    command = [sys.executable, BENCHMARK, "--seconds", "1", "--episodes", "20"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert result["agent_steps_per_second"] > 0 and np.isfinite(result["test_score"])


def test_the_pages_example_runs():
    assert run_samples("trainers.md", "PufferLib")["observations"].shape == (512, 269)


def test_a_users_functions_set_the_space_and_the_steps():
    game, rng = GAMES["alternating"] | FUNCTIONS, np.random.default_rng(0)
    env, reference = (
        hs.puffer_env(**game, opponent=OPPONENTS, num_envs=ENVS),
        reference_env(game, "seeker", ENVS),
    )
    assert env.single_observation_space == reference.observation_space
    np.testing.assert_array_equal(env.reset(7)[0], per_agent(reference.reset(seed=7)))
    for actions in draw(rng, reference.layout, 25, ENVS, reference.team_size):
        for ours, expected in zip(env.step(per_agent(actions))[:2], reference.step(actions), strict=False):
            np.testing.assert_array_equal(ours, per_agent(expected))
