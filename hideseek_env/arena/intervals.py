"""Estimates with 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

_UPPER_TAIL = 0.975
Z = float(ndtri(_UPPER_TAIL))


class Estimate(NamedTuple):
    value: float
    interval: list[float] | None  # None if there is only one episode, and so no estimate of the spread.


def estimate(values: np.ndarray) -> Estimate:
    """The mean: with Wilson's interval for booleans, and Student's for numbers."""
    if values.dtype != bool:
        return mean_of_means([values])
    wins = int(values.sum())
    return Estimate(wins / len(values), wilson(wins, len(values)))


def difference(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The mean of first - second, over pairs. For booleans the interval is Agresti and Min's."""
    if first.dtype != bool:
        return mean_of_means([first - second])
    gains, losses, pairs = int((first & ~second).sum()), int((second & ~first).sum()), len(first) + 2
    middle = (gains - losses) / pairs
    half = Z * math.sqrt(gains + losses + 1 - pairs * middle**2) / pairs
    return Estimate((gains - losses) / len(first), [max(middle - half, -1.0), min(middle + half, 1.0)])


def mean_of_means(samples: Sequence[np.ndarray]) -> Estimate:
    """The unweighted mean of independent samples' means, with Welch and Satterthwaite's interval."""
    mean = float(np.mean([sample.mean() for sample in samples]))
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2:
        return Estimate(mean, None)
    half = half_width(np.array([sample.var(ddof=1) for sample in samples]) / sizes, sizes) / len(samples)
    return Estimate(mean, [mean - half, mean + half])


def half_width(variances: np.ndarray, sizes: np.ndarray) -> float:
    """Half the width of Welch and Satterthwaite's interval, for a sum of terms with these sample sizes."""
    if not (total := variances.sum()):
        return 0.0
    freedom = 1 / ((variances / total) ** 2 / (sizes - 1)).sum()
    return float(stdtrit(freedom, _UPPER_TAIL)) * math.sqrt(total)


def with_intervals(estimates: Mapping[str, Estimate | None]) -> dict[str, Any]:
    """The estimates as a row of the JSON: each value by name, and `intervals`."""
    values = {name: each.value if each else None for name, each in estimates.items()}
    return values | {"intervals": {name: each.interval if each else None for name, each in estimates.items()}}


def wilson(wins: float, trials: int) -> list[float]:
    """Wilson's interval for a rate."""

    def lowest(count: float) -> float:
        half = Z * math.sqrt(count * (trials - count) / trials + Z**2 / 4)
        return (count + Z**2 / 2 - half) / (trials + Z**2) if count else 0.0

    return [lowest(wins), 1 - lowest(trials - wins)]
