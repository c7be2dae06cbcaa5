"""Stretches of people's paths, each moved, turned and scaled to run from 0 to 1, and a model of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hideseek_env.data.player_run import Run

KNOTS = 12
ALONG = np.linspace(0, 1, KNOTS)
_CUTS = (3, 6, 12, 24)  # The cells walked in turn between cuts, in a path with no choices to cut it at.
_SHORTEST, _MOST_WINDING = 1.0, 3.0  # Of a segment's chord, and of its length over its chord.
_FARTHEST = 20  # In chords, of any knot from the start.
_WAVES = np.sin(np.pi * np.outer(ALONG, [1, 2, 3]))
_GLANCES = np.column_stack([np.interp(ALONG, [0, 0.5, 1], peak) for peak in np.eye(3)])
_TRAITS = 10  # The log of the chord, each wave along and across it, and the glances.

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Knots = Annotated[list[_Number], Field(min_length=KNOTS, max_length=KNOTS)]
_Traits = Annotated[
    list[Annotated[float, Field(ge=-20, le=20)]], Field(min_length=_TRAITS, max_length=_TRAITS)
]


class Part(BaseModel):
    """Of a prior's file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Segment(Part):
    """Knots evenly spaced along it. In `time`, 1 is what its chord would take at the person's usual speed."""

    chord: float = Field(gt=0)  # In cells.
    x: _Knots
    y: _Knots
    yaw: _Knots
    time: _Knots

    @model_validator(mode="after")
    def _from_0_to_1(self) -> Self:
        ends = (self.x[0], self.y[0], self.time[0], self.x[-1], self.y[-1])
        if (
            ends != (0, 0, 0, 1, 0)
            or (np.diff(self.time) < 0).any()
            or np.hypot(self.x, self.y).max() > _FARTHEST
        ):
            raise ValueError(
                "a segment must run from (0, 0) to (1, 0), near them, in a time that rises from 0"
            )
        return self

    @classmethod
    def of(cls, chord: float, points: np.ndarray, yaw: np.ndarray, time: np.ndarray) -> Self:
        x, y, yaw, time = (each.round(3).tolist() for each in (points.real, points.imag, yaw, time))
        return cls(chord=round(chord, 3), x=x, y=y, yaw=yaw, time=time)


class Shapes(Part):
    """A normal distribution over segments of like length: `mean` + `spread` @ unit noise."""

    mean: _Traits
    spread: Annotated[list[_Traits], Field(min_length=_TRAITS, max_length=_TRAITS)]

    @model_validator(mode="after")
    def _near_its_chord(self) -> Self:
        widest = np.abs(self.mean) + 5 * np.linalg.norm(self.spread, axis=1)
        if np.hypot(widest[1:4], widest[4:7]).sum() > _FARTHEST - 1 or widest[0] > 7:
            raise ValueError("its segments would be too long, or stray too far from their chords")
        return self

    def sample(self, rng: np.random.Generator, count: int) -> Iterator[Segment]:
        for traits in self.mean + rng.normal(size=(count, _TRAITS)) @ np.transpose(self.spread):
            points = ALONG + _WAVES @ (traits[1:4] + 1j * traits[4:7])
            yaw = np.unwrap(np.angle(np.gradient(points))) + _GLANCES @ traits[7:]
            yield Segment.of(np.exp(traits[0]), points, yaw, walked(points))


def walked(points: np.ndarray) -> np.ndarray:
    """The distance along a line to each of its points."""
    return np.append(0, abs(np.diff(points)).cumsum())


def fit_shapes(segments: Iterable[Segment], kinds: int = 4) -> list[Shapes]:
    """A distribution for each of so many equal shares of the segments, from the shortest to the longest."""
    rows = []
    for segment in sorted(segments, key=lambda segment: segment.chord):
        points = np.add(segment.x, np.multiply(1j, segment.y))
        waves = np.linalg.lstsq(_WAVES, points - ALONG)[0]
        aside = np.angle(np.exp(1j * (segment.yaw - np.angle(np.gradient(points)))))
        rows.append([np.log(segment.chord), *waves.real, *waves.imag, *np.linalg.lstsq(_GLANCES, aside)[0]])
    return [
        Shapes(
            mean=traits.mean(axis=0).round(4).tolist(),
            spread=np.linalg.cholesky(np.cov(traits.T) + 1e-8 * np.eye(_TRAITS)).round(4).tolist(),
        )
        for traits in np.array_split(np.array(rows), kinds)
    ]


def segments_of(run: Run) -> Iterator[Segment]:
    """Between its choices, or of several lengths if it has none. None holds a leap or a loop."""
    points = run.x + 1j * run.y
    steps, distance = abs(np.diff(points)), walked(points)
    if not (moving := (steps > 0) & (np.diff(run.time) > 0)).any():
        return
    speed = np.median(steps[moving] / np.diff(run.time)[moving])
    leaps = steps > max(3, 4 * np.median(steps[moving]))
    cuts = np.searchsorted(run.time, run.choice_times) if len(run.choices) > 1 else _cuts(distance)
    for first, last in pairwise([0, *np.minimum(cuts, len(points) - 1), len(points) - 1]):
        chord, length = points[last] - points[first], distance[last] - distance[first]
        if abs(chord) < max(_SHORTEST, length / _MOST_WINDING) or leaps[first:last].any():
            continue
        # Waits at either end belong to the choice, and not to the walk.
        first, last = first + np.flatnonzero(steps[first:last])[[0, -1]] + [0, 1]
        own, knots = np.s_[first : last + 1], distance[first] + ALONG * length
        shape = (np.interp(knots, distance[own], points[own]) - points[first]) / chord
        time = (np.interp(knots, distance[own], run.time[own]) - run.time[first]) * speed / abs(chord)
        if run.yaw is None:
            yaw = np.unwrap(np.angle(np.gradient(shape)))
        else:
            yaw = np.interp(knots, distance[own], np.unwrap(run.yaw[own])) - np.angle(chord)
        yield Segment.of(abs(chord), shape, yaw, time)


def _cuts(distance: np.ndarray) -> Sequence[int]:
    cuts, lengths = [0], cycle(_CUTS)
    while cuts[-1] < len(distance) - 1:
        cuts.append(int(np.searchsorted(distance, distance[cuts[-1]] + next(lengths))))
    return cuts[1:]
