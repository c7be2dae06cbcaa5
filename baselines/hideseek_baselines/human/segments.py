"""Segments of people's paths, normalised to run from (0, 0) to (1, 0), and a distribution over them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hideseek_env.data.player_run import Run

KNOTS = 12
KNOT_POSITIONS = np.linspace(0, 1, KNOTS)
_CUT_LENGTHS = (3, 6, 12, 24)  # Lengths in cells, used in turn, for cutting a path that has no choices.
_MIN_CHORD, _MAX_WINDING = 1.0, 3.0  # Winding is a segment's length divided by its chord.
_MAX_DISTANCE = 20  # Limit on a knot's distance from the start, in chords.
_SINE_BASIS = np.sin(np.pi * np.outer(KNOT_POSITIONS, [1, 2, 3]))
_YAW_BASIS = np.column_stack([np.interp(KNOT_POSITIONS, [0, 0.5, 1], peak) for peak in np.eye(3)])
_PARAMETERS = 10  # The log of the chord, 3 sine weights along it and 3 across, and 3 yaw offsets.

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Knots = Annotated[list[_Number], Field(min_length=KNOTS, max_length=KNOTS)]
_Vector = Annotated[
    list[Annotated[float, Field(ge=-20, le=20)]], Field(min_length=_PARAMETERS, max_length=_PARAMETERS)
]


class PriorPart(BaseModel):
    """Base of the models that a prior's file holds: frozen, with no unknown keys and no NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Segment(PriorPart):
    """A path as evenly spaced knots. A `time` of 1 is what its chord takes at the person's median speed."""

    chord: float = Field(gt=0)  # In cells.
    x: _Knots
    y: _Knots
    yaw: _Knots
    time: _Knots

    @model_validator(mode="after")
    def _check_normalised(self) -> Self:
        ends = (self.x[0], self.y[0], self.time[0], self.x[-1], self.y[-1])
        strays = np.hypot(self.x, self.y).max() > _MAX_DISTANCE
        if ends != (0, 0, 0, 1, 0) or (np.diff(self.time) < 0).any() or strays:
            raise ValueError("a segment must go from (0, 0) to (1, 0), stay near, and its time rise from 0")
        return self

    @classmethod
    def from_arrays(cls, chord: float, points: np.ndarray, yaw: np.ndarray, time: np.ndarray) -> Self:
        x, y, yaw, time = (each.round(3).tolist() for each in (points.real, points.imag, yaw, time))
        return cls(chord=round(chord, 3), x=x, y=y, yaw=yaw, time=time)


class ShapeDistribution(PriorPart):
    """A normal distribution over segments of similar length: `mean` + `spread` @ unit noise."""

    mean: _Vector
    spread: Annotated[list[_Vector], Field(min_length=_PARAMETERS, max_length=_PARAMETERS)]

    @model_validator(mode="after")
    def _check_bounded(self) -> Self:
        widest = np.abs(self.mean) + 5 * np.linalg.norm(self.spread, axis=1)
        if np.hypot(widest[1:4], widest[4:7]).sum() > _MAX_DISTANCE - 1 or widest[0] > 7:
            raise ValueError("its segments would be too long, or stray too far from their chords")
        return self

    def sample(self, rng: np.random.Generator, count: int) -> Iterator[Segment]:
        for params in self.mean + rng.normal(size=(count, _PARAMETERS)) @ np.transpose(self.spread):
            points = KNOT_POSITIONS + _SINE_BASIS @ (params[1:4] + 1j * params[4:7])
            yaw = np.unwrap(np.angle(np.gradient(points))) + _YAW_BASIS @ params[7:]
            yield Segment.from_arrays(np.exp(params[0]), points, yaw, arc_lengths(points))


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """Returns the distance along a line to each of its points."""
    return np.append(0, abs(np.diff(points)).cumsum())


def fit_shapes(segments: Iterable[Segment], kinds: int = 4) -> list[ShapeDistribution]:
    """Sorts the segments by length into `kinds` equal groups, and fits a distribution to each."""
    rows = []
    for segment in sorted(segments, key=lambda segment: segment.chord):
        points = np.add(segment.x, np.multiply(1j, segment.y))
        sines = np.linalg.lstsq(_SINE_BASIS, points - KNOT_POSITIONS)[0]
        yaw_offsets = np.angle(np.exp(1j * (segment.yaw - np.angle(np.gradient(points)))))
        rows.append(
            [np.log(segment.chord), *sines.real, *sines.imag, *np.linalg.lstsq(_YAW_BASIS, yaw_offsets)[0]]
        )
    return [
        ShapeDistribution(
            mean=params.mean(axis=0).round(4).tolist(),
            spread=np.linalg.cholesky(np.cov(params.T) + 1e-8 * np.eye(_PARAMETERS)).round(4).tolist(),
        )
        for params in np.array_split(np.array(rows), kinds)
    ]


def segments_of(run: Run) -> Iterator[Segment]:
    """Cuts a run at its choices, or at fixed lengths if it has none. Drops pieces with a jump or a loop."""
    points = run.x + 1j * run.y
    steps, distance = abs(np.diff(points)), arc_lengths(points)
    if not (moving := (steps > 0) & (np.diff(run.time) > 0)).any():
        return
    speed = np.median(steps[moving] / np.diff(run.time)[moving])
    jumps = steps > max(3, 4 * np.median(steps[moving]))
    cuts = np.searchsorted(run.time, run.choice_times) if len(run.choices) > 1 else _cuts(distance)
    for first, last in pairwise([0, *np.minimum(cuts, len(points) - 1), len(points) - 1]):
        chord, length = points[last] - points[first], distance[last] - distance[first]
        if abs(chord) < max(_MIN_CHORD, length / _MAX_WINDING) or jumps[first:last].any():
            continue
        # Waits at either end belong to the choice, and not to the walk.
        first, last = first + np.flatnonzero(steps[first:last])[[0, -1]] + [0, 1]
        piece, knots = np.s_[first : last + 1], distance[first] + KNOT_POSITIONS * length
        shape = (np.interp(knots, distance[piece], points[piece]) - points[first]) / chord
        time = (np.interp(knots, distance[piece], run.time[piece]) - run.time[first]) * speed / abs(chord)
        if run.yaw is None:
            yaw = np.unwrap(np.angle(np.gradient(shape)))
        else:
            yaw = np.interp(knots, distance[piece], np.unwrap(run.yaw[piece])) - np.angle(chord)
        yield Segment.from_arrays(abs(chord), shape, yaw, time)


def _cuts(distance: np.ndarray) -> Sequence[int]:
    cuts, lengths = [0], cycle(_CUT_LENGTHS)
    while cuts[-1] < len(distance) - 1:
        cuts.append(int(np.searchsorted(distance, distance[cuts[-1]] + next(lengths))))
    return cuts[1:]
