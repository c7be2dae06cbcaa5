"""The model of which place is chosen next: uniform (the paper's L1), or a product of factors (L2)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from .choice_factors import FACTORS, ChoiceContext, Places
from .softmax_regression import Decisions, fit_softmax

# Each factor's logits at its knots. With no factors, the choice is uniform.
FactorTables = Mapping[str, Sequence[float]]

HIDING_CHOICES = 3  # Number of choices in the paper's hiding task.

# Fitting uses all of the nearest places, and a weighted sample of the others.
_NEAREST, _SAMPLED = 24, 12
_SMOOTHNESS = 3.0


class ChoiceHistory(NamedTuple):
    """The places that one player chose in one episode, as indices into `places`."""

    places: Places
    chosen: Sequence[int]
    start: complex | None = None
    yaw: float | None = None

    def contexts(self) -> Iterator[tuple[ChoiceContext, int]]:
        """Yields each choice's context and the choice. Without a start, the first two are skipped."""
        for count in range(2 if self.start is None else 0, len(self.chosen)):
            yield ChoiceContext(self.places, self.chosen[:count], self.start, self.yaw), self.chosen[count]


def place_log_probs(tables: FactorTables, context: ChoiceContext, allow_repeats: bool = True) -> np.ndarray:
    """Returns each place's log-probability. Without `allow_repeats`, unchosen places go first."""
    logits = np.zeros(len(context.places))
    for name, table in tables.items():
        values = FACTORS[name].measure(context)
        logits += np.where(np.isnan(values), 0, np.interp(values, FACTORS[name].knots, table))
    if not allow_repeats and context.unchosen.any():
        logits[~context.unchosen] = -np.inf
    return log_softmax(logits)


def sample_choices(
    tables: FactorTables, history: ChoiceHistory, count: int, allow_repeats: bool, rng: np.random.Generator
) -> list[int]:
    """Samples the next `count` choices. The history must have a start."""
    chosen = list(history.chosen)
    for _ in range(count):
        context = ChoiceContext(history.places, chosen, history.start, history.yaw)
        log_probs = place_log_probs(tables, context, allow_repeats)
        chosen.append(int(np.argmax(log_probs + rng.gumbel(size=len(log_probs)))))
    return chosen[len(history.chosen) :]


def decisions_of(
    runs: Iterable[ChoiceHistory], factors: Sequence[str], allow_repeats: bool = True
) -> Decisions:
    """Converts choices to training data, with one feature for each knot of each factor."""
    rng, measured, counts, taken = np.random.default_rng(0), [], [], []
    for context, choice in (each for run in runs for each in run.contexts()):
        options = np.argsort(context.distances, kind="stable")
        if not allow_repeats and context.unchosen[choice]:
            options = options[context.unchosen[options]]
        others = options[options != choice]
        near, far = others[:_NEAREST], others[_NEAREST:]
        sample = rng.permutation(far)[:_SAMPLED]
        rows = np.concatenate([[choice], near, sample])
        measured.append(np.array([FACTORS[name].measure(context)[rows] for name in factors]))
        counts.append(np.repeat([1, len(far) / max(len(sample), 1)], [1 + len(near), len(sample)]))
        taken.append(rows == choice)
    columns = [
        np.nan_to_num(np.interp(values, FACTORS[name].knots, basis)).astype(np.float32)
        for name, values in zip(factors, np.concatenate(measured, axis=1), strict=True)
        for basis in np.eye(len(FACTORS[name].knots))
    ]
    sizes = np.array([len(each) for each in taken])
    return Decisions(np.stack(columns, axis=1), sizes, np.concatenate(taken), np.concatenate(counts))


def weights_of(tables: FactorTables, factors: Sequence[str]) -> np.ndarray:
    """Flattens tables to weights for the features of `decisions_of`. A missing table gives zeros."""
    return np.concatenate([tables.get(name, [0.0] * len(FACTORS[name].knots)) for name in factors])


def fit_tables(
    decisions: Decisions, factors: Sequence[str], prior_mean: FactorTables, strength: float = 0.3
) -> dict[str, list[float]]:
    """Fits the tables, regularised toward `prior_mean` and so that their difference from it is smooth."""
    sizes = [len(FACTORS[name].knots) for name in factors]
    weights = fit_softmax(
        decisions, weights_of(prior_mean, factors), table_precision(factors, strength)
    ).round(3)
    tables = np.split(weights, np.cumsum(sizes)[:-1])
    return {name: table.tolist() for name, table in zip(factors, tables, strict=True)}


def table_precision(factors: Sequence[str], strength: float = 0.3) -> np.ndarray:
    """The precision matrix of a normal prior that favours small, smooth changes to the tables."""
    sizes = [len(FACTORS[name].knots) for name in factors]
    second_differences = block_diag(*(np.diff(np.eye(size), 2, axis=0) for size in sizes))
    return strength * np.eye(sum(sizes)) + _SMOOTHNESS * second_differences.T @ second_differences
