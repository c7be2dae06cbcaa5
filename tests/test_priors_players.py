"""Tests `a1` to `a4`, `cloned` and `persona` in play, and priors as a placement, a belief and an anchor."""

import copy
import pickle

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_baselines.human import Imitator, Prior, load_prior
from hideseek_baselines.human.segments import KNOT_POSITIONS, Segment
from hideseek_baselines.scripted.belief import Belief
from hideseek_env.data.run_tracing import runs_of
from hideseek_env.replay import record
from policy_support import Game, drawn
from test_policies import EVERYTHING, GAMES

PERSONA = "hideseek_baselines.human:Persona"
PAIRS = [("a4", "a1"), ("cloned", "a4"), (PERSONA, PERSONA)]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("name", sorted(GAMES.keys() - {"level1", "level2", "largest teams"} | {"crowd"}))
def test_every_choice_is_unmasked(pair, name):
    scenario, rules = GAMES.get(name, (name, {}))
    game = Game(scenario, *pair, **rules)
    for _ in range(75):
        game.step_legally()


@pytest.mark.parametrize("pair", PAIRS)
def test_an_env_plays_the_same_in_any_batch_after_any_past_and_as_a_copy(pair):
    game = Game("rooms", *pair, envs=2, seed=[6, 7], **EVERYTHING)
    together = game.run(100)
    alone = Game("rooms", *pair, seed=[7], **EVERYTHING)
    np.testing.assert_array_equal(together[:35, 1], alone.run(35)[:, 0])
    for clone in (copy.deepcopy(alone), pickle.loads(pickle.dumps(alone))):
        np.testing.assert_array_equal(together[35:, 1], clone.run(65)[:, 0])
    alone.batch.reset([7])
    np.testing.assert_array_equal(together[:50, 1], alone.run(50)[:, 0])
    assert (together[:, 0] != together[:, 1]).any()


@pytest.mark.parametrize("seeker", ["a4", "cloned", PERSONA])
def test_a_hider_out_of_sight_changes_nothing(seeker):
    games = [
        Game(drawn(f"S.......... ..X..X..... ......XXXXX ......X{nook}"), seeker, "still")
        for nook in ("H...", "...H")
    ]
    first, second = (game.run(40)[:, 0, 0] for game in games)
    np.testing.assert_array_equal(first, second)
    assert len(set(first)) > 4


@pytest.mark.parametrize("agent", ["a1", "a2", "a3", "a4"])
def test_in_objects_it_hides_three_goes_home_and_then_checks_spot_after_spot(agent):
    seeking, hiding = runs_of(record("objects", agent, agent, seed=2, clock=100))
    assert len({tuple(choice) for choice in hiding.choices}) == 3
    assert (hiding.points[0] == hiding.points[-1]).all()
    assert hiding.time[-1] < 40
    assert len(seeking.choices) >= seeking.time[-1] / 4


@pytest.mark.parametrize("seeker", ["a2", "a4", "cloned"])
def test_in_the_house_it_finds_a_hider_in_a_spot(seeker):
    seeking, hiding = runs_of(record("house", seeker, "still", seed=1, placement="a1"))
    assert seeking.success == 1
    assert (seeking.choices[-1] == hiding.points[-1]).all()


@pytest.mark.parametrize("seeker", ["a1", "a4", "cloned"])
def test_without_spots_it_still_finds_hiders_that_stay_put(seeker):
    assert Game("level2", seeker, "still", envs=3, clock=1000).outcomes()["won"].all()


def test_an_agent_walks_the_shape_and_the_pauses_of_its_segments():
    points = KNOT_POSITIONS + 0.3j * np.sin(np.pi * KNOT_POSITIONS)
    time = KNOT_POSITIONS + (KNOT_POSITIONS > 0.5)
    hider = Imitator(Prior(segments=[Segment.from_arrays(10, points, 0 * KNOT_POSITIONS, time)]))
    lawn = drawn("H.........o ........... ........... ........... XXXXXXXXXXX S..........")
    _, run = runs_of(record(lawn, "still", hider, clock=30))
    arrival = np.argmax(run.x == 10.5)
    assert run.y.max() == 3.5
    assert run.points[-1].tolist() == [10.5, 0.5]
    assert 5 < (np.diff(run.points[:arrival], axis=0) == 0).all(axis=1).sum() < 12


def move_probs_after(policy, picture, moves, **rules):
    batch = hs.BatchEnv(drawn(picture), 1, turns="simultaneous", **rules)
    batch.reset(0)
    anchor, view = hs.load_policy(policy), batch.view("seeker")
    anchor.start(view, 0)
    for move in moves:
        anchor.move_odds(view)
        batch.step([[move, 0]])
    return anchor.move_odds(view)[0, 0]


@pytest.mark.parametrize("policy", ["a4", "cloned"])
def test_move_odds_take_account_of_the_moves_of_another_policy(policy):
    corridor = "..............S.............. XXXXXXXXXXXXXXXXXXXXXXXXXXXXX H............................"
    assert move_probs_after(policy, corridor, [3] * 13 + [3, 7, 7])[7] > 0.7
    assert move_probs_after(policy, corridor, [7] * 13 + [7, 3, 3])[3] > 0.7
    probs = move_probs_after(policy, "...S.. ..XXX. .....H", [], seeker_vision=5, capture="none")
    assert probs[[1, 2, 5, 8]].sum() == 0
    assert move_probs_after(policy, "........S..H", [])[3] > 0.9


@pytest.mark.parametrize(
    ("policy", "team"), [("a4", 0), ("a4", 1), ("cloned", 0), (PERSONA, 0), (PERSONA, 1)]
)
def test_move_odds_are_a_distribution_over_the_legal_moves(policy, team):
    game, anchor = Game("rooms", "random", "random", envs=2, **EVERYTHING), hs.load_policy(policy)
    anchor.start(view := game.views[team], 0)
    for _ in range(80):
        probs = anchor.move_odds(view)
        assert probs.sum(axis=2) == pytest.approx(1, abs=1e-5)
        assert not probs[view.masks[..., :25] == 0].any()
        game.step()


def test_cloned_draws_its_moves_by_its_move_odds():
    game = Game(drawn("..X...... ..S...... ..X...... XXXXXXXXX H........"), "cloned", "still", envs=2000)
    clone = copy.deepcopy(game)
    probs = clone.policies[0].move_odds(clone.views[0])[0, 0]
    assert np.bincount(game.choose()[:, 0], minlength=9) / 2000 == pytest.approx(probs, abs=0.03)
    assert probs[[2, 3, 4]].sum() > 0.9 > probs.max()


def test_placement_weighs_the_spots_as_the_hider_picks_them():
    game = Game("house", "still", "a2", envs=150, clock=100, capture="none")
    game.run(70)
    house = game.views[1].maps[0]
    weights, picked = load_prior().placement(house), np.zeros(house.shape)
    np.add.at(picked, tuple(game.views[1].places[:, 0].T), 1 / 150)
    assert set(map(tuple, np.argwhere(weights).tolist())) == set(house.spots)
    assert abs(weights - picked).sum() / 2 < 0.2 < abs(weights - (weights > 0) / 14).sum() / 2


def test_without_spots_a_prior_places_hiders_on_any_free_cell_and_belief_knows_it():
    corridor = drawn("S" + "." * 38 + "H")
    placed = Game(corridor, "belief", "still", envs=200, placement="a4", flares=False)
    weights = load_prior().placement(corridor)
    assert weights.min() > 0
    assert placed.views[1].places[:, 0, 1].mean() == pytest.approx(weights[0] @ np.arange(40), abs=2)
    assert weights[0, 28:].sum() > 0.7
    placed.choose()
    probs = np.median(placed.policies[0].probabilities[:, 0, 0, 0], axis=0)
    assert probs[4:] == pytest.approx(weights[0, 4:] / weights[0, 4:].sum(), rel=0.02)


@pytest.mark.parametrize("prior", ["a4", load_prior()], ids=["by name", "as an object"])
def test_belief_starts_from_a_prior(prior):
    game = Game("objects", Belief(prior), "still", map="office", preparation=0)
    game.choose()
    weights = load_prior().placement(hs.load_scenario("objects", map="office").maps[0])
    assert game.policies[0].probabilities[0, 0, 0] == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("name", ["a4", "cloned", PERSONA])
def test_acting_before_starting_is_refused(name):
    with pytest.raises(ValueError, match="start"):
        hs.load_policy(name).act(hs.BatchEnv("level3", 1).view("seeker"))
