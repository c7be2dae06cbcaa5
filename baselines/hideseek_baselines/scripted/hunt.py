"""The planner of `belief`. Each cell's odds pull on the first steps toward it, the nearer the harder."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, has, helper, inline, pop, random_below, random_word

from .breach import plan_breach
from .charts import NOWHERE, REACHABLE, any_cell, cell_at, on_map, place, row_col
from .chase import cut_off, feints, leaves_be, pick_quarry
from .hauling import carry_on
from .routes import face, on_route, plan_route, trace_route, use, walk_route
from .search import begin, distance_to, end, flood, next_ring, trace_ways
from .sweep import add_waiting, odds_of_waiting, set_aside
from .tracking import in_line, sees_mate, total_of

_BREACH_TICKS = 8  # What getting past a box is taken to add to the way.
_MATES_RANGE = 12  # How far from a mate in sight it leaves cells to that mate.
_MOST_TRUSTED = 3  # Steps toward far odds between two plans.
_MOST_BARREN = 4  # After so many barren ticks it keeps to its goal, as pulls can lead round in a circle.

# What is left of a cell's pull if a mate in sight is nearer, if it is in another's share of the map,
# and if it is of a hider that the member leaves be.
_IF_NEARER, _IF_OTHERS, _IF_LEFT_BE = 0.3, 0.03, 0.01


@helper
def plan_hunt(team: KernelArgs, e: int, m: int, luck: Any) -> tuple[int, int, float]:
    """Checks a spot, and plans a route unless the member hauls a box. Gives a span, and the route's pull.

    Until `follow_plan`, that span of `team.spare` holds the odds of all the hiders that it is after.
    """
    low, high, total = _sum_odds(team, e, m)
    _check_a_spot(team, e, m)
    mind, chase = team.minds[e, m], team.chases[e, m]
    if mind.walked < min(chase.trusted, mind.planned - 1) and on_route(team, e, m):
        return low, high, np.inf
    if _keeps_to_goal(team, e, m):
        if not on_route(team, e, m):
            plan_route(team, e, m, mind.goal, luck)
        return low, high, np.inf
    if team.places.shape[1] > 1 and not team.shared_sight:
        total = _take_share(team, m, low, high, total)
    mates = 0
    for mate in range(team.places.shape[1]):
        if sees_mate(team, e, m, mate):
            mates = begin(team.mates, place(team, e, mate), mates)
    mates = flood(team.mates, team.exits[e, m], mates, _MATES_RANGE)
    head, tail = _weigh_steps(team, e, m, total)
    quarry = pick_quarry(team, e, m)
    if quarry != NOWHERE:
        tail = cut_off(team, e, m, quarry, head, tail)
        team.hauls[e, m].left = 0
    step = _strongest(team.pulls, 8, luck)
    chase.trusted = 0
    if team.pulls[step] and not team.hauls[e, m].left:
        trace_route(team, e, m, team.targets[step], 1 << step, luck)
        chase.trusted = min(distance_to(team.search, team.targets[step]) // 3, _MOST_TRUSTED)
        if quarry != NOWHERE and feints(team, e, m, quarry, luck):
            trace_route(team, e, m, place(team, e, m), 0, luck)
    end(team.search, tail)
    end(team.mates, mates)
    return low, high, team.pulls[step]


@helper
def shift_boxes(team: KernelArgs, e: int, m: int, plan: tuple[int, int, float], luck: Any) -> bool:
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
def follow_plan(
    team: KernelArgs, e: int, m: int, plan: tuple[int, int, float], busy: bool, luck: Any
) -> None:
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
def _keeps_to_goal(team: KernelArgs, e: int, m: int) -> bool:
    mind = team.minds[e, m]
    if team.chases[e, m].barren < _MOST_BARREN or not mind.planned or team.hauls[e, m].left:
        return False
    return team.spare[mind.goal] > 0 and mind.goal != place(team, e, m)


@inline
def _nearness(distance: int, sweeping: bool) -> float:
    """A sweep minds near cells more: odds that stand still are dear to come back for."""
    return 1 / ((distance + 2.0) * (distance + 2.0) * (distance * distance if sweeping else 1))


@inline
def _sum_odds(team: KernelArgs, e: int, m: int) -> tuple[int, int, float]:
    """Gives the span of the sum, and its total."""
    low, high, total, waiting = len(team.spare), 0, 0.0, 0.0
    for hider in range(team.tracks.shape[2]):
        track, odds = team.tracks[e, m, hider], team.odds[e, m, hider]
        if track.high:
            low, high = min(low, track.low), max(high, track.high)
            weight = _IF_LEFT_BE if leaves_be(team, e, m, hider) else 1.0
            waits = weight * odds_of_waiting(team, e, track)
            if waits:
                waiting += set_aside(team, e, m, odds, waits)
            for cell in range(np.uint64(track.low), np.uint64(track.high)):
                team.spare[cell] += np.float32(weight) * odds[cell]
            total += weight
    team.chases[e, m].sweeping = waiting > total / 4 or not team.hider_speed
    if waiting:
        return 0, len(team.spare), total - waiting + add_waiting(team, e, m, waiting)
    return low, high, total


@inline
def _take_share(team: KernelArgs, m: int, low: int, high: int, total: float) -> float:
    """Members that cannot confer part the odds evenly from north to south. Gives the sum that is left."""
    width, share = team.search.width, total / team.places.shape[1]
    before = left = 0.0
    for first in range(low - low % width, high, width):
        odds = total_of(team.spare, first, first + width)
        if odds:
            own = max(min(before + odds, (m + 1) * share) - max(before, m * share), 0.0) / odds
            weight = own + (1 - own) * _IF_OTHERS
            for cell in range(np.uint64(first), np.uint64(first + width)):
                team.spare[cell] *= np.float32(weight)
            before, left = before + odds, left + weight * odds
    return left


@inline
def _check_a_spot(team: KernelArgs, e: int, m: int) -> None:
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
def _weigh_steps(team: KernelArgs, e: int, m: int, unweighed: float) -> tuple[int, int]:
    """Searches outward until the odds that are left could not outpull the best step. Gives the last ring."""
    search, exits = team.search, team.exits[e, m]
    for step in range(8):
        team.pulls[step] = team.heaviest[step] = 0
    head, tail, distance, strongest = 0, begin(search, place(team, e, m), 0), 0, 0.0
    sweeping = team.chases[e, m].sweeping != 0
    while head < tail and unweighed * _nearness(distance + 1, sweeping) > strongest:
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance + 1
        trace_ways(search, exits, head, tail)
        nearness = _nearness(distance, sweeping)
        for i in range(head, tail):
            cell = search.queue[i] + 0
            if team.spare[cell]:
                unweighed -= team.spare[cell]
                theirs = distance_to(team.mates, cell) < distance
                pull = team.spare[cell] * nearness * (_IF_NEARER if theirs else 1.0)
                ways = search.ways[cell] + 0
                while ways:
                    step, ways = pop(ways)
                    team.pulls[step] += pull
                    strongest = max(strongest, team.pulls[step])
                    if pull > team.heaviest[step]:
                        team.heaviest[step], team.targets[step] = pull, cell
    return head, tail


@inline
def _strongest(pulls: Any, choices: int, luck: Any) -> int:
    best = ties = 0
    for choice in range(choices):
        ties = 1 if pulls[choice] > pulls[best] else ties + (pulls[choice] == pulls[best])
        if pulls[choice] >= pulls[best] and not random_below(random_word(luck, -1 - choice), ties):
            best = choice
    return best


@inline
def _likeliest_shut_in(team: KernelArgs, e: int, m: int, low: int, high: int, to_beat: float) -> int:
    """The cell out of reach that pulls hardest, if all such cells together outpull the best step."""
    likeliest, most, total = NOWHERE, 0.0, 0.0
    for cell in range(low, high):
        if team.spare[cell] and not team.marks[e, m, cell] & REACHABLE:
            row, col = row_col(team, cell)
            distance = max(abs(row - team.places[e, m, 0]), abs(col - team.places[e, m, 1]))
            pull = team.spare[cell] * _nearness(distance + _BREACH_TICKS, False)
            total += pull
            if pull > most:
                likeliest, most = cell, pull
    return likeliest if total > to_beat else NOWHERE


@helper
def _face_the_odds(team: KernelArgs, e: int, m: int, luck: Any) -> None:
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
