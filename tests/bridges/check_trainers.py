"""Learning through TorchRL and SuperSuit: `make trainers`. They are too heavy for `make test`."""

import numpy as np
import pytest
import supersuit
import torch
from bridge_support import CHASE
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper, check_env_specs
from torchrl.modules import MaskedCategorical, ProbabilisticActor

import hideseek_env as hs
from api_support import GAMES, every_game, single, vector
from doc_samples import run_samples
from hideseek_env.scenarios import BUILT_IN

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using")
torch.set_num_threads(1)

TORCHRL = {
    "parallel": lambda **game: PettingZooWrapper(
        hs.parallel_env(**game, keep_caught=True, array_masks=True), return_state=True
    ),
    "parallel, caught leave": lambda **game: PettingZooWrapper(
        hs.parallel_env(**game, array_masks=True), use_mask=True, done_on_any=False
    ),
    "aec": lambda **game: PettingZooWrapper(
        hs.env(**game, keep_caught=True, array_masks=True), use_mask=True
    ),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_torchrls_checker(name):
    check_env_specs(TORCHRL["parallel"](scenario=name))


@every_game
@pytest.mark.parametrize("kind", TORCHRL)
def test_torchrl_plays_whole_games_and_gets_all_rewards(game, kind):
    env = TORCHRL[kind](**game)
    for seed in range(3):
        torch.manual_seed(seed)
        env.set_seed(seed)
        steps = env.rollout(200)["next"]
        rewards = steps["seeker_0" if kind == "aec" else "seeker", "reward"][:, 0]
        assert steps["done"][-1] and not steps["done"][:-1].any()
        assert rewards.sum() == getattr(env._env, "_game", env._env)._result(0)["score"]


def test_reinforce_learns_through_torchrl():
    torch.manual_seed(0)
    env = TORCHRL["parallel"](**CHASE)
    env.set_seed(0)
    network = torch.nn.Linear(env.observation_spec["seeker", "observation"].shape[-1], 9)
    actor = ProbabilisticActor(
        TensorDictModule(network, [("seeker", "observation")], [("seeker", "logits")]),
        in_keys={"logits": ("seeker", "logits"), "mask": ("seeker", "action_mask")},
        out_keys=[("seeker", "action")],
        distribution_class=MaskedCategorical,
        default_interaction_type="random",
    )
    optimiser, returns = torch.optim.Adam(network.parameters(), 0.01), []
    for _ in range(80):
        with torch.no_grad():
            steps = env.rollout(10, lambda tensordict: actor(env.rand_action(tensordict)))
        returns.append(steps["next", "seeker", "reward"].sum())
        log_probs = actor.get_dist(steps).log_prob(steps["seeker", "action"])
        optimiser.zero_grad()
        (-(returns[-1] - np.mean(returns)) * log_probs.sum()).backward()
        optimiser.step()
    print(f"TorchRL: return {np.mean(returns[:10]):.1f} at first, {np.mean(returns[-20:]):.1f} at last")
    assert np.mean(returns[-20:]) > 14


def sb3_through_supersuit(env, copies):
    slots = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return supersuit.concat_vec_envs_v1(slots, copies, base_class="stable_baselines3")


def test_ppo_learns_through_supersuit():
    torch.manual_seed(0)
    env = hs.parallel_env(**CHASE, keep_caught=True)
    env = sb3_through_supersuit(
        supersuit.frame_stack_v2(supersuit.agent_indicator_v0(env, type_only=True), 2), 4
    )
    model = PPO("MlpPolicy", env, n_steps=64, learning_rate=3e-3, device="cpu").learn(4096)
    observations, total = env.reset(), 0
    for _ in range(3):
        observations, rewards, *_ = env.step(model.predict(observations, deterministic=True)[0])
        total += rewards[0]
    assert total >= 17


@every_game
def test_ppo_trains_through_supersuit_in_every_kind_of_game(game):
    model = PPO("MlpPolicy", sb3_through_supersuit(hs.parallel_env(**game, keep_caught=True), 2), n_steps=32)
    before = model.policy.parameters_to_vector()
    after = model.learn(1).policy.parameters_to_vector()
    assert np.isfinite(after).all() and (after != before).any()


def test_supersuits_copies_play_different_games():
    observations = sb3_through_supersuit(hs.parallel_env(keep_caught=True), 4).reset().reshape(4, -1)
    assert len(np.unique(observations, axis=0)) == 4


@pytest.mark.parametrize("make", [hs.parallel_env, hs.env, single])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: supersuit.frame_stack_v2(env, 3),
        lambda env: supersuit.frame_skip_v0(env, 2),
        lambda env: supersuit.sticky_actions_v0(env, 0.3),
        lambda env: supersuit.delay_observations_v0(env, 2),
        lambda env: supersuit.normalize_obs_v0(supersuit.flatten_v0(env), -1, 1),
        supersuit.clip_reward_v0,
    ],
    ids=["stack", "skip", "sticky", "delay", "normalize", "clip"],
)
def test_games_end_under_supersuits_wrappers(make, wrap):
    env, rng = wrap(make(**GAMES["simultaneous"])), np.random.default_rng(0)
    for seed in range(5):
        env.reset(seed=seed)
        if make is hs.env:
            for agent in env.agent_iter(100):
                observation, _, *ends, _ = env.last()
                assert env.observation_space(agent).contains(observation)
                env.step(None if any(ends) else rng.integers(9))
            assert not env.agents
        elif make is hs.parallel_env:
            for _ in range(9):
                if env.agents:
                    env.step({agent: rng.integers(9) for agent in env.agents})
            assert not env.agents
        else:
            assert any(any(env.step(rng.integers(9))[2:4]) for _ in range(9))


def test_workers_that_start_as_new_processes():
    """They import hideseek anew, and get the scenario as a pickle."""
    game = GAMES["alternating"] | {"opponent": "random", "teammates": "random"}
    env = make_vec_env("hideseek_env:HideSeek/Hider-v0", 2, 0, env_kwargs=game, vec_env_cls=SubprocVecEnv)
    spawned = vector("hider", 2, vectorization_mode="async", vector_kwargs={"context": "spawn"}, **game)
    try:
        np.testing.assert_array_equal(env.reset(), spawned.reset(seed=[0, 1])[0])
        assert PPO("MlpPolicy", env, n_steps=32, device="cpu").learn(1).ep_info_buffer
    finally:
        env.close()
        spawned.close()


def test_the_pages_examples_run():
    """Those sections of docs/trainers.md that the other checks in this folder do not run."""
    steps = run_samples("trainers.md", "TorchRL's PettingZoo wrapper")["steps"]
    assert steps["hider", "observation"].shape[1:] == (2, 269)
    assert run_samples("trainers.md", "SuperSuit")["model"].num_timesteps >= 1000
