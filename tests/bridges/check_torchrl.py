"""The batched TorchRL env: `make trainers` uses the newest TorchRL, and `make benchmarl` an older one."""

import copy

import numpy as np
import pytest
import torch
from bridge_support import CHASE, FUNCTIONS, OPPONENTS, reference_env
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl import collectors
from torchrl.envs import RewardSum, StepCounter, TransformedEnv, check_env_specs
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import hideseek_env as hs
from api_support import GAMES, both_roles, draw, every_game
from doc_samples import run_samples
from hideseek_env.scenarios import BUILT_IN

torch.set_num_threads(1)
Collector = getattr(collectors, "Collector", None) or collectors.SyncDataCollector
ENVS = 6


def bridge(game, role="seeker", seed=7, **options):
    env = hs.torchrl_env(**game, role=role, opponent=OPPONENTS, num_envs=ENVS, **options)
    env.set_seed(seed)
    return env


def assert_equal(tensor, array):
    np.testing.assert_array_equal(tensor.numpy().reshape(np.shape(array)), array)


def assert_observes(data, role, reference, obs):
    assert_equal(data[role, "observation"], obs)
    assert_equal(data[role, "action_mask"], reference.action_masks)
    assert_equal(data[role, "alive"], reference.alive)
    assert_equal(data["state"], reference.compact_state())
    assert not data["done"].any()


def assert_replays(steps, role, reference, seed):
    """Steps of shape [envs, time] are what `TeamEnv` gives for the same actions."""
    obs = reference.reset(seed=seed)
    for data in steps.unbind(1):
        assert_observes(data, role, reference, obs)
        obs, rewards, terminated, truncated = reference.step(data[role, "action"].numpy())
        after, ended = data["next"], terminated | truncated
        alive = np.where(ended[:, None], reference.final_alive, reference.alive)
        assert_equal(after[role, "reward"], rewards)
        assert_equal(after["terminated"], terminated)
        assert_equal(after["truncated"], truncated)
        assert_equal(after["done"], ended)
        assert_equal(after[role, "alive"], alive)
        assert_equal(after[role, "terminated"], terminated[:, None] | ~alive)
        assert_equal(after[role, "done"], ended[:, None] | ~alive)
        assert_equal(after[role, "observation"][~ended], obs[~ended])
        assert_equal(after[role, "observation"][ended], reference.final_obs[ended])
        assert_equal(after["state"][~ended], reference.compact_state()[~ended])
        assert_equal(after["state"][ended], reference.final_compact_state()[ended])
        assert_equal(after[role, "action_mask"][~ended], reference.action_masks[~ended])
        assert after[role, "action_mask"].any(-1).all()
        for name in reference.outcomes.dtype.names:
            assert_equal(after["outcome", name], reference.outcomes[name].astype(np.float32))


@pytest.mark.parametrize("name", BUILT_IN)
def test_torchrls_checker_on_the_scenarios(name):
    check_env_specs(hs.torchrl_env(name, opponent="random", num_envs=3))


@both_roles
@pytest.mark.parametrize(
    "options",
    [{}, {"obs_dtype": "uint8"}, {"joint_actions": True}, {"observation": "planes"}, {"num_envs": 1}],
    ids=str,
)
def test_torchrls_checker_on_the_options(role, options):
    options = {"num_envs": 3, **GAMES["alternating-parts"], **options}
    env = hs.torchrl_env(role=role, opponent="random", **options)
    check_env_specs(env, break_when_any_done="both")
    for data in env.rollout(30, break_when_any_done=False).unbind(1):
        assert env.observation_spec.is_in(data["next"].select(*env.observation_keys))


@every_game
@both_roles
def test_a_rollout_is_team_envs_step_for_step(game, role):
    steps = bridge(game, role, obs_dtype="uint8").rollout(40, break_when_any_done=False)
    assert steps["next", "done"].sum() > 2 * ENVS
    assert steps["next", "truncated"].any() == ("max_steps" in game)
    assert_replays(steps, role, reference_env(game, role, ENVS), 7)


@both_roles
def test_a_collector_gets_the_same_steps_and_one_trajectory_for_each_episode(role):
    game = GAMES["simultaneous"]
    env = TransformedEnv(bridge(game, role, obs_dtype="uint8"), RewardSum())
    collector = Collector(env, env.rand_action, frames_per_batch=ENVS * 20, total_frames=ENVS * 60)
    collector.set_seed(3)
    collector.reset()
    steps = torch.cat([batch.clone() for batch in collector], dim=1)
    assert_replays(steps, role, reference_env(game, role, ENVS), 3)
    done, trajectories = steps["next", "done"][..., 0], steps["collector", "traj_ids"]
    assert torch.equal(trajectories[:, 1:] != trajectories[:, :-1], done[:, :-1])
    if role == "seeker":
        returns = steps["next", role, "episode_reward"][done][:, 0]
        assert torch.equal(returns, steps["next", "outcome", "score"][done])
    else:
        assert not steps[role, "alive"].all()


def test_floats_are_the_bytes_over_their_bounds():
    game = GAMES["alternating"]
    rollouts = []
    for dtype in ("float32", "uint8"):
        torch.manual_seed(0)
        rollouts.append(bridge(game, obs_dtype=dtype).rollout(20, break_when_any_done=False))
    floats, raw, reference = *rollouts, reference_env(game, "seeker", 1)
    for key, space in (
        (("next", "seeker", "observation"), reference.observation_space),
        (("next", "state"), reference.compact_state_space),
    ):
        assert torch.equal(floats[key], raw[key] / torch.tensor(space.high))


def test_a_reset_in_mid_episode_resets_only_the_chosen_games():
    game = GAMES["simultaneous"]
    env, reference = bridge(game, obs_dtype="uint8"), reference_env(game, "seeker", ENVS)
    data, _ = env.reset(), reference.reset(seed=7)
    data["seeker", "action"] = torch.zeros(ENVS, 2, dtype=torch.int64)
    data = env.step_and_maybe_reset(data)[1]
    reference.step(np.zeros((ENVS, 2), np.int64))
    for mask in (np.arange(ENVS) % 2 == 0, np.arange(ENVS) < 2):
        data["_reset"] = torch.tensor(mask)[:, None]
        data = env.reset(data)
        assert_observes(data, "seeker", reference, reference.reset(mask=mask))


def test_a_transform_can_end_episodes():
    env = TransformedEnv(bridge(GAMES["simultaneous"] | {"clock": 50}), StepCounter(max_steps=3))
    steps = env.rollout(12, break_when_any_done=False)
    assert steps["step_count"].max() == 2 and steps["next", "truncated"].any()
    clock = env.team_env.layout.split(steps["seeker", "observation"].numpy())["clock"][:, :, 0]
    assert_equal(steps["step_count"] == 0, clock == 1)


def test_a_rollout_until_all_are_done_plays_one_episode_in_each_game():
    env = bridge(GAMES["simultaneous"] | {"clock": 30})
    for _ in range(2):
        steps = env.rollout(100, break_when_any_done=False, break_when_all_done=True)
        lengths = steps["next", "done"][..., 0].int().argmax(1) + 1
        assert len(lengths.unique()) > 1 and lengths.max() == steps.shape[1]
        assert_equal(steps["next", "outcome", "ticks"][:, -1], lengths.numpy())


def test_seeds():
    game = GAMES["simultaneous"]
    env = bridge(game)
    first, second = env.reset(), env.reset()
    assert not torch.equal(first["state"], second["state"])
    env.rollout(20)
    env.set_seed(7)
    assert (env.reset() == first).all()
    assert not torch.equal(bridge(game, seed=8).reset()["state"], first["state"])
    assert not torch.equal(*(bridge(game, seed=None).reset()["state"] for _ in range(2)))


def test_a_copy_continues_identically():
    env = bridge(GAMES["simultaneous"])
    env.rollout(20)
    rollouts = []
    for each in (copy.deepcopy(env), env):
        torch.manual_seed(0)
        rollouts.append(each.rollout(20, break_when_any_done=False))
    assert (rollouts[0] == rollouts[1]).all()


def test_joint_actions_count_through_the_parts_with_the_last_one_fastest():
    game, rng = GAMES["simultaneous-parts"], np.random.default_rng(0)
    env, reference = bridge(game, "hider", joint_actions=True), reference_env(game, "hider", ENVS)
    data, _ = env.reset(), reference.reset(seed=7)
    layout = reference.layout
    for _ in range(30):
        actions = draw(rng, layout, ENVS, 3)
        joint = np.ravel_multi_index(tuple(np.moveaxis(actions, -1, 0)), np.diff(layout.part_starts))
        legal = np.take_along_axis(reference.action_masks, actions + layout.part_starts[:-1], -1).all(-1)
        data["hider", "action"] = torch.tensor(joint)
        assert_equal(data["hider", "action_mask"].gather(-1, data["hider", "action"][..., None]), legal)
        data = env.step_and_maybe_reset(data)[1]
        obs = reference.step(actions)[0]
        assert_equal(data["hider", "observation"], obs / layout.high.astype(np.float32))


def test_setters_work_through_transforms():
    env = TransformedEnv(bridge(CHASE), RewardSum())
    env.set_opponent("still")
    env.set_maps([0])
    env.set_rules(tick_reward=-2)
    assert (env.rollout(1)["next", "seeker", "reward"] == -2).all()


@pytest.mark.parametrize(
    "options",
    [
        {"obs_dtype": "float64"},
        {"device": "abacus"},
        {"role": "referee"},
        {"num_envs": 0},
        {"joint_actions": True, "votes": True, "facing": True, "messages": 8, "hiders": 12},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        hs.torchrl_env(**{"num_envs": 2, **options})


@pytest.mark.parametrize("joint", [False, True])
def test_bad_steps_are_refused(joint):
    env = bridge(GAMES["simultaneous-parts"], joint_actions=joint, obs_dtype="uint8")
    data = env.reset()
    good = env.rand_action()["seeker", "action"]
    with pytest.raises(ValueError, match="no entry"):
        env.step(data.clone())
    for bad in (good + 10**6, good - 10**6, good.float()):
        with pytest.raises(ValueError):
            env.step(data.clone().set(("seeker", "action"), bad))
    with pytest.raises(ValueError, match="step together"):
        env.step(env.rand_action(data.clone()).set("_step", torch.arange(ENVS) > 0))
    with pytest.raises(ValueError, match="seed"):
        env.set_seed(-1)
    assert_equal(data["state"], env.team_env.compact_state())


def test_ppo_with_a_centralised_critic_learns():
    torch.manual_seed(0)
    env = hs.torchrl_env(**CHASE, opponent="still", num_envs=64)
    env.set_seed(0)
    obs_size, state_size = (
        env.observation_spec[key].shape[-1] for key in (("seeker", "observation"), "state")
    )
    actor = ProbabilisticActor(
        TensorDictModule(torch.nn.Linear(obs_size, 9), [("seeker", "observation")], [("seeker", "logits")]),
        in_keys={"logits": ("seeker", "logits"), "mask": ("seeker", "action_mask")},
        out_keys=[("seeker", "action")],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictSequential(
        TensorDictModule(torch.nn.Linear(state_size, 1), ["state"], ["value"]),
        TensorDictModule(lambda value: value.unsqueeze(-2), ["value"], [("seeker", "value")]),
    )
    loss = ClipPPOLoss(actor, critic, normalize_advantage=False)
    keys = ("action", "reward", "done", "terminated", "value", "advantage", "value_target")
    loss.set_keys(**{key: ("seeker", key) for key in keys})
    loss.make_value_estimator(ValueEstimators.GAE, gamma=0.95, lmbda=0.9)
    optimiser, scores = torch.optim.Adam(loss.parameters(), 0.01), []
    for batch in Collector(env, actor, frames_per_batch=64 * 8, total_frames=64 * 8 * 20):
        scores.append(batch["next", "outcome", "score"][batch["next", "done"]].mean().item())
        with torch.no_grad():
            loss.value_estimator(
                batch, params=loss.critic_network_params, target_params=loss.target_critic_network_params
            )
        for _ in range(4):
            terms = loss(batch.reshape(-1))
            optimiser.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimiser.step()
    print(f"TorchRL's PPO: score {scores[0]:.1f} at first, {scores[-1]:.1f} at last")
    assert scores[0] < 8 and scores[-1] > 15


def test_the_pages_example_runs():
    assert run_samples("trainers.md", "TorchRL")["steps"]["seeker", "observation"].shape == (256, 50, 2, 269)


@both_roles
def test_a_users_functions_set_the_specs_and_the_steps(role):
    game = GAMES["alternating"] | FUNCTIONS
    check_env_specs(bridge(game, role))
    steps = bridge(game, role, obs_dtype="uint8").rollout(25, break_when_any_done=False)
    assert steps[role, "observation"].min() == -2.5
    assert_replays(steps, role, reference_env(game, role, ENVS), 7)
