"""Statistical tests of judges' scores. One judge's votes are correlated, so the judge is the unit."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import stats

LEVEL, POWER = 0.05, 0.8
JUDGES_SPREAD = 0.1  # The standard deviation of judges' true accuracies, as assumed for the power.
_MAX_EXACT_SUMS = 100_000  # Beyond this, the chi-squared approximation is good enough.


class TTest(NamedTuple):
    t: float
    freedom: int
    p: float  # Two-sided.


def against_chance(scores: np.ndarray, votes: int) -> TTest | None:
    """Student's test that the mean score is half the votes. None unless the scores differ."""
    if len(set(scores)) < 2:
        return None
    result = stats.ttest_1samp(scores, votes / 2)
    return TTest(float(result.statistic), len(scores) - 1, float(result.pvalue))


def differs_from_chance(scores: np.ndarray, votes: int) -> bool:
    """Whether `against_chance` is significant or, if all scores are equal, a binomial test of votes."""
    if test := against_chance(scores, votes):
        return test.p < LEVEL
    return len(scores) > 1 and stats.binomtest(int(scores.sum()), len(scores) * votes).pvalue < LEVEL


def between(first: np.ndarray, second: np.ndarray) -> TTest | None:
    """Student's test that two groups have the same mean score. None without enough variance."""
    if min(len(first), len(second)) < 2 or not first.var() + second.var():
        return None
    summaries = [(group.mean(), group.std(ddof=1), len(group)) for group in (first, second)]
    t, p = stats.ttest_ind_from_stats(*summaries[0], *summaries[1])
    return TTest(float(t), len(first) + len(second) - 2, float(p))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values with Holm's correction for multiple tests."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def guessing(votes: int) -> np.ndarray:
    """The share of guessing judges with each score from 0 to `votes`."""
    return stats.binom.pmf(np.arange(votes + 1), votes, 0.5)


def spread_p(scores: np.ndarray, votes: int) -> float:
    """The p-value, under guessing, of the sum of squared distances of the scores from half the votes.

    Unlike the mean, it detects an agent that all judges tell from people but half of them mislabel.
    """
    observed, sums = int(((2 * scores - votes) ** 2).sum()), len(scores) * votes**2 + 1
    if sums > _MAX_EXACT_SUMS:
        return float(stats.chi2.sf(observed / votes, len(scores)))
    one_judge = np.bincount((2 * np.arange(votes + 1) - votes) ** 2, guessing(votes))
    all_judges = np.fft.irfft(np.fft.rfft(one_judge, sums) ** len(scores), sums)  # Their convolution.
    return float(all_judges[observed:].sum().clip(0, 1))


def judges_needed(accuracy: float, votes: int) -> int:
    """The fewest judges with whom `against_chance` detects a true `accuracy` with probability `POWER`."""
    deviation = math.sqrt(accuracy * (1 - accuracy) / votes + JUDGES_SPREAD**2)
    return sample_size((accuracy - 0.5) / deviation)


def sample_size(effect: float) -> int:
    """The sample size that a one-sample t-test needs, for an effect in standard deviations."""
    least = (stats.norm.isf(LEVEL / 2) + stats.norm.ppf(POWER)) ** 2 / effect**2  # That of a z-test.
    return next(
        size
        for size in count(max(int(least), 2))
        if stats.nct.sf(stats.t.isf(LEVEL / 2, size - 1), size - 1, effect * math.sqrt(size)) >= POWER
    )
