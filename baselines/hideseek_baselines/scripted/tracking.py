"""The steps of a Bayes filter over where each opponent is. Every member runs its own, on what it sees.

A track's odds are 0 outside its span of cells, from `low` up to `high`. An empty span is a track that
is not in use: a hider that was caught, or a seeker that could be anywhere.
"""

import math
from typing import Any

import numpy as np
import psutil

from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.jit import helper, inline
from hideseek_env.engine.words import count, has, pop
from hideseek_env.view import TeamView

from .charts import BOX, SPOT, WALL, cell_at, chart_shape, on_map, row_col

TRACK = np.dtype([("low", "i4"), ("high", "i4"), ("seen", "i4"), ("signal", "i4")], align=True)
_NEGLIGIBLE = 1e-12


def tracking_memory(view: TeamView, opponents: int) -> dict[str, np.ndarray]:
    shape = (view.num_envs, view.size, opponents, math.prod(chart_shape(view.maps)))
    if (needed := 4 * math.prod(shape)) > psutil.virtual_memory().total:
        raise ValueError(
            f"tracking {opponents} opponents for {view.size} members in {view.num_envs} envs needs "
            f"{needed / 2**30:,.0f} GiB, more than this machine has: use fewer envs or a smaller map"
        )
    return {"odds": np.zeros(shape, np.float32), "tracks": np.zeros(shape[:3], TRACK)}


def tracking_members(view: TeamView) -> dict[str, Any]:
    return {
        "sight": view.sight,
        "shared_sight": view.rules.shared_sight,
        "spare": np.zeros(math.prod(chart_shape(view.maps)), np.float32),
    }


@inline
def forget(odds: Any, track: Any) -> None:
    for cell in range(track.low, track.high):
        odds[cell] = 0
    track.low = track.high = 0


@inline
def pin(odds: Any, track: Any, cell: int) -> None:
    forget(odds, track)
    odds[cell], track.low, track.high = 1, cell, cell + 1


@helper
def normalise(odds: Any, track: Any) -> bool:
    """Makes the odds sum to 1, and the span tight. Says whether any were left."""
    low, high, total = track.low + 0, track.high + 0, 0.0
    while low < high and not odds[low]:
        low += 1
    while low < high and not odds[high - 1]:
        high -= 1
    span = odds[low:high]
    for i in range(len(span)):
        total += span[i]
    scale = np.float32(1 / max(total, _NEGLIGIBLE))
    for i in range(len(span)):
        span[i] *= scale
    track.low, track.high = low, high
    return low < high


@helper
def predict(team: Bundle, e: int, m: int, odds: Any, track: Any, gait: Bundle) -> None:
    """One step of the opponent. The team's search says which steps lead toward the member, where it reaches.

    A gait has the odds of each kind of step, against 1 for any other, and `barred`, the marks it shuns.
    """
    marks, exits, spare = team.marks[e, m], team.exits[e, m], team.spare
    rings, strides = team.search.rings, team.search.strides
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        if odds[cell] < _NEGLIGIBLE or marks[cell] & BOX:
            continue
        steps, toward, away = exits[cell] + 0, 0, 0
        if rings[cell] or gait.barred:
            for step in range(8):
                near = np.int64(cell) + strides[step] * has(steps, step)
                toward |= (0 < rings[near] < rings[cell]) << step
                away |= (rings[cell] > 0 and not 0 < rings[near] <= rings[cell]) << step
                steps &= ~((marks[near] & gait.barred != 0) << step)
        toward, away = toward & steps, away & steps
        stay = gait.stay_in_spot if marks[cell] & SPOT else gait.stay
        others = count(steps & ~toward & ~away)
        unit = odds[cell] / (stay + others + gait.toward * count(toward) + gait.away * count(away))
        spare[cell] += unit * stay
        while steps:
            step, steps = pop(steps)
            weight = gait.toward if has(toward, step) else gait.away if has(away, step) else 1.0
            spare[np.uint64(np.int64(cell) + strides[step])] += unit * weight
    if track.low < track.high:
        track.low = max(track.low - team.search.width - 1, 0)
        track.high = min(track.high + team.search.width + 1, len(odds))
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        odds[cell], spare[cell] = spare[cell], 0


@helper
def rule_out_sight(team: Bundle, e: int, m: int, odds: Any, hiding: int) -> None:
    """The opponent is in no cell in sight, bar those with a `hiding` mark."""
    radius = team.sight.shape[2] // 2
    for eye in range(team.sight.shape[1]):
        if eye == m or team.shared_sight:
            top, left = team.places[e, eye, 0] - radius, team.places[e, eye, 1] - radius
            for i in range(2 * radius + 1):
                seen = team.sight[e, eye, i] + 0
                while seen:
                    j, seen = pop(seen)
                    if on_map(team, top + i, left + j):
                        cell = cell_at(team, top + i, left + j)
                        odds[cell] *= team.marks[e, m, cell] & hiding != 0


@inline
def sighting(team: Bundle, e: int, m: int, opponent: int) -> int:
    """The opponent's cell if the member sees it, and otherwise a negative number."""
    return cell_at(team, team.sightings[e, m, opponent, 0], team.sightings[e, m, opponent, 1])


@inline
def sees_mate(team: Bundle, e: int, m: int, mate: int) -> bool:
    if mate == m or team.shared_sight:
        return mate != m
    radius = team.sight.shape[2] // 2
    i = team.places[e, mate, 0] - team.places[e, m, 0] + radius
    j = team.places[e, mate, 1] - team.places[e, m, 1] + radius
    return min(i, j) >= 0 and max(i, j) <= 2 * radius and has(team.sight[e, m, i] + 0, j) > 0


@helper
def in_line(team: Bundle, marks: Any, start: int, stop: int, vision: int) -> bool:
    """Whether one cell is likely to be seen from another: sight, without its rule on squeezing."""
    (row, col), (stop_row, stop_col) = row_col(team, start), row_col(team, stop)
    down, across = stop_row - row, stop_col - col
    steps = max(abs(down), abs(across))
    if steps > vision:
        return False
    for i in range(1, steps):
        blocked = True
        for half in (steps - 1, steps):  # At a tie, these round to either side.
            r, c = (2 * down * i + half) // (2 * steps), (2 * across * i + half) // (2 * steps)
            blocked &= marks[cell_at(team, row + r, col + c)] & (WALL | BOX) != 0
        if blocked:
            return False
    return True
