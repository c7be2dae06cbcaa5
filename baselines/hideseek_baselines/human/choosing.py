"""Choosing places: uniformly (L1), or by a product of factors that are fitted jointly (L2)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from .factors import FACTORS, Places, Situation
from .softmax import Decisions, fit_softmax

# Each factor's log-odds at its knots. With no factor at all, this is L1.
Tables = Mapping[str, Sequence[float]]

HIDDEN = 3  # The choices of the paper's hiding task.

# In fitting, the nearest places all count, and a sample stands for the rest.
_NEAREST, _SAMPLED = 24, 12
_SMOOTHNESS = 3.0


class Choices(NamedTuple):
    """One player's choices in one episode, as indices of places."""

    places: Places
    chosen: Sequence[int]
    start: complex | None = None
    yaw: float | None = None

    def situations(self) -> Iterator[tuple[Situation, int]]:
        """What went before each choice, and the choice. Without a start, the first two only set the scene."""
        for count in range(2 if self.start is None else 0, len(self.chosen)):
            yield Situation(self.places, self.chosen[:count], self.start, self.yaw), self.chosen[count]


def log_odds(tables: Tables, situation: Situation, again: bool = True) -> np.ndarray:
    """Of each place. Without `again`, none is chosen twice while another is left."""
    scores = np.zeros(len(situation.places))
    for name, table in tables.items():
        values = FACTORS[name].measure(situation)
        scores += np.where(np.isnan(values), 0, np.interp(values, FACTORS[name].knots, table))
    if not again and situation.fresh.any():
        scores[~situation.fresh] = -np.inf
    return log_softmax(scores)


def choose(tables: Tables, past: Choices, count: int, again: bool, rng: np.random.Generator) -> list[int]:
    """The next choices of a player whose start is known."""
    chosen = list(past.chosen)
    for _ in range(count):
        odds = log_odds(tables, Situation(past.places, chosen, past.start, past.yaw), again)
        chosen.append(int(np.argmax(odds + rng.gumbel(size=len(odds)))))
    return chosen[len(past.chosen) :]


def decisions_of(runs: Iterable[Choices], factors: Sequence[str], again: bool = True) -> Decisions:
    """The runs' choices, with a feature for each knot of each factor."""
    rng, measured, counts, taken = np.random.default_rng(0), [], [], []
    for situation, choice in (each for run in runs for each in run.situations()):
        options = np.argsort(situation.distances, kind="stable")
        if not again and situation.fresh[choice]:
            options = options[situation.fresh[options]]
        others = options[options != choice]
        near, far = others[:_NEAREST], others[_NEAREST:]
        sample = rng.permutation(far)[:_SAMPLED]
        rows = np.concatenate([[choice], near, sample])
        measured.append(np.array([FACTORS[name].measure(situation)[rows] for name in factors]))
        counts.append(np.repeat([1, len(far) / max(len(sample), 1)], [1 + len(near), len(sample)]))
        taken.append(rows == choice)
    columns = [
        np.nan_to_num(np.interp(values, FACTORS[name].knots, peak)).astype(np.float32)
        for name, values in zip(factors, np.concatenate(measured, axis=1), strict=True)
        for peak in np.eye(len(FACTORS[name].knots))
    ]
    sizes = np.array([len(each) for each in taken])
    return Decisions(np.stack(columns, axis=1), sizes, np.concatenate(taken), np.concatenate(counts))


def weights_of(tables: Tables, factors: Sequence[str]) -> np.ndarray:
    """For the features of `decisions_of`. A factor that has no table counts for nothing."""
    return np.concatenate([tables.get(name, [0.0] * len(FACTORS[name].knots)) for name in factors])


def fit_tables(
    decisions: Decisions, factors: Sequence[str], usual: Tables, firmness: float = 0.3
) -> dict[str, list[float]]:
    """Where the decisions say little, a table stays near the usual one, and what it differs by is smooth."""
    sizes = [len(FACTORS[name].knots) for name in factors]
    bends = block_diag(*(np.diff(np.eye(size), 2, axis=0) for size in sizes))
    precision = firmness * np.eye(sum(sizes)) + _SMOOTHNESS * bends.T @ bends
    weights = fit_softmax(decisions, weights_of(usual, factors), precision).round(3)
    tables = np.split(weights, np.cumsum(sizes)[:-1])
    return {name: table.tolist() for name, table in zip(factors, tables, strict=True)}
