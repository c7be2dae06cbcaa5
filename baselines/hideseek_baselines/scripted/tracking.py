"""The steps of a Bayes filter over where each opponent is. Every member runs its own, on what it sees.

A track's odds are 0 outside its span of cells, from `low` up to `high`. An empty span is a track that
is not in use: a hider that was caught, or a seeker that could be anywhere.
"""

import math
from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, count, has, helper, inline, pop, require_memory
from hideseek_env.view import TeamView

from .charts import BOX, SPOT, WALL, beside, cell_at, chart_shape, on_map, row_col
from .search import STEPS, distance_to

TRACK = np.dtype(
    [("low", "i4"), ("high", "i4"), ("seen", "i4"), ("flared", "i4"), ("signal", "i4")], align=True
)
_NEGLIGIBLE = np.float32(1e-12)


def tracking_memory(view: TeamView, opponents: int) -> dict[str, np.ndarray]:
    shape = (view.num_envs, view.size, opponents, math.prod(chart_shape(view.maps)))
    work = f"tracking {opponents} opponents for {view.size} members in {view.num_envs:,} envs"
    require_memory(4 * math.prod(shape), work, "use fewer envs or a smaller map")
    return {"odds": np.zeros(shape, np.float32), "tracks": np.zeros(shape[:3], TRACK)}


def tracking_members(view: TeamView) -> dict[str, Any]:
    rows, width = chart_shape(view.maps)
    return {
        "sight": view.sight,
        "shared_sight": view.rules.shared_sight,
        "respawn": view.rules.respawn,
        "spare": np.zeros(rows * width, np.float32),
        "outflow": np.zeros((rows + 2) * width + 2, np.float32),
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
def total_of(odds: Any, low: int, high: int) -> float:
    """The sum of odds that are 0 outside a span. Four sums at once need not wait for each other."""
    first = second = third = fourth = np.float32(0)
    for at in range(low & ~3, high, 4):
        cell = np.uint32(at)
        first, second = first + odds[cell], second + odds[cell + 1]
        third, fourth = third + odds[cell + 2], fourth + odds[cell + 3]
    return np.float64(first + second + third + fourth)


@helper
def normalise(odds: Any, track: Any) -> float:
    """Makes the odds sum to 1, and the span tight. Gives their sum before."""
    low, high = track.low + 0, track.high + 0
    while low < high and not odds[low]:
        low += 1
    while low < high and not odds[high - 1]:
        high -= 1
    total = total_of(odds, low, high)
    span, scale = odds[low:high], np.float32(1 / max(total, 1e-30))
    for i in range(len(span)):
        span[i] *= scale
    track.low, track.high = (low, high) if low < high else (0, 0)
    return total


@helper
def predict(team: KernelArgs, e: int, m: int, odds: Any, track: Any, near: int) -> None:
    """One step of the opponent, by `team.gait`: the odds of each kind of step, against 1 for any other.

    On the first `near` cells of the team's search, which starts from the member, it reacts to the member.
    """
    if not track.high:
        return
    marks, exits, search = team.marks[e, m], team.exits[e, m], team.search
    for i in range(near):
        if odds[search.queue[i]]:
            _react(team, marks, exits, odds, search.queue[i])
    _roam(team, marks, exits, odds, track)


@inline
def _react(team: KernelArgs, marks: Any, exits: Any, odds: Any, cell: int) -> None:
    gait, search, steps, toward, away = team.gait, team.search, exits[cell] + 0, 0, 0
    for step in range(8):
        distance = distance_to(search, beside(team, cell, steps, step))
        toward |= (distance < distance_to(search, cell)) << step
        away |= (distance > distance_to(search, cell)) << step
    stay = gait.stay_in_spot if marks[cell] & SPOT else gait.stay
    others = count(steps & ~toward & ~away)
    unit = odds[cell] / (stay + others + gait.toward * count(toward) + gait.away * count(away))
    team.spare[cell] += unit * stay
    odds[cell] = 0
    while steps:
        step, steps = pop(steps)
        weight = gait.toward if has(toward, step) else gait.away if has(away, step) else 1.0
        team.spare[cell + search.strides[step]] += unit * weight


@inline
def _roam(team: KernelArgs, marks: Any, exits: Any, odds: Any, track: Any) -> None:
    """A random walk's step, plus what reacted into `team.spare`. Its loops are plain, to be vectorised."""
    width, moved, barred = team.search.width, team.spare, np.uint8(team.gait.barred | BOX)
    in_open, in_spot = np.float32(team.gait.stay), np.float32(team.gait.stay_in_spot)
    outflow = team.outflow[width + 1 :]  # To each neighbour. It has a margin, so that all eight can be read.
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        stay, total = in_spot if marks[cell] & SPOT else in_open, np.float32(0)
        for step in range(8):
            total += np.float32(exits[cell] & 1 << step != 0)
        outflow[cell] = odds[cell] / (stay + total)
        moved[cell] += outflow[cell] * stay
    low, high = max(track.low - width - 1, 0), min(track.high + width + 1, len(odds))
    for cell in range(np.uint64(low), np.uint64(high)):
        total, moved[cell] = moved[cell], 0
        for step in range(8):
            near = cell + np.uint64((STEPS[step, 0] + 1) * width + STEPS[step, 1] + 1)
            total += team.outflow[near] * np.float32(exits[cell] & 1 << step != 0)
        odds[cell] = total * np.float32((total > _NEGLIGIBLE) & (marks[cell] & barred == 0))
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        outflow[cell] = 0
    track.low, track.high = low, high


@helper
def rule_out_sight(team: KernelArgs, e: int, m: int, odds: Any, hiding: int) -> None:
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
def sighting(team: KernelArgs, e: int, m: int, opponent: int) -> int:
    """The opponent's cell if the member sees it, and otherwise a negative number."""
    return cell_at(team, team.sightings[e, m, opponent, 0], team.sightings[e, m, opponent, 1])


@inline
def sees_mate(team: KernelArgs, e: int, m: int, mate: int) -> bool:
    if mate == m or team.shared_sight:
        return mate != m
    radius = team.sight.shape[2] // 2
    i = team.places[e, mate, 0] - team.places[e, m, 0] + radius
    j = team.places[e, mate, 1] - team.places[e, m, 1] + radius
    return min(i, j) >= 0 and max(i, j) <= 2 * radius and has(team.sight[e, m, i] + 0, j) > 0


@helper
def in_line(team: KernelArgs, marks: Any, start: int, stop: int, vision: int) -> bool:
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
