"""What the slow rules cannot tell: the distributions of labels, returns and placement."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import hideseek_env as hs
from hideseek_env.maps import format_map, parse_map
from hideseek_env.replay import Recording, record
from hideseek_env.world.global_state import Scene

YARD = hs.GameMap(np.zeros((3, 4)), seekers=[(0, 0)], hiders=[(2, 0)], spots=[(1, 1), (1, 2), (1, 3)])
WEIGHTS = np.array([[5, 0, 0, 1], [0, 2, 6, 0], [0, 0, 0, 3]])


def eastward(game_map):
    return np.indices(game_map.shape)[1] >= game_map.shape[1] - 2


class Eastward:
    placement = staticmethod(eastward)


def test_every_agent_gets_every_label_as_often():
    batch = hs.BatchEnv("crowd", 3000)
    batch.reset(0)
    labels = np.hstack([batch.view(role).labels for role in ("seeker", "hider")])
    assert min(chisquare(np.bincount(each, minlength=6)).pvalue for each in labels.T) > 0.001


def test_crowd_lasts_its_clock_and_nobody_leaves():
    env = hs.parallel_env("crowd", clock=200, capture="sight")
    env.reset(seed=0)
    for seed, agent in enumerate(env.agents):
        env.action_space(agent).seed(seed)
    for _ in range(200):
        assert len(env.agents) == 6
        *_, infos = env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    assert not env.agents and infos["seeker_0"]["caught"] == infos["seeker_0"]["score"] > 4
    assert not infos["seeker_0"]["seekers_won"]


def test_as_many_catches_as_hiders_are_no_win_where_they_come_back():
    corridor = hs.GameMap(np.zeros((1, 9)), seekers=[(0, 0)], hiders=[(0, 1)])
    rules = {"respawn": True, "clock": 1, "turns": "simultaneous"}
    outcome = Recording.from_actions(corridor, [[3, 0]], seed=0, **rules).outcome
    assert (outcome.caught, outcome.won, outcome.terminated) == (1, False, True)


def test_a_hider_with_nowhere_to_go_stays():
    cell = hs.GameMap([[0]], seekers=[(0, 0)], hiders=[(0, 0)])
    batch = hs.BatchEnv(cell, 1, respawn=True)
    batch.reset(0)
    assert batch.step([[0, 0]])[1].tolist() == [[20, -20]] and batch.alive.all()


def test_hiders_start_by_the_weights_but_never_on_a_seeker():
    batch = hs.BatchEnv(replace(YARD, odds=WEIGHTS), 6000)
    batch.reset(0)
    counts = np.zeros((3, 4))
    np.add.at(counts, tuple(batch.view("hider").places[:, 0].T), 1)
    possible = (WEIGHTS > 0) & (WEIGHTS != 5)
    assert not counts[~possible].any()
    assert chisquare(counts[possible], 6000 * WEIGHTS[possible] / 12).pvalue > 0.001


def test_objects_are_placed_by_the_weights_and_the_hider_keeps_its_start():
    batch = hs.BatchEnv(replace(YARD, odds=WEIGHTS), 2000, objects=1)
    batch.reset(0)
    cells = [next(iter(Scene(batch._world, env).objects())) for env in range(2000)]
    assert chisquare([cells.count((1, 1)), cells.count((1, 2))], [500, 1500]).pvalue > 0.001
    assert (batch.view("hider").places == (2, 0)).all()


def test_any_cell_will_do_once_no_weighted_cell_is_left():
    batch = hs.BatchEnv(replace(YARD, odds=WEIGHTS), 1, objects=3)
    batch.reset(0)
    assert sorted(Scene(batch._world, 0).objects()) == YARD.spots
    batch = hs.BatchEnv(replace(YARD, odds=(WEIGHTS == 5).astype(int)), 1)
    batch.reset(0)
    assert batch.view("hider").places.tolist() != [[[0, 0]]]


@pytest.mark.parametrize("placement", [eastward, Eastward(), f"{__name__}:Eastward"])
def test_placement_covers_a_pool_and_survives_a_pickle(placement):
    batch = pickle.loads(pickle.dumps(hs.BatchEnv("rooms", 64, placement=placement, pool_size=4)))
    batch.reset(0)
    assert batch.view("hider").places[..., 1].min() == 30 > batch.view("seeker").places[..., 1].min()


def test_a_recording_needs_no_prior_to_replay(tmp_path):
    played = record("level3", seed=3, placement=eastward)
    played.save(tmp_path / "game.json")
    loaded = Recording.load(tmp_path / "game.json")
    assert loaded.checksum == played.checksum and next(loaded.scenes()).places()[1][1] >= 23


def test_a_stored_map_with_odds_opens_whole():
    stored = hs.load_map(Path(__file__).parent / "data" / "map-v2.toml")
    assert stored == replace(YARD, odds=WEIGHTS) != YARD
    assert parse_map(format_map(stored), "again") == stored
    assert "version = 1" in format_map(YARD)


@pytest.mark.parametrize(
    "odds", ["[[1, 2]]", "[[1], [2, 3]]", "[[-1], [1]]", "[[70000], [1]]", "[[0.5], [1]]"]
)
def test_wrong_odds_are_refused_by_line(odds):
    with pytest.raises(ValueError, match=r"line 7: .*odds"):
        parse_map(f'format = "hideseek-map"\nversion = 2\ngrid = """\n.\n.\n"""\nodds = {odds}\n', "mine")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"placement": "heatmap"}, "placement should be a prior"),
        ({"placement": lambda _: np.ones(3)}, "weights of shape"),
        ({"placement": lambda each: np.full(each.shape, np.nan)}, "finite"),
        ({"placement": lambda each: each.walls}, "0 on every cell"),
        ({"votes": True, "hiders": 26}, "at most 26"),
        ({"respawn": True, "objects": 1}, "respawn has no meaning"),
    ],
)
def test_what_cannot_be_played_is_refused(rules, cause):
    with pytest.raises(ValueError, match=cause):
        hs.BatchEnv("level3", 1, **rules)
