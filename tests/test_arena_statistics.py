"""Intervals and ratings, against published values, SciPy and closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

from hideseek_env.arena.intervals import difference, estimate, mean_of_means
from hideseek_env.arena.ratings import ratings


def flags(true, total):
    return np.arange(total) < true


@pytest.mark.parametrize(("wins", "trials"), [(0, 1), (1, 1), (0, 20), (1, 29), (81, 263), (1000, 1000)])
def test_a_rate_has_wilsons_interval(wins, trials):
    value, interval = estimate(flags(wins, trials))
    assert value == wins / trials
    assert interval == pytest.approx(stats.binomtest(wins, trials).proportion_ci(method="wilson"))
    assert 0 <= interval[0] <= value <= interval[1] <= 1


def test_a_mean_has_students_interval():
    half = 2.776445 * math.sqrt(2.5 / 5)  # From a table of t, at 4 degrees of freedom.
    assert estimate(np.arange(1, 6)) == (3, pytest.approx([3 - half, 3 + half]))
    assert estimate(np.array([7.0])) == (7, None)
    assert estimate(np.array([7.0, 7.0])) == (7, [7, 7])


def test_a_difference_is_paired():
    """Student's data on sleep: unpaired, the interval would hold 0."""
    first = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    second = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
    value, interval = difference(first, second)
    assert value == pytest.approx(1.58)
    assert interval == pytest.approx([0.7001142, 2.4598858])


def test_a_difference_of_rates_counts_only_the_episodes_that_differ():
    first = np.repeat([True, True, False, False], [53, 16, 8, 9])
    second = np.repeat([True, False, True, False], [53, 16, 8, 9])
    half = 1.959964 * math.sqrt(25 - 64 / 88) / 88
    assert difference(first, second) == (8 / 86, pytest.approx([8 / 88 - half, 8 / 88 + half]))
    low, high = difference(first, first).interval
    assert low == -high < 0
    assert difference(flags(5, 5), flags(0, 5)).interval[1] == 1


def test_samples_weigh_alike_with_welchs_interval():
    rng = np.random.default_rng(0)
    few, many = rng.normal(10, 5, 6), rng.normal(0, 1, 200)
    welch = stats.ttest_ind(few, -many, equal_var=False).confidence_interval()
    value, interval = mean_of_means([few, many])
    assert value == pytest.approx((few.mean() + many.mean()) / 2)
    assert interval == pytest.approx([welch.low / 2, welch.high / 2])


@pytest.mark.parametrize(("wins", "episodes"), [(5, 10), (75, 100), (1, 1), (0, 1000), (10**7, 10**7)])
def test_two_ratings_are_half_the_log_odds_each(wins, episodes):
    won, lost = wins + 0.5, episodes - wins + 0.5
    lead, half = 400 * math.log10(won / lost), 1.959964 * 400 / math.log(10) * math.sqrt(1 / won + 1 / lost)
    seeker, hider = ratings(np.array([[wins]]), episodes)
    assert [seeker.value, hider.value] == pytest.approx([lead / 2, -lead / 2], abs=0.01)
    assert seeker.interval == pytest.approx([(lead - half) / 2, (lead + half) / 2], rel=1e-4)


def test_rating_intervals_hold_the_true_strengths_95_times_in_100():
    seekers, hiders = np.array([200, 0, -50]), np.array([100, -250])
    chances = 1 / (1 + 10 ** ((hiders - seekers[:, None]) / 400))
    rng, true = np.random.default_rng(1), np.concatenate([seekers, hiders])
    found = np.array(
        [[each.interval for each in ratings(rng.binomial(200, chances), 200)] for _ in range(300)]
    )
    assert ((found[..., 0] < true) & (true < found[..., 1])).mean() == pytest.approx(0.95, abs=0.02)


def test_ratings_are_finite_and_ordered_when_one_always_wins_and_one_never():
    rated = ratings(np.array([[1000, 1000], [700, 300], [0, 0]]), 1000)
    assert np.isfinite([each.interval for each in rated]).all()
    assert rated[0].value > rated[1].value > rated[2].value
    assert rated[3].value < rated[4].value
    assert sum(each.value for each in rated) == pytest.approx(0, abs=1e-3)
