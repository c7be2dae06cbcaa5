"""The planner of `evader`: it flees along loops from the seekers that it tracks, or waits beside a loop."""

import math
from typing import Any

import numpy as np

from hideseek_env.policy_kit import (
    EVERY_BYTE,
    KernelArgs,
    helper,
    inline,
    lanes,
    load_word,
    pop_bit,
    random_below,
    random_word,
)

from ..navigation import BOX, NOWHERE, SPOT, cell_at, on_route, own_cell, row_col, walk_route
from ..navigation.breadth_first import (
    STEPS,
    add_start,
    clear_search,
    distance_to,
    expand,
    first_steps,
    next_ring,
    search_from,
)
from ..navigation.known_map import on_map
from ..navigation.route_following import face, move_between, take_random_route
from .bayes_filter import roughly_sees
from .evader_filter import add_likely_seeker_cells, expected_seekers, track_seekers
from .evader_loops import NO_LOOP, find_loops

HORIZON = 8  # How far beyond one move the hider looks for a cell to wait on, or to escape to.
_WAIT_TICKS = 8  # Between two looks for a better cell to wait on.

# The terms of a cell's value. Moving is costly, as a hider sees least far and may run into a seeker.
_STAY = 2.0
_WALK = -0.3  # Per step to the cell.
_SPOT = 5.0
_BRACE = 10.0  # For standing against the box of a fort.
_OFF_LOOP = -3.0  # Per step from a loop.
_BLOCKED_RUN = -0.2  # Per blocked run.
_HIDDEN = 1.0  # Per blocked run, where there is no loop.
_DANGER = -50.0  # Per seeker that can catch the hider there, and per step that the seeker has to spare.
_CLOSE = -0.5  # Per seeker that is at most one step too far for that.

# The terms of an escape's value.
_ESCAPE_STEP = 0.5  # Per step of its length.
_NEAR_LOOP = 4  # Each step that it ends nearer to a loop than this adds 1.
_ESCAPE_ROOM = 1.5  # Times the logarithm of the number of its cells.


@helper
def evade(team: KernelArgs, e: int, m: int, fresh: bool, random_bits: Any) -> None:
    member = team.members[e, m]
    if not team.loops_found[e, m]:
        find_loops(team, e, m)
        team.loops_found[e, m], member.route_length = True, 0
    if track_seekers(team, e, m, fresh):
        _flee(team, e, m, random_bits)
        member.route_length = 0
        return
    may_move_on = member.goal == own_cell(team, e, m) and member.step % _WAIT_TICKS == 0
    if may_move_on or not on_route(team, e, m):
        _head_for_waiting_cell(team, e, m, random_bits)
    walk_route(team, e, m)
    if not team.actions[e, m, 0]:
        face(team, e, m, 1 + 3 * member.step % 8)  # Keeps watch all round.


@inline
def _noise(random_bits: Any, cell: int) -> float:
    """A random number from 0 to 1 for each cell, which breaks ties."""
    return random_below(random_word(random_bits, cell), 1024) / 1024


@inline
def _head_for_waiting_cell(team: KernelArgs, e: int, m: int, random_bits: Any) -> None:
    """Prefers a spot, or a cell by a loop with room to run. It searches while a farther cell could win."""
    search, here, horizon = team.search, own_cell(team, e, m), team.hider_speed + HORIZON
    ceiling = _SPOT * _has_spot_in_rows(team, e, m, horizon) + 1 / 2  # All other terms sum to 0 at most.
    head, tail, chosen, best = 0, add_start(search, here, 0), NOWHERE, -np.inf
    for distance in range(horizon + 1):
        if distance:
            if ceiling + _WALK * distance <= best:
                break
            head, tail = tail, next_ring(search, team.exits[e, m], head, tail)
        for i in range(head, tail):
            cell = search.queue[i] + 0
            value = _position_value(team, e, m, cell) + _WALK * distance
            value += _SPOT * (team.marks[e, m, cell] & SPOT > 0) + (_noise(random_bits, cell) if i else 1) / 2
            if team.loop_distances[e, m, cell] == NO_LOOP and not team.braces:  # With no loop, it hides.
                value += _HIDDEN * _blocked_runs(team, e, m, cell)
            if value > best:
                value += _BLOCKED_RUN * _blocked_runs(team, e, m, cell)
                if value > best:
                    chosen, best = cell, value
    take_random_route(team, e, m, chosen, 0, random_bits)
    clear_search(search, tail)


@inline
def _has_spot_in_rows(team: KernelArgs, e: int, m: int, within: int) -> bool:
    top, bottom = max(team.places[e, m, 0] - within, 0), min(team.places[e, m, 0] + within + 1, team.rows)
    marks = 0
    for cell in range(cell_at(team, top, 0), cell_at(team, bottom, 0), 8):
        marks |= load_word(team.marks, (e, m, cell))
    return marks & SPOT * EVERY_BYTE != 0


@inline
def _position_value(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """In a fort with no loop, a hider against a box stops a push, and slips out round it after a pull."""
    if team.loop_distances[e, m, cell] == NO_LOOP and team.braces:
        row, col = row_col(team, cell)
        for step in range(0, 8, 2):
            r, c = row + STEPS[step, 0], col + STEPS[step, 1]
            if on_map(team, r, c) and team.marks[e, m, cell_at(team, r, c)] & BOX:
                return _OFF_LOOP * NO_LOOP + _BRACE
    return _OFF_LOOP * team.loop_distances[e, m, cell]


@inline
def _blocked_runs(team: KernelArgs, e: int, m: int, cell: int) -> int:
    """How many of the eight straight runs of two steps from a cell are blocked."""
    exits, blocked = team.exits[e, m], 0
    for step in range(8):
        blocked += not (exits[cell] >> step) & 1 or not (exits[cell + team.search.strides[step]] >> step) & 1
    return blocked


@inline
def _flee(team: KernelArgs, e: int, m: int, random_bits: Any) -> None:
    search, seekers, here = team.search, team.other_search, own_cell(team, e, m)
    tail = search_from(search, team.exits[e, m], here, team.hider_speed + HORIZON)
    starts = add_likely_seeker_cells(team, e, m, seekers)
    reached = expand(seekers, team.exits[e, m], starts, HORIZON + team.reach)
    _score_escapes(team, e, m, tail)
    chosen, best = here, -np.inf
    for i in range(tail):
        cell = search.queue[i] + 0
        if distance_to(search, cell) > team.hider_speed:
            break
        if not team.masks[e, m, move_between(team, here, cell)]:
            continue
        escape, steps = team.escape_values[8] if cell == here else 0.0, first_steps(search, cell)
        while steps:
            step, steps = pop_bit(steps)
            escape = max(escape, team.escape_values[step])
        value = escape + _position_value(team, e, m, cell) + _STAY * (cell == here)
        value += _noise(random_bits, cell) / 100
        if distance_to(seekers, cell) <= team.reach + 1:
            value += _danger(team, e, m, cell)
        if not team.marks[e, m, cell] & SPOT:
            value -= team.exposure_cost * _exposure(team, e, m, cell, starts)
        if value > best:
            chosen, best = cell, value
    team.actions[e, m, 0] = move_between(team, here, chosen)
    face(team, e, m, _direction_toward(team, chosen, seekers.queue[random_below(random_bits, starts)]))
    clear_search(seekers, reached)
    clear_search(search, tail)


@inline
def _score_escapes(team: KernelArgs, e: int, m: int, tail: int) -> None:
    """Scores the cells that the hider reaches before any seeker, by first step. Entry 8 is for staying."""
    search, values, room = team.search, team.escape_values, team.escape_room
    value_by_step = room_by_step = lanes.repeat(np.float32(0), 8)  # Small multiples of a half, so exact.
    value_of_staying = room_of_staying = 0.0
    for i in range(tail):
        cell = search.queue[i] + 0
        distance, off_loop = distance_to(search, cell), team.loop_distances[e, m, cell] + 0
        slack = distance_to(team.other_search, cell) - team.seekers_range[distance]
        value, size = _ESCAPE_STEP * distance + max(_NEAR_LOOP - off_loop, 0), 1 if off_loop else 4
        steps = lanes.from_bits(first_steps(search, cell) * (slack > 0))
        offered = lanes.where(steps, lanes.repeat(np.float32(value), 8), 0)
        value_by_step = lanes.where(offered > value_by_step, offered, value_by_step)
        room_by_step = lanes.where(steps, room_by_step + size, room_by_step)
        may_stay = slack > team.seeker_speed
        value_of_staying = max(value_of_staying, value * may_stay)
        room_of_staying += size * may_stay
    lanes.store(values, 0, lanes.convert(value_by_step, np.float64))
    lanes.store(room, 0, lanes.convert(room_by_step, np.float64))
    values[8], room[8] = value_of_staying, room_of_staying
    for step in range(9):
        values[step] += _ESCAPE_ROOM * math.log(1 + room[step])


@inline
def _danger(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """The cost of the seekers that could catch the hider on a cell before it moves again, or nearly could."""
    near, danger = team.nearby_search, 0.0
    tail = search_from(near, team.exits[e, m], cell, team.reach + 1)
    for i in range(tail):
        margin = team.reach + 1 - distance_to(near, near.queue[i])
        danger += expected_seekers(team, e, m, near.queue[i]) * (_DANGER * margin + _CLOSE)
    clear_search(near, tail)
    return danger


@inline
def _exposure(team: KernelArgs, e: int, m: int, cell: int, starts: int) -> float:
    """The share of the seekers' likely cells from which a cell is seen."""
    seen = tried = 0
    for i in range(0, starts, 1 + starts // 8):
        seen += roughly_sees(team, team.marks[e, m], team.other_search.queue[i], cell, team.seeker_vision)
        tried += 1
    return seen / tried


@inline
def _direction_toward(team: KernelArgs, start: int, stop: int) -> int:
    (row, col), (stop_row, stop_col) = row_col(team, start), row_col(team, stop)
    return 1 + round(math.atan2(stop_col - col, row - stop_row) * 4 / math.pi) % 8
