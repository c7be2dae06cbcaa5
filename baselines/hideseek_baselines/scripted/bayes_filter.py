"""The steps of a Bayes filter over where each opponent is. Every member runs its own, on what it sees.

A track is the belief about one opponent. Its `probs`, one for each cell, are 0 outside its span of cells,
from `low` up to `high`. A track with an empty span is not in use: its hider was caught, or its seeker could
be anywhere.
"""

import math
from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, count_bits, has_bit, helper, inline, pop_bit, require_memory
from hideseek_env.view import TeamView

from ..navigation import BOX, SPOT, WALL, cell_at, row_col
from ..navigation.breadth_first import STEPS, distance_to
from ..navigation.known_map import grid_shape, neighbour, on_map

TRACK = np.dtype(
    [
        ("low", "i4"),
        ("high", "i4"),
        ("seen", "i4"),  # The step at which the opponent was last seen.
        ("flared", "i4"),  # The step of its last flare.
        ("signal", "i4"),  # The room that it last signalled.
    ],
    align=True,
)
_NEGLIGIBLE = np.float32(1e-12)


def filter_memory(view: TeamView, opponents: int) -> dict[str, np.ndarray]:
    shape = (view.num_envs, view.size, opponents, math.prod(grid_shape(view.maps)))
    work = f"tracking {opponents} opponents for {view.size} members in {view.num_envs:,} envs"
    require_memory(4 * math.prod(shape), work, "use fewer envs or a smaller map")
    return {"probs": np.zeros(shape, np.float32), "tracks": np.zeros(shape[:3], TRACK)}


def filter_args(view: TeamView) -> dict[str, Any]:
    rows, width = grid_shape(view.maps)
    return {
        "sight": view.sight,
        "shared_sight": view.rules.shared_sight,
        "respawn": view.rules.respawn,
        "scratch": np.zeros(rows * width, np.float32),  # All 0 between uses.
        "outflow": np.zeros((rows + 2) * width + 2, np.float32),
    }


@inline
def forget(probs: Any, track: Any) -> None:
    for cell in range(track.low, track.high):
        probs[cell] = 0
    track.low = track.high = 0


@inline
def set_certain(probs: Any, track: Any, cell: int) -> None:
    forget(probs, track)
    probs[cell], track.low, track.high = 1, cell, cell + 1


@helper
def sum_span(probs: Any, low: int, high: int) -> float:
    """Sums probabilities that are 0 outside a span. Four partial sums run in parallel."""
    first = second = third = fourth = np.float32(0)
    for at in range(low & ~3, high, 4):
        cell = np.uint32(at)
        first, second = first + probs[cell], second + probs[cell + 1]
        third, fourth = third + probs[cell + 2], fourth + probs[cell + 3]
    return np.float64(first + second + third + fourth)


@helper
def normalise(probs: Any, track: Any) -> float:
    """Scales the probabilities to sum to 1, and trims the span. Returns their sum before."""
    low, high = track.low + 0, track.high + 0
    while low < high and not probs[low]:
        low += 1
    while low < high and not probs[high - 1]:
        high -= 1
    total = sum_span(probs, low, high)
    span, scale = probs[low:high], np.float32(1 / max(total, 1e-30))
    for i in range(len(span)):
        span[i] *= scale
    track.low, track.high = (low, high) if low < high else (0, 0)
    return total


@helper
def predict(team: KernelArgs, e: int, m: int, probs: Any, track: Any, near: int) -> None:
    """Moves the probabilities by one step of the opponent, with the weights of `team.motion`.

    `team.search` must start from the member. On its first `near` cells, the opponent reacts to the member.
    """
    if not track.high:
        return
    marks, exits, search = team.marks[e, m], team.exits[e, m], team.search
    for i in range(near):
        if probs[search.queue[i]]:
            _react(team, marks, exits, probs, search.queue[i])
    _random_walk(team, marks, exits, probs, track)


@inline
def _react(team: KernelArgs, marks: Any, exits: Any, probs: Any, cell: int) -> None:
    """Moves one cell's probability into `team.scratch`, weighting steps toward and away from the member."""
    motion, search, steps, toward, away = team.motion, team.search, exits[cell] + 0, 0, 0
    for step in range(8):
        distance = distance_to(search, neighbour(team, cell, steps, step))
        toward |= (distance < distance_to(search, cell)) << step
        away |= (distance > distance_to(search, cell)) << step
    stay = motion.stay_in_spot if marks[cell] & SPOT else motion.stay
    others = count_bits(steps & ~toward & ~away)
    unit = probs[cell] / (stay + others + motion.toward * count_bits(toward) + motion.away * count_bits(away))
    team.scratch[cell] += unit * stay
    probs[cell] = 0
    while steps:
        step, steps = pop_bit(steps)
        weight = motion.toward if has_bit(toward, step) else motion.away if has_bit(away, step) else 1.0
        team.scratch[cell + search.strides[step]] += unit * weight


@inline
def _random_walk(team: KernelArgs, marks: Any, exits: Any, probs: Any, track: Any) -> None:
    """Takes a random walk's step, and adds `team.scratch`. The loops are plain, so that they vectorise."""
    width, moved, blocking = team.search.width, team.scratch, np.uint8(team.motion.blocking | BOX)
    in_open, in_spot = np.float32(team.motion.stay), np.float32(team.motion.stay_in_spot)
    outflow = team.outflow[width + 1 :]  # Per neighbour. Its margin lets all eight be read.
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        stay, total = in_spot if marks[cell] & SPOT else in_open, np.float32(0)
        for step in range(8):
            total += np.float32(exits[cell] & 1 << step != 0)
        outflow[cell] = probs[cell] / (stay + total)
        moved[cell] += outflow[cell] * stay
    low, high = max(track.low - width - 1, 0), min(track.high + width + 1, len(probs))
    for cell in range(np.uint64(low), np.uint64(high)):
        total, moved[cell] = moved[cell], 0
        for step in range(8):
            near = cell + np.uint64((STEPS[step, 0] + 1) * width + STEPS[step, 1] + 1)
            total += team.outflow[near] * np.float32(exits[cell] & 1 << step != 0)
        probs[cell] = total * np.float32((total > _NEGLIGIBLE) & (marks[cell] & blocking == 0))
    for cell in range(np.uint64(track.low), np.uint64(track.high)):
        outflow[cell] = 0
    track.low, track.high = low, high


@helper
def rule_out_sight(team: KernelArgs, e: int, m: int, probs: Any, concealing: int) -> None:
    """Zeroes the cells in sight, except those with a `concealing` mark."""
    radius = team.sight.shape[2] // 2
    for eye in range(team.sight.shape[1]):
        if eye == m or team.shared_sight:
            top, left = team.places[e, eye, 0] - radius, team.places[e, eye, 1] - radius
            for i in range(2 * radius + 1):
                seen = team.sight[e, eye, i] + 0
                while seen:
                    j, seen = pop_bit(seen)
                    if on_map(team, top + i, left + j):
                        cell = cell_at(team, top + i, left + j)
                        probs[cell] *= team.marks[e, m, cell] & concealing != 0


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
    return min(i, j) >= 0 and max(i, j) <= 2 * radius and has_bit(team.sight[e, m, i] + 0, j) > 0


@helper
def roughly_sees(team: KernelArgs, marks: Any, start: int, stop: int, vision: int) -> bool:
    """Whether one cell is likely to be seen from another. It ignores diagonal gaps between blockers."""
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
