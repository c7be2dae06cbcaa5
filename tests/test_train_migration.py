"""Runs that the Stable-Baselines3 trainer of commit bfbf5fe left, and that ours takes over."""

# ruff: noqa: F811

import shutil

import numpy as np
import pytest
import torch

import hideseek_env as hs
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.training.model import Inputs
from hideseek_baselines.training.ppo import Learner
from hideseek_baselines.training.record import load_state
from hideseek_baselines.training.settings import Settings, checked_settings, read_config
from train_support import STORED, command, one_torch_thread  # noqa: F401

RUNS = STORED.with_name("runs-v1")


@pytest.mark.parametrize(
    ("name", "value"), [("ppo", -1.528883), ("recurrent", 0.093286), ("convolution", -0.211061)]
)
def test_a_migrated_learner_has_the_old_policy_critic_and_moments(name, value):
    """The values are what the old critics gave for this observation."""
    record, states = load_state(RUNS / name)
    scenario, role = hs.load_scenario(record.scenario, **record.rules), record.settings.role
    learner = Learner(scenario, role, record.settings.model_copy(update={"device": "cpu"}), 0)
    learner.restore(states[role])
    ours, theirs = learner.checkpoint(""), load_checkpoint(RUNS / name)
    assert (ours.kinds, ours.metadata.masked) == (theirs.kinds, theirs.metadata.masked)
    for our_layer, their_layer in zip(ours.layers, theirs.layers, strict=True):
        np.testing.assert_allclose(np.vstack(our_layer), np.vstack(their_layer), atol=1e-5)

    high = hs.BatchEnv(scenario, 1).layout.high.astype(int)
    seen = torch.tensor(np.arange(269) % (high + 1), dtype=torch.uint8)[None]
    inputs = Inputs(seen, torch.ones(1, 9), None, torch.ones(1, 1, 1))
    assert learner.model(inputs, learner.model.new_memories(1))[1].item() == pytest.approx(value, abs=1e-5)

    old = torch.load(RUNS / name / "state.pt", weights_only=True)["learners"][role]
    moments = learner.optimizer.state
    assert all(moments[each]["exp_avg_sq"].shape == each.shape for each in learner.model.parameters())
    matrices = [
        sorted(torch.cat([e["exp_avg"].flatten() for e in entries if e["exp_avg"].ndim > 1]).tolist())
        for entries in (moments.values(), old["optimiser"]["state"].values())
    ]
    assert matrices[0] == matrices[1] and any(matrices[0])
    assert (learner.steps, learner.imitating) == (old["steps"], name == "ppo")


@pytest.mark.parametrize("name", ["ppo", "recurrent", "convolution", "state-v1.pt"])
def test_an_old_run_resumes(command, tmp_path, name):
    if name.endswith(".pt"):
        shutil.copy(STORED.with_name(name), tmp_path / "state.pt")
    else:
        shutil.copytree(RUNS / name, tmp_path, dirs_exist_ok=True)
    curve = load_state(tmp_path)[0].curve
    assert command("--resume", "--steps", 3 * 192, "--out", tmp_path)[0] == 0
    record = load_state(tmp_path)[0]
    assert load_checkpoint(tmp_path).metadata.steps == record.steps == 3 * 192
    assert record.version == 2 and record.curve[: len(curve)] == curve


def test_old_self_play_resumes_in_the_middle_of_a_turn(command, tmp_path):
    shutil.copytree(RUNS / "self-play", tmp_path, dirs_exist_ok=True)
    assert command("--resume", "--out", tmp_path)[0] == 0
    record = load_state(tmp_path)[0]
    assert record.steps == 10 * 192 and set(record.league["exploitability"]) == {"seeker", "hider"}


@pytest.mark.parametrize(
    ("first_line", "algorithm"), [("", "maskable"), ("version = 1", "maskable"), ("version = 2", "ippo")]
)
def test_a_configs_version_decides_its_defaults(tmp_path, first_line, algorithm):
    (tmp_path / "c.toml").write_text(f"{first_line}\nepochs = 2")
    settings = checked_settings(read_config(tmp_path / "c.toml")[2])
    old_defaults = (settings.hidden, settings.minibatch, settings.discount) == ([128, 128], 512, 0.97)
    assert (settings.algorithm, old_defaults) == (algorithm, algorithm == "maskable")
    assert Settings().algorithm == "ippo"
