"""The planner of `evader`: it flees along loops from seekers that it tracks, and else waits beside one."""

import math
from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline, pop, random_below, random_word

from .charts import BOX, NOWHERE, SPOT, cell_at, on_map, place, row_col
from .loops import NO_LOOP, chart_loops
from .routes import face, move_between, on_route, trace_route, walk_route
from .search import STEPS, begin, distance_to, end, flood, trace_ways
from .threats import begin_from_threats, threat_at, update_threats
from .tracking import in_line

_HORIZON = 8  # How far it looks for a perch, or for ground to escape to, beyond one move.
_SETTLE = 8  # Ticks between two looks for a better perch.

# What a cell is worth. Moving is dear, as a hider sees least far and may run into a seeker.
_REST, _WALK, _SPOT, _BRACE = 2.0, -0.3, 5.0, 10.0  # For staying; per step; for a spot; against a fort's box.
_DEPTH, _CRAMP, _NOOK = -3.0, -0.2, 1.0  # Per step from a loop; per blocked run; more for one with no loop.
_DANGER, _CLOSE = -50.0, -0.5  # Per seeker that can catch it there; that is one step too far to.
# What an escape is worth: per step of its length, per step nearer a loop than _DEEPEST, and for its room.
_RUN, _DEEPEST, _ROOM = 0.5, 4, 1.5


@helper
def evade(team: KernelArgs, e: int, m: int, fresh: bool, luck: Any) -> None:
    mind, search, exits = team.minds[e, m], team.search, team.exits[e, m]
    if not team.loops_charted[e, m]:
        chart_loops(team, e, m)
        team.loops_charted[e, m], mind.planned = True, 0
    alarmed = update_threats(team, e, m, fresh)
    restless = mind.goal == place(team, e, m) and mind.step % _SETTLE == 0
    if alarmed or restless or not on_route(team, e, m):
        tail = flood(search, exits, begin(search, place(team, e, m), 0), team.hider_speed + _HORIZON)
        if alarmed:
            trace_ways(search, exits, 1, tail)
            _flee(team, e, m, tail, luck)
            mind.planned = 0
        else:
            trace_route(team, e, m, _best_perch(team, e, m, tail, luck), 0, luck)
        end(search, tail)
    if not alarmed:
        walk_route(team, e, m)
        if not team.actions[e, m, 0]:
            face(team, e, m, 1 + 3 * mind.step % 8)  # Keeps watch all round.


@inline
def _whim(luck: Any, cell: int) -> float:
    return random_below(random_word(luck, cell), 1024) / 1024


@inline
def _best_perch(team: KernelArgs, e: int, m: int, tail: int, luck: Any) -> int:
    """A cell to wait on: a spot, or one by a loop with room to run."""
    search, perch, best = team.search, NOWHERE, -np.inf
    for i in range(tail):
        cell = search.queue[i] + 0
        worth = _footing(team, e, m, cell) + _WALK * distance_to(search, cell)
        worth += _SPOT * (team.marks[e, m, cell] & SPOT > 0) + (_whim(luck, cell) if i else 1) / 2
        if team.depths[e, m, cell] == NO_LOOP and not team.braces:  # It cannot run for long, so it hides.
            worth += _NOOK * _cramp(team, e, m, cell)
        if worth > best:
            worth += _CRAMP * _cramp(team, e, m, cell)
            if worth > best:
                perch, best = cell, worth
    return perch


@inline
def _footing(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """In a fort with no loop, a hider against a box stops a push, and slips out round it after a pull."""
    if team.depths[e, m, cell] == NO_LOOP and team.braces:
        row, col = row_col(team, cell)
        for step in range(0, 8, 2):
            r, c = row + STEPS[step, 0], col + STEPS[step, 1]
            if on_map(team, r, c) and team.marks[e, m, cell_at(team, r, c)] & BOX:
                return _DEPTH * NO_LOOP + _BRACE
    return _DEPTH * team.depths[e, m, cell]


@inline
def _cramp(team: KernelArgs, e: int, m: int, cell: int) -> int:
    """How many of the eight straight runs of two steps from a cell are blocked."""
    exits, blocked = team.exits[e, m], 0
    for step in range(8):
        blocked += not (exits[cell] >> step) & 1 or not (exits[cell + team.search.strides[step]] >> step) & 1
    return blocked


@inline
def _flee(team: KernelArgs, e: int, m: int, tail: int, luck: Any) -> None:
    search, seekers, here = team.search, team.other, place(team, e, m)
    starts = begin_from_threats(team, e, m, seekers)
    reached = flood(seekers, team.exits[e, m], starts, _HORIZON + team.reach)
    _weigh_escapes(team, e, m, tail)
    chosen, best = here, -np.inf
    for i in range(tail):
        cell = search.queue[i] + 0
        if distance_to(search, cell) > team.hider_speed:
            break
        if not team.masks[e, m, move_between(team, here, cell)]:
            continue
        escape, ways = team.escapes[8] if cell == here else 0.0, search.ways[cell] + 0
        while ways:
            step, ways = pop(ways)
            escape = max(escape, team.escapes[step])
        worth = escape + _footing(team, e, m, cell) + _REST * (cell == here) + _whim(luck, cell) / 100
        if distance_to(seekers, cell) <= team.reach + 1:
            worth += _danger(team, e, m, cell)
        if not team.marks[e, m, cell] & SPOT:
            worth -= team.exposure * _exposure(team, e, m, cell, starts)
        if worth > best:
            chosen, best = cell, worth
    team.actions[e, m, 0] = move_between(team, here, chosen)
    face(team, e, m, _way_toward(team, chosen, seekers.queue[random_below(luck, starts)]))
    end(seekers, reached)


@inline
def _weigh_escapes(team: KernelArgs, e: int, m: int, tail: int) -> None:
    """For each first step, and last for staying, the worth of the ground that no seeker can deny it."""
    search, escapes, room = team.search, team.escapes, team.room
    for step in range(9):
        escapes[step] = room[step] = 0
    for i in range(tail):
        cell = search.queue[i] + 0
        distance = distance_to(search, cell)
        later_ticks = max(distance - 1, 0) // max(team.hider_speed, 1)
        slack = distance_to(team.other, cell) - team.reach - later_ticks * team.seeker_speed
        if slack > 0:
            ways = search.ways[cell] + (slack > team.seeker_speed) * 256
            worth = _RUN * distance + max(_DEEPEST - team.depths[e, m, cell], 0)
            while ways:
                step, ways = pop(ways)
                escapes[step] = max(escapes[step], worth)
                room[step] += 1 if team.depths[e, m, cell] else 4
    for step in range(9):
        escapes[step] += _ROOM * math.log(1 + room[step])


@inline
def _danger(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """The cost of the seekers that could catch it on a cell before it moves again, or nearly."""
    near, danger = team.nearby, 0.0
    tail = flood(near, team.exits[e, m], begin(near, cell, 0), team.reach + 1)
    for i in range(tail):
        margin = team.reach + 1 - distance_to(near, near.queue[i])
        danger += threat_at(team, e, m, near.queue[i]) * (_DANGER * margin + _CLOSE)
    end(near, tail)
    return danger


@inline
def _exposure(team: KernelArgs, e: int, m: int, cell: int, starts: int) -> float:
    """The share of the seekers' likelier cells from which a cell is seen."""
    seen = tried = 0
    for i in range(0, starts, 1 + starts // 8):
        seen += in_line(team, team.marks[e, m], team.other.queue[i], cell, team.seeker_vision)
        tried += 1
    return seen / tried


@inline
def _way_toward(team: KernelArgs, start: int, stop: int) -> int:
    (row, col), (stop_row, stop_col) = row_col(team, start), row_col(team, stop)
    return 1 + round(math.atan2(stop_col - col, row - stop_row) * 4 / math.pi) % 8
