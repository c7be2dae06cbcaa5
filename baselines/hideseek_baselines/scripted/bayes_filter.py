"""The steps of a Bayes filter over where each opponent is. Every member runs its own, on what it sees.

A track is the belief about one opponent. Its `probs`, one for each cell, are 0 outside its span of cells,
from `low` up to `high`. A track with an empty span is not in use: its hider was caught, or its seeker could
be anywhere. Loops take a span eight cells at a time, from a multiple of 8, and so may pass its ends.
"""

import math
from typing import Any

import numpy as np

from hideseek_env.policy_kit import (
    KernelArgs,
    count_bits,
    has_bit,
    helper,
    inline,
    lanes,
    pop_bit,
    require_memory,
)
from hideseek_env.view import TeamView

from ..navigation import BOX, SPOT, WALL, cell_at, own_cell, row_col
from ..navigation.breadth_first import RING, STEPS, search_from, steps_below
from ..navigation.known_map import Rectangle, grid_shape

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
_LANE_INDICES = np.arange(8, dtype=np.int32)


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
        "outflow": np.zeros((rows + 2) * width + 16, np.float32),
    }


@inline
def forget(probs: Any, track: Any) -> None:
    zero_span(probs, track.low, track.high)
    track.low = track.high = 0


@inline
def zero_span(probs: Any, low: int, high: int) -> None:
    for cell in range(low & ~7, high, 8):
        lanes.store(probs, cell, lanes.repeat(np.float32(0), 8))


@inline
def scale_span(probs: Any, low: int, high: int, factor: float) -> None:
    for cell in range(low & ~7, high, 8):
        lanes.store(probs, cell, lanes.load(probs, cell, 8) * factor)


@inline
def set_certain(probs: Any, track: Any, cell: int) -> None:
    forget(probs, track)
    probs[cell], track.low, track.high = 1, cell, cell + 1


@inline
def sum_span(probs: Any, low: int, high: int) -> float:
    """Sums probabilities that are 0 outside a span. The order of the additions is part of the pinned play."""
    sums = lanes.repeat(np.float32(0), 4)
    for cell in range(low & ~3, high, 4):
        sums += lanes.load(probs, cell, 4)
    return np.float64(lanes.item(sums, 0) + lanes.item(sums, 1) + lanes.item(sums, 2) + lanes.item(sums, 3))


@helper
def normalise(probs: Any, track: Any) -> float:
    """Scales the probabilities to sum to 1, and trims the span. Returns their sum before."""
    low, high = track.low & ~7, (track.high + 7) & ~7
    while low < high and not lanes.to_bits(lanes.load(probs, low, 8) > 0):
        low += 8
    while low < high and not lanes.to_bits(lanes.load(probs, high - 8, 8) > 0):
        high -= 8
    total = sum_span(probs, low, high)
    scale_span(probs, low, high, 1 / max(total, 1e-30))
    track.low, track.high = (low, high) if low < high else (0, 0)
    return total


@helper
def predict(team: KernelArgs, e: int, m: int, probs: Any, track: Any, near: int, radius: int) -> int:
    """Moves the probabilities by one step of the opponent, with the weights of `team.motion`.

    Within `radius` steps of the member, the opponent reacts to it. `near` is the tail of `team.search` over
    those cells, or 0 if they have not been needed yet. Returns the new tail.
    """
    if not track.high:
        return near
    marks, exits, search = team.marks[e, m], team.exits[e, m], team.search
    top, left, bottom, right = box = _bounding_box(team, probs, track)
    row, col = team.places[e, m, 0], team.places[e, m, 1]
    if max(top - row, row - bottom, left - col, col - right) <= radius:
        near = near or search_from(search, exits, own_cell(team, e, m), radius)
        for i in range(near):
            if probs[search.queue[i]]:
                _react(team, marks, exits, probs, search.queue[i])
    _random_walk(team, marks, exits, probs, box)
    track.low, track.high = (
        max(track.low - search.width - 1, 0),
        min(track.high + search.width + 1, len(probs)),
    )
    return near


@inline
def _bounding_box(team: KernelArgs, probs: Any, track: Any) -> Rectangle:
    """The rows of the span, and the columns in which any probability is not 0."""
    top, bottom, left, right = row_col(team, track.low)[0], row_col(team, track.high - 1)[0], team.cols, 0
    for col in range(0, team.cols, 8):
        sums = lanes.repeat(np.float32(0), 8)
        for row in range(top, bottom + 1):
            sums += lanes.load(probs, cell_at(team, row, col), 8)
        cols = lanes.load(_LANE_INDICES, 0, 8) + col
        left = min(left, -lanes.greatest(lanes.where(sums > 0, cols * -1, -left)))
        right = lanes.greatest(lanes.where(sums > 0, cols, right)) + 0
    return top, left, bottom, right


@inline
def _react(team: KernelArgs, marks: Any, exits: Any, probs: Any, cell: int) -> None:
    """Moves one cell's probability into `team.scratch`, weighting steps toward and away from the member."""
    motion, search, steps = team.motion, team.search, exits[cell] + 0
    own_ring, unreached = search.rings[cell] & -RING, steps_below(search, cell, 1)
    toward = steps & steps_below(search, cell, own_ring) & ~unreached
    away = steps & (~steps_below(search, cell, own_ring + RING) | unreached)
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
def _random_walk(team: KernelArgs, marks: Any, exits: Any, probs: Any, box: Rectangle) -> None:
    """Takes a random walk's step from the cells of a box, and adds `team.scratch`."""
    width, motion, moved, (top, left, bottom, right) = team.search.width, team.motion, team.scratch, box
    outflow = team.outflow[width + 8 :]  # Per neighbour. Its margin lets all eight be read.
    in_spot, zeros = lanes.repeat(np.float32(motion.stay_in_spot), 8), lanes.repeat(np.float32(0), 8)
    for col in range(left & ~7, right + 1, 8):
        for row in range(top, bottom + 1):
            cell = cell_at(team, row, col)
            stay = lanes.where(_eight_bytes(marks, cell) & SPOT > 0, in_spot, motion.stay)
            steps = lanes.convert(lanes.count_bits(lanes.load(exits, cell, 8)), np.float32)
            each = lanes.load(probs, cell, 8) / (stay + steps)
            lanes.store(outflow, cell, each)
            lanes.store(moved, cell, lanes.load(moved, cell, 8) + each * stay)
    for col in range(max(left - 1, 0) & ~7, min(right + 2, width), 8):
        for row in range(max(top - 1, 0), min(bottom + 2, team.rows)):
            cell = cell_at(team, row, col)
            total, legal = lanes.load(moved, cell, 8), _eight_bytes(exits, cell)
            for step in range(8):
                near = cell + (STEPS[step, 0] + 1) * width + STEPS[step, 1] + 8
                total += lanes.where(legal & 1 << step == 1 << step, lanes.load(team.outflow, near, 8), 0)
            is_open = _eight_bytes(marks, cell) & (motion.blocking | BOX) == 0
            lanes.store(probs, cell, lanes.where((total > _NEGLIGIBLE) & is_open, total, 0))
            lanes.store(moved, cell, zeros)
    zero_span(outflow, cell_at(team, top, left), cell_at(team, bottom, right) + 1)


@inline
def _eight_bytes(array: Any, cell: int) -> Any:
    """They are made as wide as probabilities, so that a mask from them fits those as it is."""
    return lanes.convert(lanes.load(array, cell, 8), np.int32)


@helper
def rule_out_sight(team: KernelArgs, e: int, m: int, probs: Any, concealing: int) -> None:
    """Zeroes the cells in sight, except those with a `concealing` mark."""
    marks, side = team.marks[e, m], team.sight.shape[2]
    for eye in range(team.sight.shape[1]):
        if eye == m or team.shared_sight:
            top, left = team.places[e, eye, 0] - side // 2, team.places[e, eye, 1] - side // 2
            for col in range(max(left, 0) & ~7, min(left + side, team.cols), 8):
                for row in range(max(top, 0), min(top + side, team.rows)):
                    cell = cell_at(team, row, col)
                    unseen = lanes.from_bits(~((team.sight[e, eye, row - top] + 0) << 8 >> col - left + 8))
                    kept = unseen | (_eight_bytes(marks, cell) & concealing > 0)
                    lanes.store(probs, cell, lanes.where(kept, lanes.load(probs, cell, 8), 0))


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
