"""Tests the study's randomisation and statistics against known values."""

from collections import Counter
from itertools import groupby
from random import Random

import numpy as np
import pytest

from hideseek_env.study import design, statistics
from hideseek_env.study.analysis import AgentResult, contrasts_of
from hideseek_env.study.definition import Definition

GAMES = {trial: [f"{trial}-{game}" for game in range(15)] for trial in range(4)}


def agent_result(scores, agent="a", votes=20, needed=20):
    human = np.tile(np.arange(votes) % 2 == 0, (len(scores), 1))
    return AgentResult(agent, "hide", human, human == (np.arange(votes) < np.array(scores)[:, None]), needed)


def test_the_t_tests_are_students():
    """With two degrees of freedom, p is 1 - |t| / sqrt(t^2 + 2)."""
    assert statistics.between(np.array([8, 10]), np.array([10, 16])) == pytest.approx(
        (-4 / 10**0.5, 2, 1 / 3)
    )
    assert statistics.against_chance(np.array([11, 12, 13]), 20) == pytest.approx(
        (12**0.5, 2, 1 - (6 / 7) ** 0.5)
    )


def test_the_papers_seek_task_gets_its_confidence():
    """24 and 22 judges, t = 2.723: 99.08%."""
    first, second = (np.resize([-1.0, 1.0], size) for size in (24, 22))
    test = statistics.between(first + 2.723 * np.sqrt(46 / 44 * (1 / 24 + 1 / 22)), second)
    assert (test.t, test.freedom, round(100 * (1 - test.p), 2)) == (pytest.approx(2.723), 44, 99.08)


@pytest.mark.parametrize("first, second", [([], [1, 2]), ([3], [1, 2]), ([3, 3], [1, 1])])
def test_no_test_is_made_without_a_spread(first, second):
    assert statistics.between(np.array(first), np.array(second)) is None
    assert statistics.against_chance(np.array(first), 4) is None


def test_accuracy_has_wilsons_interval():
    """Newcombe's example of 81 in 263."""
    value, interval = agent_result([81], votes=263).accuracy
    assert (value, *interval) == pytest.approx((81 / 263, 0.2553, 0.3662), abs=5e-5)


def test_humanness_is_the_share_of_human_votes():
    human, voted = np.array([[[1, 1, 0, 0, 0, 0]], [[1, 1, 1, 0, 0, 0]]], bool)
    shares = AgentResult("a", "hide", human, voted, 2)
    assert (shares.humanness.value, shares.peoples_humanness.value) == (0.25, 1)


def test_the_histogram_is_beside_the_binomial():
    assert np.array(agent_result([0, 2, 2, 4] * 4, votes=4).histogram) == pytest.approx(
        np.array([(4, 1), (0, 4), (8, 6), (0, 4), (4, 1)])
    )


def test_the_spread_is_exact_for_few_votes_and_chi_squared_for_many():
    exact = [statistics.spread_p(np.array(scores), 4) for scores in ([2], [3], [4], [0, 4], [1, 4])]
    assert exact == pytest.approx([1, 10 / 16, 1 / 8, 1 / 64, 1 / 64 + 2 * (1 / 8) * (1 / 2)])
    assert statistics.spread_p(np.array([220]), 400) == pytest.approx(0.0455, abs=5e-5)  # Two deviations.


def test_holms_correction():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert statistics.holm([0.6, 0.7]) == [1, 1]
    assert statistics.holm([]) == []


def test_agents_are_contrasted_pair_by_pair():
    found = contrasts_of([agent_result([18, 16], "a"), agent_result([9, 11], "b"), agent_result([5], "c")])
    ((_, first, second, difference, test, corrected),) = found
    assert (first, second, difference, test.t) == ("a", "b", 0.35, pytest.approx(7 / np.sqrt(2)))
    assert corrected == test.p


def test_sample_sizes_are_those_of_the_tables():
    assert [statistics.sample_size(effect) for effect in (0.2, 0.5, 0.8, 1.0)] == [199, 34, 15, 10]


def test_the_judges_needed_have_the_stated_power():
    rng, needed = np.random.default_rng(0), statistics.judges_needed(0.6, 20)
    scores = rng.binomial(20, rng.normal(0.6, 0.1, (400, needed)).clip(0, 1))
    assert needed == 20
    assert 0.77 < np.mean([statistics.against_chance(each, 20).p < 0.05 for each in scores]) < 0.88


@pytest.mark.parametrize(
    "scores, verdict",
    [
        ([], "too few judges"),
        ([9, 11] * 9, "too few judges"),
        ([9, 11] * 10, "not told from people"),
        ([15, 17] * 3, "told from people"),
        ([3, 5] * 3, "told from people, but mislabelled"),
        ([0, 20] * 10, "scores unlike guessing"),  # The paper's tell, which leaves the mean at chance.
        ([20] * 20, "told from people"),
        ([12] * 20, "told from people"),
        ([0] * 20, "told from people, but mislabelled"),
        ([10] * 20, "not told from people"),
        ([11, 11], "too few judges"),
    ],
)
def test_verdicts(scores, verdict):
    assert agent_result(scores).verdict == verdict


def test_agents_get_judges_evenly_and_in_no_fixed_order():
    rng, assigned = Random(0), []
    for _ in range(96):
        assigned.append(design.assign_agent("abcd", assigned, rng))
    blocks = ["".join(assigned[at : at + 4]) for at in range(0, 96, 4)]
    assert {"".join(sorted(block)) for block in blocks} == {"abcd"} and len(set(blocks)) > 10


def test_a_schedule_follows_the_papers_design():
    rng, orders, humans = Random(0), set(), Counter()
    for _ in range(300):
        schedule = design.draw_schedule(Definition(), GAMES, rng)
        trials = [list(group) for _, group in groupby(schedule, lambda clip: clip.trial)]
        assert len(trials) == 4 and len({clip.game for clip in schedule}) == 60
        orders.add(tuple(trial[0].trial for trial in trials))
        for trial in trials:
            assert [clip.known for clip in trial] == [True] * 5 + [False] * 10
            assert all(clip.human for clip in trial[:5])
            assert {clip.game for clip in trial} == set(GAMES[trial[0].trial])
            humans[sum(clip.human for clip in trial[5:])] += 1
    assert len(orders) == 24 and sorted(humans) == [4, 5, 6]


@pytest.mark.parametrize("tests", [2, 3, 10])
def test_neither_place_nor_game_tells_a_source(tests):
    rng, definition, sources = Random(0), Definition(tests=tests), {}
    for _ in range(3000):
        for place, clip in enumerate(design.draw_schedule(definition, {0: GAMES[0]}, rng)[5:]):
            for key in (place, clip.game):
                sources.setdefault(key, []).append(clip.human)
    assert all(abs(np.mean(each) - 0.5) < 2 / np.sqrt(len(each)) for each in sources.values())
