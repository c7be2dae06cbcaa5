"""Prioritised level replay, and training on a user's generator."""

import sys

import numpy as np
import pytest
import torch

import hideseek_env as hs
from hideseek_baselines import train
from hideseek_baselines.training.distributed import Group
from hideseek_baselines.training.level_replay import LevelReplay, map_weights
from hideseek_baselines.training.record import load_state
from hideseek_baselines.training.settings import Settings
from map_support import scatter
from train_support import TINY, learner_after

MAPS = {"rows": 8, "cols": 8, "pool_size": 4, "clock": 6}
RUN = {**TINY, "opponent": "random", "seekers": ["random"], "evaluations": 1, "device": "cpu"}


def test_weights_go_by_rank_and_staleness_and_unscored_maps_keep_their_share():
    scores, staleness = np.array([0.1, np.nan, 0.7, 0.3]), np.array([3.0, 9, 0, 1])
    assert map_weights(scores, staleness, 1, 0) == pytest.approx([6 / 11, 1, 18 / 11, 9 / 11])
    assert map_weights(scores, staleness, 0.5, 0) == pytest.approx([12 / 49, 1, 108 / 49, 27 / 49])
    assert map_weights(scores, staleness, 1, 0.5) == pytest.approx(
        [3 / 11 + 9 / 8, 1, 9 / 11, 9 / 22 + 3 / 8]
    )
    assert map_weights(scores, 0 * staleness, 1, 1).tolist() == [1, 1, 1, 1]


def replay_in_one_game(group=None):
    replay = LevelReplay(Settings(replay_temperature=0.01, replay_staleness=0), group or Group())
    env = hs.TeamEnv("rooms", "seeker", "still", 1, seekers=1, **MAPS)
    replay.play_in([env])
    return replay, env


def feed(replay, *rollout):
    maps, advantages, alive, ends = (np.array(each)[:, None] for each in rollout)
    replay.update(maps, advantages, alive, ends.astype(bool))


def test_a_score_is_the_mean_error_of_a_whole_episode_and_decides_the_draws():
    replay, env = replay_in_one_game()
    feed(replay, [2, 0, 0], [5.0, -1, 2], [1, 1, 1], [1, 0, 0])
    feed(replay, [0, 0, 3], [-6.0, 100, 9], [1, 0, 1], [0, 1, 0])  # A caught hider's steps do not count.
    assert np.array_equal(replay.scores, [3, np.nan, 5, np.nan], equal_nan=True)
    assert replay.staleness.tolist() == [0, 2, 1, 0]
    drawn = set()
    for seed in range(40):
        env.reset(seed=seed)
        drawn.add(int(env.map_indices[0]))
    assert drawn == {1, 2, 3}


def test_the_episodes_of_all_processes_count():
    class WithAnother(Group):
        def averaged(self, values):
            return (values + torch.tensor([[9, 4, 0, 0], [3, 1, 0, 0], [1, 1, 0, 0]])) / 2

    replay, _ = replay_in_one_game(WithAnother(size=2))
    feed(replay, [0], [7.0], [1], [1])
    assert replay.scores[:2].tolist() == [4, 4] and replay.staleness.tolist() == [0, 0, 1, 1]


def test_the_map_with_the_surprises_gets_the_highest_score():
    apart = hs.GameMap([[0, 1, 0]], seekers=[(0, 0)], hiders=[(0, 2)])
    joined = hs.GameMap([[0, 0, 0]], seekers=[(0, 0)], hiders=[(0, 2)])
    game = {"scenario": "level3", "map": [apart, joined, apart], "clock": 6, "tick_reward": 0}
    replay = learner_after(12, game, opponent="still", level_replay=True, env_batches=2).level_replay
    assert replay.scores.argmax() == 1


def test_a_resumed_run_has_the_scores_of_each_stage(tmp_path):
    stages = [{"until": 0.5, "generator": "maze"}]
    train("rooms", out=tmp_path, steps=1500, level_replay=True, curriculum=stages, **RUN, **MAPS)
    saved = load_state(tmp_path)[1]["seeker"]["level_replay"]
    assert len(saved) == 2 and all((table[0] > 0).all() for table in saved.values())
    train(out=tmp_path, resume=True, steps=1700)
    resumed = load_state(tmp_path)[1]["seeker"]["level_replay"]
    assert [torch.equal(saved[key], resumed[key]) for key in saved] == [True, False]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"pool_size": "endless"}, "level_replay needs a number for pool_size"),
        ({"role": "both", "self_play": "together", "opponent": None}, "level_replay needs self_play = turns"),
        ({"generator": ["maze", lambda *request: scatter(*request)]}, "cannot be found again by its name"),
    ],
)
def test_what_cannot_be_replayed_or_stored_is_refused(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        train("rooms", out=tmp_path / "run", steps=100, level_replay=True, **RUN | MAPS | settings)
    assert not (tmp_path / "run").exists()


def test_a_run_on_endless_maps_imports_its_generator_only_when_the_user_names_it(tmp_path, monkeypatch):
    rules = MAPS | {"generator": [scatter, "maze"], "pool_size": "endless"}
    train("rooms", out=tmp_path, steps=400, **RUN, **rules)
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "map_support")
        with pytest.raises(ValueError, match="generator 'map_support:scatter', which no installed package"):
            train(out=tmp_path, resume=True, steps=800)
        hs.compare("rooms", tmp_path, "still", episodes=2, progress=False, **MAPS)
        assert "map_support" not in sys.modules
    assert train(out=tmp_path, resume=True, steps=800, generator=rules["generator"])["steps"] >= 800
