"""`hideseek train`, and the policy files that it writes."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import hideseek_env as hs
from api_support import GAMES, assert_same, corridor, single, vector
from hideseek_baselines.learned import ppo
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.learned.network import Network
from hideseek_baselines.learned.settings import Settings
from hideseek_env.cli import main

STORED = Path(__file__).parent / "data" / "seeker-v1.npz"
TINY = {"slots": 12, "rollout": 16, "minibatch": 64, "hidden": (8,), "steps": 400}


@pytest.fixture(autouse=True)
def torch_threads_restored():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["train", "level3", "--opponent", "random", *map(str, arguments)])
        return end.value.code, *capsys.readouterr()

    return run


def trained(game, role="seeker", opponent="random", **settings):
    *_, last = ppo.train(hs.load_scenario(**game), opponent, Settings(role, **TINY | settings))
    return last.checkpoint


def mean_score(seeker, hider="random", scenario="level3", **rules):
    """Over the first episode of each of 1,000 envs."""
    batch, scores = hs.BatchEnv(scenario, 1000, **{"spawn": "random", **rules}), np.full(1000, np.nan)
    batch.reset(seed=12345)
    players = [(hs.load_policy(seeker), batch.view("seeker")), (hs.load_policy(hider), batch.view("hider"))]
    for player, view in players:
        player.start(view, 0)
    while np.isnan(scores).any():
        ended = batch.step(np.hstack([player.act(view) for player, view in players]))[2]
        scores = np.where(ended & np.isnan(scores), batch.outcomes["score"], scores)
    return scores.mean()


def test_a_seeker_learns(command, tmp_path):
    out = tmp_path / "runs" / "[red]one"
    status, printed, log = command("--set", "spawn=random", "--steps", 300_000, "--json", "--out", out)
    result, metadata = json.loads(printed), load_checkpoint(out).metadata
    assert status == 0 and (result["policy"], result["interrupted"]) == (str(out), False)
    assert result["steps"] == metadata.steps == 37 * 8192
    assert (metadata.scenario, metadata.role, metadata.rules["spawn"]) == ("level3", "seeker", "random")
    assert log.splitlines()[-1] == f"100%  303,104 steps, score {result['return']:.1f}"
    assert mean_score(str(out)) > 10 > -25 > mean_score("random")


def test_a_hider_learns_to_run():
    """In a corridor, from a seeker that sees it all."""
    game = {"scenario": corridor(3, length=15), "clock": 10, "seeker_vision": 15, "window": 3, "spawn": "map"}
    hider = Network(trained(game, "hider", "heatmap", slots=64, steps=30_000, minibatch=128))
    assert mean_score("heatmap", hider, **game) < -5 < 5 < mean_score("heatmap", "random", **game)


def test_a_budget_of_steps_and_a_seed_fix_the_weights():
    first, again, other = (trained(GAMES["alternating"], seed=seed).layers for seed in (1, 1, 2**64 - 1))
    assert_same(first, again)
    assert (first[0][0] != other[0][0]).any()


def test_the_first_budget_to_be_spent_ends_the_run():
    settings = Settings(minutes=2, steps=1000)
    assert [settings.spent(*used) for used in ((500, 30), (100, 90), (2000, 0))] == [0.5, 0.75, 1]
    assert trained(GAMES["alternating"], minutes=1e-9, steps=10**9).metadata.steps <= 2 * 12 * 16


@pytest.mark.parametrize("shape", ["flat", "map"])
def test_the_file_holds_the_network_that_was_trained(shape, monkeypatch, tmp_path):
    models, layers_of = [], ppo._layers
    monkeypatch.setattr(ppo, "_layers", lambda model: models.append(model) or layers_of(model))
    trained(GAMES["alternating-parts"] | {"observation": shape}, hidden=(8, 6)).save(tmp_path / "p.npz")
    seen = models[-1].rollout_buffer.observations
    logits = hs.load_policy(tmp_path / "p.npz").logits(seen.reshape(len(seen), -1))
    with torch.no_grad():
        parts = models[-1].policy.get_distribution(torch.tensor(seen)).distribution
    for part, ours in zip(
        parts, torch.tensor(logits).split([len(p.probs[0]) for p in parts], 1), strict=True
    ):
        np.testing.assert_allclose(ours.softmax(1), part.probs, atol=1e-5)


def test_blank_steps_reach_no_minibatch(monkeypatch):
    taught, blanks, get = [], [], ppo.BufferWithoutBlanks.get

    def spy(buffer, size):
        blanks.append((~buffer.observations.any(axis=-1)).sum())
        for minibatch in get(buffer, size):
            taught.extend(minibatch.observations.any(dim=1).tolist())
            yield minibatch

    monkeypatch.setattr(ppo.BufferWithoutBlanks, "get", spy)
    steps = trained(GAMES["simultaneous"], "hider", "heatmap", epochs=1).metadata.steps
    assert sum(blanks) > 50 and all(taught) and len(taught) == steps - sum(blanks)


def test_nothing_but_blanks_teaches_nothing():
    short, long = (trained({"scenario": corridor(1)}, "hider", "heatmap", steps=n) for n in (1, 1000))
    assert_same(short.layers, long.layers)


def test_ctrl_c_saves_the_last_update(command, monkeypatch, tmp_path):
    updates, update = [], ppo.PPO.train

    def interrupted(model):
        if len(updates) == 2:
            raise KeyboardInterrupt
        updates.append(update(model))

    monkeypatch.setattr(ppo.PPO, "train", interrupted)
    status, printed, _ = command("--out", tmp_path, "--json")
    assert status == 130 and json.loads(printed)["interrupted"]
    assert load_checkpoint(tmp_path).metadata.steps == 2 * 8192
    assert [file.name for file in tmp_path.iterdir()] == ["policy.npz"]


def test_no_run_overwrites_another(command, monkeypatch, tmp_path):
    file = tmp_path / "policy.npz"
    monkeypatch.setattr(ppo.PPO, "train", lambda model: file.write_text("a rival run"))
    status, printed, log = command("--out", tmp_path, "--steps", 1, "--json")
    assert status == 0 and "Another run" in log and load_checkpoint(Path(json.loads(printed)["policy"]))
    status, _, log = command("--out", tmp_path)
    assert status == 2 and "already holds a policy" in log and file.read_text() == "a rival run"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--role", "both"], "not available"),
        (["--role", "seker"], "did you mean 'seeker'"),
        (["--opponent", "randm"], "did you mean 'random'"),
        (["--opponent", STORED], "cannot play the hider"),
        (["--minutes", "0"], "--minutes"),
        (["--minutes", "nan"], "--minutes"),
        (["--steps", "0"], "--steps"),
        (["--seed", "-1"], "--seed"),
        (["--set", "clok=3"], "did you mean 'clock'"),
        (["--out", STORED], "cannot make the folder"),
        (["--out", STORED / "below"], "cannot make the folder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(command, tmp_path, arguments, message):
    status, printed, log = command("--out", tmp_path / "run", *arguments)
    assert (status, printed, log.count("\n")) == (2, "", 1) and message in log
    assert not list(tmp_path.iterdir())


def test_training_beyond_the_machines_memory_is_refused():
    with pytest.raises(ValueError, match="GiB"):
        trained({"scenario": "level3"}, rollout=10**12)


def test_without_torch_a_checkpoint_plays_and_train_says_what_it_needs(tmp_path):
    program = f"""
import sys
sys.modules["torch"] = sys.modules["stable_baselines3"] = None
import gymnasium
from hideseek_env.cli import main
env = gymnasium.make("HideSeek/Level3-Hider-v0", opponent={str(STORED)!r}, teammates="still")
env.reset(seed=0)
print(env.step(0)[1])
main(["train", "--out", "run"])
"""
    end = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (end.returncode, end.stdout) == (2, "1.0\n") and "extra 'train'" in end.stderr


def test_a_stored_version_1_file_still_plays_well():
    """Made with `Settings(hidden=(16,), steps=400_000)` on `level3`, with random starts and hiders."""
    assert mean_score(STORED) > 0


def test_play_does_not_depend_on_the_batch():
    game = {"scenario": "level3", "spawn": "random", "opponent": STORED}
    alone, crowd = single("hider", **game).unwrapped, vector("hider", 9, **game)
    alone.reset(seed=6), crowd.reset(seed=range(9))
    for _ in range(8):
        alone.step(0), crowd.step([0] * 9)
        assert_same(alone.state(), crowd.state()[6])


def test_choices_follow_the_odds_among_the_unmasked():
    game = GAMES["simultaneous-parts"] | {
        "scenario": corridor(4),
        "seekers": 1,
        "hiders": 1,
        "preparation": 0,
    }
    checkpoint, batch = trained(game), hs.BatchEnv(num_envs=20_000, **game)
    odds = np.arange(1.0, batch.layout.part_starts[-1] + 1, dtype=np.float32)
    only_odds = ((np.zeros((batch.layout.high.size, len(odds)), np.float32), np.log(odds)),)
    batch.reset(seed=0)
    actions = Network(replace(checkpoint, layers=only_odds)).act(batch.view("seeker"))[:, 0]
    by_part = np.split(odds * batch.action_masks[0, 0], batch.layout.part_starts[1:-1])
    for chosen, weights in zip(actions.T, by_part, strict=True):
        shares = np.bincount(chosen, minlength=len(weights)) / len(chosen)
        np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.01)
        assert not shares[weights == 0].any()
    assert abs(np.corrcoef(actions[:, 0], actions[:, 1])[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("game", "difference"),
    [
        ({"scenario": "level3", "window": 9}, "the size of a plane: 7x7 there, 9x9 here"),
        ({"scenario": "level3", "observation": "planes"}, "the observation: flat there, planes here"),
        ({"scenario": "level3", "hider_speed": 2}, "part move: 9 choices there, 25 choices here"),
        ({"scenario": "level4"}, "the plane boxes: absent there"),
    ],
)
def test_another_layout_is_refused_by_name(game, difference):
    with pytest.raises(ValueError, match=difference):
        single("hider", opponent=STORED, **game).reset()


def test_other_rules_and_maps_are_welcome():
    env = single("hider", scenario="rooms", opponent=STORED, clock=1).unwrapped
    env.reset(seed=0)
    assert env.step(0)[4]["ticks"] == 1


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def with_metadata(**changes):
    return lambda arrays: {"metadata": json.dumps(json.loads(arrays["metadata"].item()) | changes)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_metadata(version=2), "version 2 is not one that this release reads"),
        (with_metadata(role="both"), "in its metadata, role"),
        (lambda _: {"metadata": "[]"}, "not a policy file"),
        (lambda _: {"bias_0": np.array([Trap()])}, "not a policy file"),
        (lambda arrays: {"bias_1": arrays["bias_1"] * np.nan}, "bias_1 is missing, or is not all finite"),
        (lambda arrays: {"weight_2": arrays["weight_1"]}, "bias_2 is missing"),
        (lambda arrays: {"weight_1": arrays["weight_1"][1:]}, "layer 1 do not fit"),
        (lambda arrays: {"weight_0": arrays["weight_0"][1:]}, "do not fit its layout"),
    ],
)
def test_a_wrong_file_is_refused_and_runs_no_code(change, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with np.load(STORED) as arrays:
        np.savez("policy.npz", **dict(arrays) | change(arrays))
    with pytest.raises(ValueError, match=message):
        single("hider", scenario="level3", opponent=tmp_path).reset()
    assert not Path("sprung").exists()


def test_a_damaged_or_missing_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"there is no file policy\.npz"):
        hs.load_policy(tmp_path)
    whole = STORED.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", b"text", whole[:middle], whole[:middle] + b"flipped" + whole[middle + 7 :]):
        (tmp_path / "policy.npz").write_bytes(damaged)
        with pytest.raises(ValueError, match=r"policy\.npz: not a policy file, or a damaged one"):
            hs.load_policy(tmp_path)
