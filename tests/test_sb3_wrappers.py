"""`GridExtractor` and SB3's saved models, behind the wrappers that change observations."""

import copy

import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import hideseek_env as hs
from api_support import single
from hideseek_baselines.learned.extractor import GridExtractor

GAME = {"scenario": "level3", "spawn": "random", "opponent": "random"}
every_shape = pytest.mark.parametrize("shape", ["flat", "planes"])


def inputs_of(extractor, observations):
    """The planes that it convolves, and the vector that it appends."""
    seen = []
    for layer in (extractor.convolutions, extractor.head):
        layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].detach().numpy()))
    features = extractor(torch.tensor(np.array(observations), dtype=torch.float32))
    assert features.isfinite().all()
    return seen[0], seen[1][:, extractor.convolutions(torch.tensor(seen[0])).shape[1] :]


def assert_takes(space, layout, observation, frames):
    """`frames` is what the observation should become: [frames, entries]."""
    planes, vector = inputs_of(GridExtractor(space, layout), [observation])
    frames = np.reshape(frames, (len(frames), -1))
    np.testing.assert_allclose(planes.ravel(), frames[:, : layout.vector_start].ravel(), rtol=1e-5)
    fields = frames[:, layout.vector_start :][:, : sum(len(field.highs) for field in layout.vector)]
    np.testing.assert_allclose(vector.ravel(), fields.ravel(), rtol=1e-5)


@every_shape
@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.NormalizeObservation,
        wrappers.FlattenObservation,
        lambda env: wrappers.RescaleObservation(env, np.float32(-1), np.float32(0)),
    ],
    ids=["normalised", "flattened", "rescaled"],
)
def test_the_extractor_leaves_small_floats_as_they_are(shape, wrap):
    env = wrap(single(observation=shape, **GAME))
    env.reset(seed=0)
    observation = [env.step(move)[0] for move in (1, 3, 5)][-1]
    assert observation.any()
    assert_takes(env.observation_space, env.unwrapped.layout, observation, [observation])


@every_shape
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("order", ["gymnasium", "first", "last"])
def test_the_extractor_takes_stacked_frames_as_channels(shape, dtype, order):
    plain = single(observation=shape, **GAME)
    plain.reset(seed=0)
    frames = [plain.step(move)[0] for move in (1, 3, 5)]
    env = single(observation=shape, obs_dtype=dtype, **GAME)
    if order == "gymnasium":
        stacked = wrappers.FrameStackObservation(env, 3)
        stacked.reset(seed=0)
        observation = [stacked.step(move)[0] for move in (1, 3, 5)][-1]
    else:
        stacked = VecFrameStack(PPO._wrap_env(env), 3, order)
        stacked.seed(0)
        stacked.reset()
        observation = [stacked.step([move])[0][0] for move in (1, 3, 5)][-1]
    assert_takes(stacked.observation_space, env.unwrapped.layout, observation, frames)


def test_the_extractor_refuses_another_layout():
    with pytest.raises(ValueError, match="neither one of them nor a stack"):
        GridExtractor(single(window=9).observation_space, single().unwrapped.layout)


def trained(env, file, policy="MlpPolicy", algorithm=A2C, callback=None, **saving):
    model = algorithm(policy, env, n_steps=8, seed=0, policy_kwargs={"net_arch": [8]}).learn(8, callback)
    model.save(file, **saving)
    return model


def team_env(**options):
    return hs.sb3_env(num_envs=8, **GAME, **options)


def started(file, **options):
    player, env = hs.load_policy(file), team_env(**options)
    observations = env.reset()
    player.start(env.view, 0)
    return player, env, observations


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kept", ["beside", "zoo", "callback", "inside", "rewards alone"])
def test_a_model_behind_vec_normalize_plays_with_its_statistics(kept, tmp_path):
    file, env = tmp_path / "model.zip", VecNormalize(team_env(), norm_obs=kept != "rewards alone", clip_obs=2)
    callback = CheckpointCallback(8, tmp_path, save_vecnormalize=True) if kept == "callback" else None
    model = trained(env, file, callback=callback, include=["_vec_normalize_env"] * (kept == "inside"))
    if kept in ("beside", "zoo"):
        (tmp_path / "model").mkdir()
        env.save(tmp_path / ("model_vecnormalize.pkl" if kept == "beside" else "model/vecnormalize.pkl"))
    elif callback:
        (file,) = tmp_path.glob("*_steps.zip")
        model = A2C.load(file)
    player, game, observations = started(file)
    theirs = model.policy.get_distribution(torch.tensor(env.normalize_obs(observations)))
    ours = copy.deepcopy(player).logits(np.array(game.view.observations).reshape(observations.shape), None)
    np.testing.assert_array_equal(ours, theirs.distribution.logits.detach())


def test_missing_or_wrong_statistics_are_refused(tmp_path):
    file, statistics = tmp_path / "model.zip", tmp_path / "model_vecnormalize.pkl"
    trained(VecNormalize(team_env()), file)
    with pytest.raises(ValueError, match=r"behind VecNormalize.*model_vecnormalize\.pkl"):
        hs.compare("level3", file, "random", 2)
    VecNormalize(team_env(window=9)).save(statistics)
    with pytest.raises(ValueError, match=r"statistics are of shape \(429,\)"):
        started(file)
    statistics.write_text("text")
    with pytest.raises(ValueError, match=r"model_vecnormalize\.pkl: cannot load"):
        started(file)
    trained(team_env(), file)
    started(file)  # A model that needs no statistics ignores those of an earlier one.


def as_dict(env):
    return wrappers.TransformObservation(
        env, lambda seen: {"all": seen}, spaces.Dict(all=env.observation_space)
    )


@pytest.mark.parametrize(
    ("wrap", "policy", "cause"),
    [
        (wrappers.NormalizeObservation, "MlpPolicy", "a wrapper or an observation_fn had changed"),
        (lambda env: wrappers.FrameStackObservation(env, 4), "MlpPolicy", "4 stacked frames"),
        (lambda env: VecFrameStack(PPO._wrap_env(env), 2), "MlpPolicy", "2 stacked frames"),
        (as_dict, "MultiInputPolicy", "takes a Dict"),
    ],
)
def test_a_model_whose_inputs_cannot_be_made_says_why(wrap, policy, cause, tmp_path):
    trained(wrap(single(**GAME)), tmp_path / "model.zip", policy)
    with pytest.raises(ValueError, match=cause):
        started(tmp_path / "model.zip")


def test_a_model_that_learned_from_changed_values_warns(tmp_path):
    env = single(**GAME)
    trained(wrappers.TransformObservation(env, lambda seen: seen / 2, None), tmp_path / "model.zip")
    with pytest.warns(UserWarning, match="changed by a wrapper"):
        started(tmp_path / "model.zip")


def test_a_model_of_flattened_bytes_as_floats_plays(tmp_path):
    options = {"obs_dtype": "uint8", "observation": "planes"}
    env = wrappers.DtypeObservation(wrappers.FlattenObservation(single(**options, **GAME)), np.float32)
    model = trained(env, tmp_path / "model.zip")
    player, _, observations = started(tmp_path / "model.zip", **options)
    theirs = model.policy.get_distribution(torch.tensor(observations).flatten(1)).distribution.logits
    np.testing.assert_array_equal(player.logits(observations, None), theirs.detach())


def test_other_names_that_sb3_opens_are_explained(tmp_path):
    model = trained(team_env(), tmp_path / "model")
    with pytest.raises(ValueError, match=r"did you mean .*model\.zip"):
        hs.load_policy(tmp_path / "model")
    model.save(tmp_path / "rate_0.5")
    with pytest.raises(ValueError, match=r"this is an SB3 model.*name it \.zip"):
        hs.load_policy(tmp_path / "rate_0.5")
