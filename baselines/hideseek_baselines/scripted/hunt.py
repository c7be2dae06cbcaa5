"""The planner of `belief`. Each cell's odds pull on the first steps toward it, the nearer the harder."""

from typing import Any

import numpy as np

from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.chance import below, scramble
from hideseek_env.engine.jit import helper, inline
from hideseek_env.engine.words import has, pop

from .breach import plan_breach
from .charts import NOWHERE, REACHABLE, any_cell, cell_at, on_map, place, row_col
from .hauling import carry_on
from .routes import face, on_route, plan_route, trace_route, use, walk_route
from .search import ANY_DISTANCE, begin, distance_to, end, flood, next_ring, trace_ways
from .tracking import in_line, sees_mate, sighting

_BREACH_TICKS = 8  # What getting past a box is taken to add to the way.


@helper
def plan_hunt(team: Bundle, e: int, m: int, luck: Any) -> tuple[int, int, float]:
    """Checks a spot, and plans a route unless the member hauls a box. Gives a span, and the route's pull.

    Until `follow_plan`, that span of `team.spare` holds the odds of all the hiders that it is after.
    """
    low, high, open_odds = _sum_odds(team, e, m)
    _check_a_spot(team, e, m)
    mates = 0
    for mate in range(team.places.shape[1]):
        if sees_mate(team, e, m, mate):
            mates = begin(team.mates, place(team, e, mate), mates)
    mates = flood(team.mates, team.exits[e, m], mates, ANY_DISTANCE)
    head, tail = _weigh_steps(team, e, m, open_odds)
    quarry = _quarry(team, e, m)
    if quarry != NOWHERE:
        tail = _cut_off(team, e, m, quarry, head, tail)
        team.hauls[e, m].left = 0
    step = _strongest(team.pulls, 8, luck)
    if team.pulls[step] and not team.hauls[e, m].left:
        trace_route(team, e, m, team.targets[step], 1 << step, luck)
    end(team.search, tail)
    end(team.mates, mates)
    return low, high, team.pulls[step]


@helper
def shift_boxes(team: Bundle, e: int, m: int, plan: tuple[int, int, float], luck: Any) -> bool:
    """Works at getting past a box if more is to be had behind it, and says whether that takes the turn."""
    haul = team.hauls[e, m]
    if not haul.left and team.steps[e] >= haul.resume:
        shut_in = _likeliest_shut_in(team, e, m, plan[0], plan[1], plan[2])
        if shut_in != NOWHERE:
            plan_breach(team, e, m, shut_in, luck)
    if haul.left and team.actions[e, m, team.use_part]:  # It checks a spot first.
        return True
    return carry_on(team, e, m, False, luck)


@helper
def follow_plan(team: Bundle, e: int, m: int, plan: tuple[int, int, float], busy: bool, luck: Any) -> None:
    """Walks the route. Where nothing that it can reach has any odds, it roams."""
    low, high, pull = plan
    if not busy:
        if not pull and (not on_route(team, e, m) or team.minds[e, m].goal == place(team, e, m)):
            plan_route(team, e, m, any_cell(team.marks[e, m], REACHABLE, luck), luck)
        if on_route(team, e, m):
            walk_route(team, e, m)
        if team.turn_part:
            _face_the_odds(team, e, m, luck)
    for cell in range(np.uint64(low), np.uint64(high)):
        team.spare[cell] = 0


@inline
def _nearness(team: Bundle, distance: int) -> float:
    return (distance + team.tune.near) ** -team.tune.power


@inline
def _sum_odds(team: Bundle, e: int, m: int) -> tuple[int, int, float]:
    """Gives the span of the sum, and how much of it is on cells that the member can reach."""
    low, high, open_odds = len(team.spare), 0, 0.0
    for hider in range(team.tracks.shape[2]):
        track, odds = team.tracks[e, m, hider], team.odds[e, m, hider]
        if track.high:
            low, high = min(low, track.low), max(high, track.high)
            weight = 0.01 if team.chases[e, m] < 0 and hider == team.minds[e, m].level else 1.0
            for cell in range(np.uint64(track.low), np.uint64(track.high)):
                team.spare[cell] += weight * odds[cell]
                open_odds += weight * odds[cell] * (team.marks[e, m, cell] & REACHABLE != 0)
    return low, high, open_odds


@inline
def _check_a_spot(team: Bundle, e: int, m: int) -> None:
    team.checked[e, m], most = NOWHERE, 0.0
    for target in range(len(team.spot_offsets)):
        row = team.places[e, m, 0] + team.spot_offsets[target, 0]
        col = team.places[e, m, 1] + team.spot_offsets[target, 1]
        if on_map(team, row, col):
            spot = cell_at(team, row, col)
            if team.spare[spot] > most and use(team, e, m, team.first_spot_use + target):
                team.checked[e, m], most = spot, team.spare[spot]
    if most:
        team.spare[team.checked[e, m]] = 0


@inline
def _weigh_steps(team: Bundle, e: int, m: int, unweighed: float) -> tuple[int, int]:
    """Searches outward until the odds that are left matter little. Gives the search's last ring."""
    search, exits = team.search, team.exits[e, m]
    for step in range(8):
        team.pulls[step] = team.heaviest[step] = 0
    head, tail, distance, strongest = 0, begin(search, place(team, e, m), 0), 0, 0.0
    while head < tail and unweighed * _nearness(team, distance + 1) > strongest / 4:
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance + 1
        trace_ways(search, exits, head, tail)
        nearness = _nearness(team, distance)
        for i in range(head, tail):
            cell = search.queue[i] + 0
            if team.spare[cell]:
                unweighed -= team.spare[cell]
                theirs = distance_to(team.mates, cell) < distance
                pull = team.spare[cell] * nearness * (team.tune.share if theirs else 1.0)
                ways = search.ways[cell] + 0
                while ways:
                    step, ways = pop(ways)
                    team.pulls[step] += pull
                    strongest = max(strongest, team.pulls[step])
                    if pull > team.heaviest[step]:
                        team.heaviest[step], team.targets[step] = pull, cell
    return head, tail


@inline
def _quarry(team: Bundle, e: int, m: int) -> int:
    """The cell of the nearest hider in sight that the search has met."""
    quarry, nearest, chosen = NOWHERE, ANY_DISTANCE, 0
    for hider in range(team.sightings.shape[2]):
        cell = sighting(team, e, m, hider)
        shunned = team.chases[e, m] < 0 and hider == team.minds[e, m].level
        if (
            cell >= 0
            and 0 < distance_to(team.search, cell) < nearest
            and not (shunned and distance_to(team.search, cell) > 1)
        ):
            quarry, nearest, chosen = cell, distance_to(team.search, cell), hider
    if team.chases[e, m] < 0:
        team.chases[e, m] += 1
    elif quarry != NOWHERE:
        team.chases[e, m] += 1
        if team.chases[e, m] > team.tune.patience:
            team.chases[e, m], team.minds[e, m].level = -int(team.tune.shun), chosen
    elif team.chases[e, m]:
        team.chases[e, m] -= 1
    return quarry


@inline
def _cut_off(team: Bundle, e: int, m: int, quarry: int, head: int, tail: int) -> int:
    """Of the steps that close in, favours those that take most from the cells that the hider reaches first."""
    search, exits, escapes = team.search, team.exits[e, m], team.other
    ahead, gap = int(team.tune.ahead), distance_to(search, quarry)
    while head < tail and search.rings[search.queue[head]] <= gap + ahead:
        head, tail = tail, next_ring(search, exits, head, tail)
        trace_ways(search, exits, head, tail)
    for step in range(8):
        team.pulls[step], team.targets[step] = has(search.ways[quarry] + 0, step), quarry
    met = flood(escapes, exits, begin(escapes, quarry, 0), ahead)
    for i in range(met):
        cell = escapes.queue[i] + 0
        if distance_to(escapes, cell) <= min(distance_to(search, cell), distance_to(team.mates, cell) - 1):
            ways = np.int64(search.ways[cell] & search.ways[quarry])
            while ways:
                step, ways = pop(ways)
                team.pulls[step] += 1
    end(escapes, met)
    return tail


@inline
def _strongest(pulls: Any, choices: int, luck: Any) -> int:
    best = ties = 0
    for choice in range(choices):
        ties = 1 if pulls[choice] > pulls[best] else ties + (pulls[choice] == pulls[best])
        if pulls[choice] >= pulls[best] and not below(scramble(luck, -1 - choice), ties):
            best = choice
    return best


@inline
def _likeliest_shut_in(team: Bundle, e: int, m: int, low: int, high: int, to_beat: float) -> int:
    """The cell out of reach that pulls hardest, if all those cells together pull harder than the best step."""
    likeliest, most, total = NOWHERE, 0.0, 0.0
    for cell in range(low, high):
        if team.spare[cell] and not team.marks[e, m, cell] & REACHABLE:
            row, col = row_col(team, cell)
            distance = max(abs(row - team.places[e, m, 0]), abs(col - team.places[e, m, 1]))
            pull = team.spare[cell] * _nearness(team, distance + _BREACH_TICKS)
            total += pull
            if pull > most:
                likeliest, most = cell, pull
    return likeliest if total > to_beat else NOWHERE


@helper
def _face_the_odds(team: Bundle, e: int, m: int, luck: Any) -> None:
    """Faces the way that will show most odds from where its move ends, if any does."""
    mind, vision = team.minds[e, m], team.cones.shape[1] // 2
    eye = team.routes[e, m, mind.walked] + 0 if team.actions[e, m, 0] else place(team, e, m)
    top, left = row_col(team, eye)[0] - vision, row_col(team, eye)[1] - vision
    for way in range(8):
        team.pulls[way] = 0
    for i in range(max(-top, 0), min(2 * vision + 1, team.rows - top)):
        for j in range(max(-left, 0), min(2 * vision + 1, team.cols - left)):
            cell = cell_at(team, top + i, left + j)
            if team.spare[cell] and in_line(team, team.marks[e, m], eye, cell, vision):
                for way in range(8):
                    team.pulls[way] += team.spare[cell] * has(team.cones[1 + way, i] + 0, j)
    way = _strongest(team.pulls, 8, luck)
    if team.pulls[way]:
        face(team, e, m, 1 + way)
