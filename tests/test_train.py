"""How a team learns: the algorithms, the teacher, the anchor and the league."""

# ruff: noqa: F811

import json

import numpy as np
import pytest
import torch

import hideseek_baselines
import hideseek_env as hs
from api_support import GAMES, assert_same, corridor
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.learned.network import Network
from hideseek_baselines.training.devices import move_networks, torch_backend
from hideseek_baselines.training.model import Inputs
from hideseek_baselines.training.self_play import hardness
from hideseek_baselines.training.settings import Settings
from hideseek_env.policy_mix import PolicyMix
from train_support import (  # noqa: F401
    command,
    learner_after,
    mean_score,
    one_torch_thread,
    trained,
    worker_after,
)

ALGORITHMS = ["ippo", "mappo", "ppo", "maskable", "recurrent"]
CHASE = {"scenario": corridor(3, length=15), "clock": 10, "seeker_vision": 15, "window": 3, "spawn": "map"}


class Eastward:
    """A teacher, and an anchor, that would sooner go east."""

    def start(self, view, seed):
        self.calls = 0

    def act(self, view):
        return np.full(view.action_shape, 3)

    def overrule(self, view, actions):
        self.taken = actions.copy()

    def move_odds(self, view):
        self.calls += 1
        return np.broadcast_to(np.array([1, 1, 1, 12, 1, 1, 1, 1, 1]) / 20, (view.num_envs, view.size, 9))


def probs_at_the_start(checkpoint, game):
    batch, network = hs.BatchEnv(num_envs=200, **game), Network(checkpoint)
    batch.reset(seed=0)
    network.start(view := batch.view("seeker"), 0)
    return network.move_odds(view)[view.masks.all(axis=-1)].mean(axis=0)


def test_a_seeker_learns(command, tmp_path):
    out = tmp_path / "runs" / "[red]one"
    game = "level3", "--opponent", "random", "--set", "spawn=random"
    status, printed, log = command(*game, "--steps", 200_000, "--json", "--out", out)
    result, metadata = json.loads(printed), load_checkpoint(out).metadata
    assert status == 0 and (result["policy"], result["interrupted"]) == (str(out), False)
    assert result["steps"] == metadata.steps == 25 * 8192
    assert (metadata.scenario, metadata.role, metadata.rules["spawn"]) == ("level3", "seeker", "random")
    assert log.splitlines()[-1] == f"100%  204,800 steps, score {result['return']:.1f}"
    assert mean_score(str(out)) > 10 > -25 > mean_score("random")
    curve, lines = result["curve"], result["lines"]["seeker"]
    assert len(curve) == 20 and curve[0]["score"] < 0 < 10 < curve[-1]["score"]
    assert lines["random"] < -25 < 10 < lines["heatmap"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_hider_learns_to_run(algorithm):
    """In a corridor, from a seeker that sees it all."""
    settings = {"algorithm": algorithm, "slots": 64, "minibatch": 256, "learning_rate": 0.02}
    hider = Network(trained(CHASE, "hider", "heatmap", 20, **settings))
    assert mean_score("heatmap", hider, **CHASE) < -5 < 5 < mean_score("heatmap", "random", **CHASE)


def test_a_seed_fixes_the_weights():
    first, again, other = (trained(GAMES["alternating"], seed=seed).layers for seed in (1, 1, 2))
    assert_same(first, again)
    assert (first[0][0] != other[0][0]).any()


def test_the_first_budget_to_be_spent_ends_the_run():
    settings = Settings(minutes=2, steps=1000)
    assert [settings.spent(*used) for used in ((500, 30), (100, 90), (2000, 0))] == [0.5, 0.75, 1]
    assert (Settings().spent(10**9, 60), Settings(steps=10).spent(1, 10**9)) == (0.5, 0.1)


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ("flat", {"algorithm": "ppo"}),
        ("map", {"algorithm": "maskable", "channels": 3}),
        ("planes", {"algorithm": "recurrent"}),
        ("flat", {"algorithm": "recurrent", "channels": 2}),
        ("planes", {"algorithm": "ippo", "core": "gru", "symmetry": True, "memory": 8}),
        ("flat", {"algorithm": "mappo", "core": "lstm"}),
        ("map", {"algorithm": "mappo", "core": "gru", "channels": 2}),
    ],
)
def test_the_file_holds_the_network_that_was_trained(shape, settings, tmp_path):
    """It plays the same in NumPy, and in torch as it does on a device."""
    game = GAMES["alternating-parts"] | {"observation": shape}
    learner = learner_after(3, game, hidden=[8, 9], learning_rate=0.03, **settings)
    learner.checkpoint("").save(tmp_path / "p.npz")
    network, model, (rollout,) = hs.load_policy(tmp_path / "p.npz"), learner.model, learner.collectors
    network.start(rollout.team.view, 0)
    backend = torch_backend(network.checkpoint, rollout.team.layout, torch.device("cpu"))
    memory, memories = np.zeros((2, rollout.slots, network.memory_size), np.float32), model.new_memories(12)
    for seen, states in zip(rollout.observations.tensor[:6], rollout.states.tensor, strict=False):
        unmasked = torch.ones_like(rollout.masks.tensor[0])
        with torch.no_grad():
            parts, _, memories = model(Inputs(seen, unmasked, states, torch.ones(1, 12, 1)), memories)
        for logits in (network.logits(seen.numpy(), memory[0]), backend(seen.numpy(), memory[1])):
            for part, played in zip(parts, torch.tensor(logits).split(model.part_sizes, 1), strict=True):
                np.testing.assert_allclose(played.softmax(1), part.exp().T, atol=1e-5)
    assert parts[0].std() > 0.01


def test_frozen_networks_are_moved_to_the_device_and_play_the_same():
    def play(moved):
        mix = PolicyMix([hs.load_policy("ppo-hider"), hs.load_policy("random")])
        env = hs.TeamEnv("level3", opponent=mix, num_envs=8)
        env.reset(seed=0)
        if moved:
            move_networks(mix, torch.device("cpu"))
        states = [(env.step(np.zeros((8, 1), int)), env.state()) for _ in range(10)]
        return states, mix.policies[0].network.backend

    (plain, none), (moved, backend) = play(False), play(True)
    assert_same(moved, plain)
    assert none is None and backend is not None


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_hider_that_never_gets_a_turn_learns_nothing(algorithm):
    settings = {"algorithm": algorithm, "teacher": "coldest"}
    short, long = (trained({"scenario": corridor(1)}, "hider", "heatmap", n, **settings) for n in (0, 2))
    assert_same(short.layers, long.layers)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_imitation_learns_the_teachers_choice_and_then_ends(algorithm):
    game = {"scenario": "level3", "spawn": "random", "max_steps": 20}
    settings = {"algorithm": algorithm, "teacher": "test_train:Eastward", "learning_rate": 0.05}
    worker = worker_after(16, game, imitation=0.95, **settings)
    learner = worker.learners["seeker"]
    assert probs_at_the_start(learner.checkpoint(""), game)[3] > 0.9
    assert learner.imitating and not learner.collectors[0].teacher_share
    worker.update(0.96), worker.update(0.5)
    assert not learner.imitating


def test_the_teacher_is_told_what_was_played():
    (collector,) = learner_after(0, {"scenario": "level3"}, teacher="test_train:Eastward").collectors
    played = collector.actions()
    assert (played != 3).any() and collector.guidance.teacher.taken.tolist() == played.tolist()


def test_the_teacher_plays_first():
    """The learner's own choices would leave it near the start."""
    game = {"scenario": corridor(25, length=30), "spawn": "map", "hider_speed": 0}
    env = learner_after(1, game, teacher="test_train:Eastward").collectors[0].team
    assert (env.view.places[..., 1] == 16).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_anchor_pulls_the_moves_toward_its_probabilities(algorithm):
    game = {"scenario": "level3", "spawn": "random"}
    settings = {"algorithm": algorithm, "anchor": "test_train:Eastward", "learning_rate": 0.02}
    free, pulled = (learner_after(12, game, anchor_weight=weight, **settings) for weight in (0.0, 30.0))
    assert probs_at_the_start(free.checkpoint(""), game)[3] < 0.35
    assert probs_at_the_start(pulled.checkpoint(""), game)[3] == pytest.approx(0.6, abs=0.12)
    assert pulled.collectors[0].guidance.anchor.calls == 1 + 12 * 16  # Once a tick.


def test_training_beyond_the_machines_memory_is_refused(tmp_path):
    for settings in ({"rollout": 10**12}, {"processes": 1024, "rollout": 10**3}):
        with pytest.raises(ValueError, match="GiB: lower slots, rollout or processes"):
            hideseek_baselines.train("level3", out=tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


def test_harder_opponents_are_drawn_more_often():
    np.testing.assert_allclose(hardness([30, -10, 10]), np.array([0.1, 1, 0.55]) / 1.65)
    assert hardness([5, 5]).tolist() == [0.5, 0.5]


def test_each_episode_of_a_league_is_one_members():
    names = ["heatmap", "still", "random"]
    league = PolicyMix([hs.load_policy(name) for name in names], [0.7, 0.3, 0])
    played = hs.compare("level3", {"league": league, **{name: name for name in names}}, "random", 600).played
    mixed, heatmap, still = (played[name, "random"].outcomes for name in ("league", "heatmap", "still"))
    assert ((mixed == heatmap) | (mixed == still)).all()
    assert (mixed == heatmap)[heatmap != still].mean() == pytest.approx(0.7, abs=0.06)
