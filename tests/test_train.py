"""How a team learns: the three algorithms, blank steps, the teacher, the anchor and the league."""

# ruff: noqa: F811

import json

import numpy as np
import pytest
import torch

import hideseek_env as hs
from api_support import GAMES, assert_same, corridor
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.learned.league import League, hardness
from hideseek_baselines.learned.network import Network
from hideseek_baselines.learned.sb3_model import parts_of
from hideseek_baselines.learned.settings import Settings
from train_support import command, learner_after, mean_score, one_torch_thread, trained  # noqa: F401

ALGORITHMS = ["ppo", "maskable", "recurrent"]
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


def odds_at_the_start(checkpoint, game):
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
    ("algorithm", "shape", "channels"),
    [("ppo", "flat", 0), ("maskable", "map", 3), ("recurrent", "planes", 0), ("recurrent", "flat", 2)],
)
def test_the_file_holds_the_network_that_was_trained(algorithm, shape, channels, tmp_path):
    game = GAMES["alternating-parts"] | {"observation": shape}
    learner = learner_after(
        3, game, algorithm=algorithm, channels=channels, hidden=[8, 6], learning_rate=0.03
    )
    learner.checkpoint("").save(tmp_path / "p.npz")
    network, env, policy = hs.load_policy(tmp_path / "p.npz"), learner.env, learner.model.policy
    network.start(env.venv.view, 0)
    memory, state = (
        np.zeros((env.num_envs, network.memory_size), np.float32),
        tuple(torch.zeros(2, 1, env.num_envs, 4)),
    )
    for _ in range(4):
        seen = env.step(np.ones((env.num_envs, len(env.action_space.nvec)), int))[0]
        with torch.no_grad():
            if algorithm == "recurrent":
                choices, state = policy.get_distribution(torch.tensor(seen), state, torch.zeros(len(seen)))
            else:
                choices = policy.get_distribution(torch.tensor(seen))
        logits = torch.tensor(network.logits(seen, memory)).split(env.action_space.nvec.tolist(), 1)
        for part, ours in zip(parts_of(choices), logits, strict=True):
            np.testing.assert_allclose(ours.softmax(1), part.probs, atol=1e-5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_blank_steps_teach_nothing(algorithm):
    settings = {"algorithm": algorithm, "teacher": "coldest"}
    buffer = learner_after(
        2, GAMES["simultaneous"], "hider", "heatmap", imitation=1, **settings
    ).model.rollout_buffer
    real, taught = buffer.observations[:, :-1].any(axis=1), []
    for samples in buffer.get(None):
        counted = getattr(samples, "mask", torch.ones(len(samples.returns))) > 0
        taught += samples.observations[counted, :-1].any(dim=1).tolist()
    assert (~real).sum() > 10 and all(taught) and len(taught) == real.sum()

    short, long = (trained({"scenario": corridor(1)}, "hider", "heatmap", n, **settings) for n in (0, 2))
    assert_same(short.layers, long.layers)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_imitation_learns_the_teachers_choice_and_then_ends(algorithm):
    game = {"scenario": "level3", "spawn": "random", "max_steps": 20}
    settings = {"algorithm": algorithm, "teacher": "test_train:Eastward", "learning_rate": 0.05}
    learner = learner_after(8, game, imitation=0.9, **settings)
    assert odds_at_the_start(learner.checkpoint(""), game)[3] > 0.9
    assert learner.env.imitating and not learner.env.teacher_share
    learner.update(0.95), learner.update(0.5)
    assert not learner.env.imitating


def test_the_teacher_is_told_what_was_played():
    env = learner_after(0, {"scenario": "level3"}, teacher="test_train:Eastward").env
    env.step(np.arange(12) % 9)
    assert env._teacher.taken.tolist() == [[slot % 9] for slot in range(12)]


def test_the_teacher_plays_first():
    """The learner's own choices would leave it near the start."""
    game = {"scenario": corridor(25, length=30), "spawn": "map", "hider_speed": 0}
    env = learner_after(1, game, teacher="test_train:Eastward").env.venv
    assert (env.view.places[..., 1] == 16).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_anchor_pulls_the_moves_toward_its_odds(algorithm):
    game = {"scenario": "level3", "spawn": "random"}
    settings = {"algorithm": algorithm, "anchor": "test_train:Eastward", "learning_rate": 0.02}
    free, pulled = (learner_after(12, game, anchor_weight=weight, **settings) for weight in (0.0, 30.0))
    assert odds_at_the_start(free.checkpoint(""), game)[3] < 0.35
    assert odds_at_the_start(pulled.checkpoint(""), game)[3] == pytest.approx(0.6, abs=0.12)
    assert pulled.env._anchor.calls == 1 + 12 * 16  # Once a tick.


def test_training_beyond_the_machines_memory_is_refused():
    with pytest.raises(ValueError, match="GiB: lower slots or rollout"):
        trained({"scenario": "level3"}, rollout=10**12)


def test_harder_opponents_are_drawn_more_often():
    np.testing.assert_allclose(hardness([30, -10, 10]), np.array([0.1, 1, 0.55]) / 1.65)
    assert hardness([5, 5]).tolist() == [0.5, 0.5]


def test_each_episode_of_a_league_is_one_members():
    names = ["heatmap", "still", "random"]
    league = League([hs.load_policy(name) for name in names], np.array([0.7, 0.3, 0]))
    played = hs.compare("level3", {"league": league, **{name: name for name in names}}, "random", 600).played
    mixed, heatmap, still = (played[name, "random"].outcomes for name in ("league", "heatmap", "still"))
    assert ((mixed == heatmap) | (mixed == still)).all()
    assert (mixed == heatmap)[heatmap != still].mean() == pytest.approx(0.7, abs=0.06)
