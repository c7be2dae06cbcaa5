"""The planner of `evader`: it flees along loops from seekers that it tracks, and else waits beside one."""

import math
from typing import Any

import numpy as np

from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.chance import below, scramble
from hideseek_env.engine.jit import helper, inline
from hideseek_env.engine.state import FLARE_RANGE
from hideseek_env.engine.words import pop

from .charts import NOWHERE, SPOT, cell_at, place, row_col
from .loops import chart_loops
from .routes import face, move_between, on_route, trace_route, walk_route
from .search import STEPS, begin, distance_to, end, flood, trace_ways
from .threats import begin_from_threats, threat_at, update_threats
from .tracking import in_line, sees_mate, sighting


@helper
def evade(team: Bundle, e: int, m: int, fresh: bool, luck: Any) -> None:
    mind, search, exits = team.minds[e, m], team.search, team.exits[e, m]
    if not team.loops_charted[e, m]:
        chart_loops(team, e, m)
        team.loops_charted[e, m], mind.planned = True, 0
    flares, alert = 0, fresh
    for flare in range(team.flares.shape[1]):
        flares = (31 * flares + cell_at(team, team.flares[e, flare, 0], team.flares[e, flare, 1])) & 0xFFFFFF
    for seeker in range(team.tracks.shape[2]):
        alert |= (
            team.tracks[e, m, seeker].high or team.signals[e, seeker] or sighting(team, e, m, seeker) >= 0
        )
    if alert or flares != mind.level or not on_route(team, e, m):
        tail = flood(search, exits, begin(search, place(team, e, m), 0), team.horizon)
        if update_threats(team, e, m, fresh):
            trace_ways(search, exits, 1, tail)
            _flee(team, e, m, tail, luck)
            mind.planned = 0
        else:
            trace_route(team, e, m, _best_perch(team, e, m, tail, luck), 0, luck)
        end(search, tail)
        mind.level = flares
    if mind.planned:
        walk_route(team, e, m)
        if not team.actions[e, m, 0]:
            face(team, e, m, 1 + 3 * mind.step % 8)  # Keeps watch all round.


@inline
def _whim(luck: Any, cell: int) -> float:
    return below(scramble(luck, cell), 1024) / 1024


@inline
def _best_perch(team: Bundle, e: int, m: int, tail: int, luck: Any) -> int:
    """A cell to wait on: by a loop, with room to run, no blind side, and away from flares and mates."""
    search, tune, perch, best = team.search, team.tune, NOWHERE, -np.inf
    for i in range(tail):
        cell = search.queue[i] + 0
        worth = tune.whim * _whim(luck, cell) - tune.walk * distance_to(search, cell)
        worth -= tune.perch_depth * team.depths[e, m, cell]
        worth += tune.spot * (team.marks[e, m, cell] & SPOT > 0)
        row, col = row_col(team, cell)
        for flare in range(team.flares.shape[1]):
            if team.flares[e, flare, 0] >= 0:
                apart = max(abs(row - team.flares[e, flare, 0]), abs(col - team.flares[e, flare, 1]))
                worth -= tune.flare * max(tune.flare_berth + FLARE_RANGE - apart, 0)
        if worth > best:
            worth -= tune.cramp * _cramp(team, e, m, cell)
            if worth > best:
                perch, best = cell, worth
    return perch


@inline
def _cramp(team: Bundle, e: int, m: int, cell: int) -> int:
    """How many of the eight straight runs of two steps from a cell are blocked."""
    exits, blocked = team.exits[e, m], 0
    for step in range(8):
        blocked += not (exits[cell] >> step) & 1 or not (exits[cell + team.search.strides[step]] >> step) & 1
    return blocked


@inline
def _flee(team: Bundle, e: int, m: int, tail: int, luck: Any) -> None:
    search, seekers, tune, here = team.search, team.other, team.tune, place(team, e, m)
    starts = begin_from_threats(team, e, m, seekers)
    reached = flood(seekers, team.exits[e, m], starts, team.horizon + team.reach)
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
        gap = min(distance_to(seekers, cell) - team.reach, tune.far)
        worth = escape + tune.gap * gap - tune.depth * team.depths[e, m, cell] + 0.01 * _whim(luck, cell)
        worth += tune.rest * (cell == here)
        if gap <= 1:
            worth -= _danger(team, e, m, cell)
        if not team.marks[e, m, cell] & SPOT:
            worth -= team.exposure * _exposure(team, e, m, cell, starts)
        if worth > best:
            chosen, best = cell, worth
    team.actions[e, m, 0] = move_between(team, here, chosen)
    face(team, e, m, _way_toward(team, chosen, seekers.queue[below(luck, starts)]))
    end(seekers, reached)


@inline
def _weigh_escapes(team: Bundle, e: int, m: int, tail: int) -> None:
    """For each first step, and last for staying, the worth of the ground that no seeker can deny it."""
    search, tune, escapes, room = team.search, team.tune, team.escapes, team.room
    for step in range(9):
        escapes[step] = room[step] = 0
    for i in range(tail):
        cell = search.queue[i] + 0
        distance = distance_to(search, cell)
        later_ticks = max(distance - 1, 0) // max(team.hider_speed, 1)
        slack = distance_to(team.other, cell) - team.reach - later_ticks * team.seeker_speed
        if slack > 0:
            ways = search.ways[cell] + (slack > team.seeker_speed) * 256
            worth = tune.run * distance + tune.loop * max(tune.deepest - team.depths[e, m, cell], 0)
            while ways:
                step, ways = pop(ways)
                escapes[step] = max(escapes[step], worth)
                room[step] += 1 + tune.loop_room * (team.depths[e, m, cell] == 0)
    for step in range(9):
        escapes[step] += tune.room * math.log(1 + room[step])


@inline
def _danger(team: Bundle, e: int, m: int, cell: int) -> float:
    """From the seekers that could catch it on a cell before it moves again, and those just too far to."""
    near, danger = team.nearby, 0.0
    tail = flood(near, team.exits[e, m], begin(near, cell, 0), team.reach + 1)
    for i in range(tail):
        margin = team.reach + 1 - distance_to(near, near.queue[i])
        danger += threat_at(team, e, m, near.queue[i]) * (team.tune.danger * margin + team.tune.close)
    end(near, tail)
    return danger


@inline
def _exposure(team: Bundle, e: int, m: int, cell: int, starts: int) -> float:
    """The share of the seekers' likelier cells from which a cell is seen."""
    seen = tried = 0
    for i in range(0, starts, 1 + starts // 8):
        seen += in_line(team, team.marks[e, m], team.other.queue[i], cell, team.seeker_vision)
        tried += 1
    return seen / tried


@inline
def _way_toward(team: Bundle, start: int, stop: int) -> int:
    (row, col), (stop_row, stop_col) = row_col(team, start), row_col(team, stop)
    return 1 + round(math.atan2(stop_col - col, row - stop_row) * 4 / math.pi) % 8
