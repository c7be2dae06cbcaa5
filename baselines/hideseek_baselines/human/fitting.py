"""Fits a prior to runs: its factors to their choices, and its library to their paths."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from hideseek_env.data.player_run import TASKS, Run

from .anchor import PASSING
from .choosing import Choices, Tables, decisions_of, fit_tables, weights_of
from .factors import FULL, PAPER, Places
from .ground import MOST_PLACES, as_pairs, ground_of, spaced
from .prior import Prior, load_prior
from .segments import segments_of

FEWEST_CHOICES, FEWEST_SEGMENTS = 10, 100
_MOST_CHOICES, _MOST_SEGMENTS = 20_000, 500
_SPAN = 32  # The cells across a ground whose unit is not known.
_FIRMNESS = 2.0


@dataclass(frozen=True)
class ChoiceFit:
    """For one task. Surprises are mean negative log-likelihoods in nats, on the very choices fitted."""

    runs: int
    choices: int
    passed: int  # Of those, the places that a path only passed, in runs that show no choice.
    uniform: float | None = None
    shipped: float | None = None
    fitted: float | None = None  # None if there were too few choices.


@dataclass(frozen=True)
class Fit:
    prior: Prior
    seek: ChoiceFit
    hide: ChoiceFit
    segments: int


def fit_prior(runs: Sequence[Run], paper: bool = False) -> Fit:
    """Where the runs say little or nothing, the prior keeps to the shipped one.

    Args:
        paper: Fit only the paper's three factors, and from level odds.
    """
    shipped, by_map = load_prior(), defaultdict(list)
    for run in runs:
        by_map[run.game_map or run.map_name].append(run)
    scaled = [_in_cells(group) for group in by_map.values()]
    found = [pair for group in scaled for pair in zip(group, _choices_on_one_map(group), strict=True)]
    (seek, seek_fit), (hide, hide_fit) = (
        _fit_choices([pair for pair in found if pair[0].task == task], shipped.seek, paper, task == "seek")
        for task in TASKS
    )
    segments = [segment for run, _ in found for segment in segments_of(run)]
    if not (seek or hide or segments):
        raise ValueError("nothing to fit: the runs hardly move as time passes, and choose too few places")
    kept = np.sort(np.random.default_rng(0).permutation(len(segments))[:_MOST_SEGMENTS])
    policies = sum(run.is_person is False for run in runs)
    prior = Prior(
        source=counted(len(runs), "run") + f", {policies:,} of them played by policies" * bool(policies),
        seek=seek or shipped.seek,
        hide=hide,
        segments=[segments[index] for index in kept],
        shapes=shipped.shapes if len(segments) < FEWEST_SEGMENTS else [],
    )
    return Fit(prior, seek_fit, hide_fit, len(kept))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _fit_choices(
    found: list[tuple[Run, Choices]], shipped: Tables, paper: bool, again: bool
) -> tuple[dict[str, list[float]] | None, ChoiceFit]:
    counts = np.array([max(len(made.chosen) - 2 * (made.start is None), 0) for _, made in found], int)
    among_several = np.flatnonzero([len(made.places) > 1 for _, made in found])
    order = np.random.default_rng(0).permutation(among_several)
    order = np.sort(order[counts[order].cumsum() - counts[order] < _MOST_CHOICES])
    passed = sum(counts[index] for index in order if not len(found[index][0].choices))
    summary = ChoiceFit(len(found), int(counts[order].sum()), int(passed))
    if summary.choices < FEWEST_CHOICES:
        return None, summary
    made, factors = [found[index][1] for index in order], PAPER if paper else FULL
    decisions = decisions_of(made, factors, again)
    tables = (
        fit_tables(decisions, factors, {}) if paper else fit_tables(decisions, factors, shipped, _FIRMNESS)
    )
    as_shipped = decisions_of(made, FULL, again) if paper else decisions
    return tables, replace(
        summary,
        uniform=float(decisions.surprises(weights_of({}, factors)).mean()),
        shipped=float(as_shipped.surprises(weights_of(shipped, FULL)).mean()),
        fitted=float(decisions.surprises(weights_of(tables, factors)).mean()),
    )


def _in_cells(runs: list[Run]) -> list[Run]:
    """Runs on one ground. If that is no map of ours, they are scaled to one of the usual size."""
    span = np.ptp(np.vstack([part for run in runs for part in (run.points, run.choices)]), axis=0).max()
    if runs[0].game_map is not None or not span:
        return runs
    names = ("x", "y", "choices", "places")
    return [
        replace(
            run, **{name: value * _SPAN / span for name in names if (value := getattr(run, name)) is not None}
        )
        for run in runs
    ]


def _choices_on_one_map(runs: list[Run]) -> Iterator[Choices]:
    """A run that shows no choice is taken to choose each place that it passes."""
    chosen, walked = (
        np.unique(np.vstack([getattr(run, name) for run in runs]) @ [1, 1j]) for name in ("choices", "points")
    )
    guessed = Places(chosen if 1 < len(chosen) <= MOST_PLACES else spaced(np.append(walked, chosen)))
    for run in runs:
        start, places = complex(run.x[0], run.y[0]), guessed
        if run.game_map is not None and not run.game_map.walls[int(start.imag), int(start.real)]:
            places = ground_of(run.game_map, False, ()).places(start)
        elif run.places is not None and len(run.places):
            places = Places(run.places @ [1, 1j])
        nearest = KDTree(as_pairs(places.points))
        if len(run.choices):
            indices = nearest.query(run.choices)[1]
        else:
            distances, indices = nearest.query(run.points)
            indices = indices[distances <= PASSING]
            indices = indices[np.diff(indices, prepend=-1) != 0]
        if len(run.choices) and (run.choices[0] == run.points[0]).all():  # A log that begins at a choice.
            yield Choices(places, indices.tolist())
        else:
            yield Choices(places, indices.tolist(), start, None if run.yaw is None else run.yaw[0])
