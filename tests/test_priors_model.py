"""Tests the generative model: choosing places, and continuous paths past them."""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

import hideseek_env as hs
from hideseek_baselines.human import Prior, fit_prior, generate, load_prior
from hideseek_baselines.human.choice_factors import (
    DEFAULT_FACTORS,
    FACTORS,
    PAPER_FACTORS,
    ChoiceContext,
    Places,
    ranks,
)
from hideseek_baselines.human.place_choice import ChoiceHistory, place_log_probs, sample_choices
from hideseek_baselines.human.segments import KNOT_POSITIONS, Segment, fit_shapes, segments_of
from hideseek_baselines.human.trajectories import SegmentLibrary, legs_through
from hideseek_baselines.human.walking_map import as_pairs, walking_map_of
from hideseek_env import maps
from hideseek_env.replay import Run
from policy_support import drawn

MAPS = int(os.environ.get("HIDESEEK_PATH_MAPS", "100"))
LATTICE = Places(np.array([complex(x, y) for y in range(5) for x in range(5)]))
OFFICE = hs.load_scenario("objects", map="office").maps[0]
FIELD = hs.GameMap(np.zeros((21, 21), bool))


def crossings(run):
    """Counts the steps that cross a blocker or leave the map, by clipping each step to each cell."""
    blocked = run.walls | (run.game_map.yard & (run.task == "hide"))
    for top, left, bottom, right in run.game_map.boxes:
        blocked[top : bottom + 1, left : right + 1] = True
    starts, steps = run.points[:-1, None], np.diff(run.points, axis=0)[:, None]
    assert abs(steps).max(initial=0) <= 2
    corners = np.floor(starts).astype(int) + np.argwhere(np.ones((5, 5))) - 2
    solid = np.pad(blocked, 4, constant_values=True)[corners[..., 1] + 4, corners[..., 0] + 4]
    steps = np.where(steps == 0, 1e-30, steps)
    low, high = np.sort([(corners - starts) / steps, (corners + 1 - starts) / steps], axis=0)
    return (solid & (np.maximum(low.max(axis=2), 0) < np.minimum(high.min(axis=2), 1))).any(axis=1).sum()


def sampled_runs(tables, runs, choices):
    """Samples runs in the office that hold choices and no path."""
    start, rng = 13.5 + 19.5j, np.random.default_rng(0)
    history = ChoiceHistory(walking_map_of(OFFICE, False, ()).places(start), [], start)
    points = as_pairs(history.places.points)
    made = [points[sample_choices(tables, history, choices, True, rng)] for _ in range(runs)]
    times = np.arange(choices)
    return [Run("", [0], [13.5], [19.5], choices=each, choice_times=times, game_map=OFFICE) for each in made]


def bowed(chord, bow, yaw=0.0):
    points = KNOT_POSITIONS + 1j * bow * np.sin(np.pi * KNOT_POSITIONS)
    return Segment.from_arrays(chord, points, np.full(len(KNOT_POSITIONS), yaw), KNOT_POSITIONS)


def test_values_that_tie_share_the_mean_of_their_ranks():
    values = np.array([0.3, 0.1 + 0.2, 0.2, 0.7, 0.3])
    assert ranks(values, values).tolist() == [3, 3, 1, 5, 3]


def test_the_three_factors_measure_distance_turn_and_recency():
    context = ChoiceContext(LATTICE, [0, 11, 12])  # It stands in the middle, heading along x.
    assert np.exp2(context.distance())[[7, 11, 13, 17, 6, 18]] == pytest.approx([2.5] * 4 + [6.5] * 2)
    assert context.angles[[13, 17, 7]] == pytest.approx([0, 90, -90])
    assert context.turn()[[13, 17, 7, 11]] == pytest.approx([1 / 24, 0.5, 0.5, 23 / 24])
    assert np.exp2(context.recency())[[12, 11, 0]] == pytest.approx([1, 2, 3])
    assert np.isnan(context.recency()[context.unchosen]).all()


def test_probabilities_do_not_depend_on_scale_or_on_the_order_of_places():
    chosen, order = [3, 8, 7, 12, 11, 7], np.random.default_rng(0).permutation(25)
    log_probs = place_log_probs(load_prior().seek, ChoiceContext(LATTICE, chosen))
    moved = ChoiceContext(Places(LATTICE.points[order] * 37.3 + 5), np.argsort(order)[chosen])
    assert np.exp(log_probs).sum() == pytest.approx(1)
    assert place_log_probs(load_prior().seek, moved) == pytest.approx(log_probs[order])


def test_a_wall_makes_a_place_farther():
    places = walking_map_of(drawn("oX.o .X.. ...."), False, ()).places(2.5 + 0.5j)
    assert places.distances(2.5 + 0.5j) == pytest.approx([6, 1])


def test_l1_is_uniform_with_replacement_to_seek_and_without_to_hide():
    rng, history = np.random.default_rng(0), ChoiceHistory(LATTICE, [], 0j)
    assert chisquare(np.bincount(sample_choices({}, history, 500, True, rng), minlength=25)).pvalue > 0.01
    assert len(set(sample_choices({}, history, 25, True, rng))) < 25
    for tables in ({}, load_prior().seek):
        assert sorted(sample_choices(tables, history, 25, False, rng)) == list(range(25))


def test_fitting_recovers_a_known_prior_from_its_samples():
    slopes = {"distance_share": -1.0, "turn": -2.0, "recency": 0.4}
    known = {name: slope * np.array(FACTORS[name].knots) for name, slope in slopes.items()}
    known["recency"] -= 2
    known["turn"] -= known["turn"].mean()
    fitted = fit_prior(sampled_runs(known, 100, 40), paper=True).prior.seek
    assert set(fitted) == set(PAPER_FACTORS)
    # The place where it stands is also the nearest, so the first knot is not told apart from distance's.
    assert fitted["recency"][1:] == pytest.approx(known["recency"][1:], abs=0.3)
    for name, met in (("distance_share", np.s_[5:]), ("turn", np.s_[:])):  # Those two lack a fixed zero.
        errors = (fitted[name] - known[name])[met]
        assert abs(errors - errors.mean()).max() < 0.25


def test_a_full_fit_moves_from_the_shipped_prior_to_the_one_that_made_the_samples():
    known = Prior(seek={"outlying": [0, 1.5, 2.4, 3], "slope": [2, 1.5, 1, 0.5, 0]})
    fitted = fit_prior(sampled_runs(known.seek, 50, 30)).prior.seek
    context = ChoiceContext(walking_map_of(OFFICE, False, ()).places(13.5 + 19.5j), [60, 31, 5, 44])
    true = place_log_probs(known.seek, context)
    near, far = (
        np.exp(true) @ (true - place_log_probs(each, context)) for each in (fitted, load_prior().seek)
    )
    assert set(fitted) == set(DEFAULT_FACTORS)
    assert near < 0.1 < 1 < far


def test_no_path_crosses_a_wall_on_generated_maps():
    for seed in range(MAPS):
        kind, task = maps.GENERATORS[seed % 5], ("seek", "hide")[seed // 5 % 2]
        game_map = maps.generate(kind, 16 + seed % 11, 16 + seed % 17, seed, seed % 3, 6 * (seed % 4))
        for agent in (("a1", "a4"), ("a2", "a3"))[seed // 10 % 2]:
            run = generate(
                game_map, task, 3 if task == "hide" else 6, agent=agent, seed=seed, reach=seed % 7 / 2
            )
            assert crossings(run) == 0, (seed, agent)
            assert (run.points[0] == run.points[-1]).all()


def test_the_count_of_crossings_sees_a_clipped_corner():
    game_map = drawn(".X ..")
    through, beside = (Run("", [0, 1], [x, 1.5], [0.5, 1.4], game_map=game_map) for x in (0.6, 0.3))
    assert (crossings(through), crossings(replace(beside, y=[0.9, 1.4]))) == (1, 0)


@pytest.mark.parametrize("agent", ["a1", "a2", "a3", "a4"])
def test_a_path_leaves_the_start_comes_within_reach_of_each_choice_and_returns(agent):
    run = generate(OFFICE, choices=20, agent=agent, seed=3)
    stands = run.points[np.searchsorted(run.time, run.choice_times)]
    distances = np.hypot(*(stands - run.choices).T)
    assert run.points[[0, -1]].tolist() == [[13.5, 19.5]] * 2
    assert distances.max() <= 4 < 2 * distances.mean()
    assert np.diff(run.choice_times).min() >= 1 - 1e-9
    assert np.hypot(*np.diff(run.points, axis=0).T).max() < 0.6
    assert {tuple(choice) for choice in run.choices} <= {tuple(place) for place in run.places}
    assert (generate(OFFICE, choices=20, agent=agent, seed=3).points == run.points).all()


def test_m1_bends_smoothly_through_its_stops_and_faces_the_way_it_goes():
    terrain, stops = walking_map_of(FIELD, False, ()), [2.5 + 2.5j, 12.5 + 4.5j, 12.5 + 14.5j]
    first, second = legs_through(terrain, stops, 0, None, np.random.default_rng(0))
    points, yaws = np.append(first.points, second.points[1:]), np.append(first.yaw, second.yaw[1:])
    assert [first.points[0], first.points[-1], second.points[-1]] == stops
    assert abs(np.diff(yaws)).max() < 0.1
    assert np.angle(np.diff(points)) == pytest.approx(yaws[1:], abs=0.05)


def deviations(segments, game_map, yaw=0.0):
    """Returns the set of southward deviations at the midpoints of many legs from west to east."""
    terrain = walking_map_of(game_map, False, ())
    library, rng = SegmentLibrary(segments), np.random.default_rng(0)
    legs = [legs_through(terrain, [5.5 + 10.5j, 15.5 + 10.5j], yaw, library, rng)[0] for _ in range(120)]
    return {round(leg.points[len(leg.points) // 2].imag - 10.5, 1) for leg in legs}


def test_m2_takes_any_of_the_ten_that_stretch_and_turn_least():
    best = [bowed(chord, bow / 100) for bow, chord in enumerate([5, 20, 10, 9, 11] * 2)]
    worse = [bowed(4, 0.3), bowed(25, 0.4), bowed(10, 0.5, yaw=2)]
    assert deviations(worse + best, FIELD) == {bow / 10 for bow in range(10)}
    assert 5 in deviations(worse + best, FIELD, yaw=2)


def test_m2_drops_segments_that_collide_and_falls_back_on_m1():
    walls = np.zeros((21, 21), bool)
    walls[9:, 10] = True
    assert deviations([bowed(10, 0), bowed(10, 0.3), bowed(40, -0.6)], hs.GameMap(walls)) == {-6}
    (bow,) = deviations([bowed(10, 0), bowed(10, 0.3)], hs.GameMap(walls))
    assert -3 < bow < -1.5


def test_segments_run_between_choices_and_keep_their_shape_yaw_and_pace():
    arc = 4 * np.exp(1j * np.linspace(np.pi / 2, -np.pi / 2, 41))  # Half a circle, from (0, 4) to (0, -4).
    points = np.concatenate([[4j], arc, [-4j], 30 + arc.real])  # A wait at each end, and then a leap.
    times = np.arange(len(points), dtype=float)
    chosen = {"choices": [[0, 4], [0, -4]], "choice_times": [0, 42]}
    (segment,) = segments_of(Run("", times, points.real, points.imag, np.zeros(len(times)), **chosen))
    assert segment.chord == 8
    assert np.hypot(np.subtract(segment.x, 0.5), segment.y) == pytest.approx(0.5, abs=0.01)
    assert min(segment.y) == 0
    assert segment.yaw == pytest.approx([np.pi / 2] * 12, abs=0.001)
    assert segment.time[-1] == pytest.approx(np.pi / 2, abs=0.4)


def test_the_model_of_shapes_is_recovered_from_its_samples():
    known = load_prior().shapes[1]
    (fitted,) = fit_shapes(known.sample(np.random.default_rng(0), 1500), kinds=1)
    assert fitted.mean == pytest.approx(known.mean, abs=0.06)
    assert np.diag(fitted.spread) == pytest.approx(np.diag(known.spread), rel=0.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "a5"}, "unknown agent"),
        ({"task": "hid"}, "did you mean 'hide'"),
        ({"task": "hide", "choices": 74}, "from 0 to 73"),
        ({"speed": 0}, "speed"),
        ({"prior": "walkin"}, "did you mean 'walking'"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        generate(OFFICE, **arguments)
