"""The planner of `belief`. A step scores the probability of the cells it leads to, the nearer the more."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, has_bit, helper, inline, lanes, random_below, random_word

from ..navigation import (
    NOWHERE,
    REACHABLE,
    cell_at,
    on_route,
    own_cell,
    plan_route,
    random_cell,
    row_col,
    walk_route,
)
from ..navigation.breadth_first import (
    add_start,
    clear_search,
    distance_to,
    expand,
    first_steps,
    next_ring,
)
from ..navigation.known_map import on_map
from ..navigation.route_following import face, take_random_route, use
from .bayes_filter import roughly_sees, scale_span, sees_mate, sum_span, zero_span
from .belief_breach import plan_breach
from .belief_chase import LOOKAHEAD, cut_off, feints, is_ignored, pick_chased
from .belief_sweep import add_waiting, subtract_waiting, waiting_prob
from .box_hauling import continue_haul

_BREACH_TICKS = 8  # The assumed time to get past a box.
_MATES_RANGE = 12  # Within this distance of a mate in sight, a member leaves cells to that mate.
_MAX_TRUSTED_STEPS = 3  # The most steps toward a far goal between two plans.
_MAX_FRUITLESS_TICKS = 4  # After these the member keeps to its goal, as scores can lead it in a circle.

# Factors on a cell's score: if a mate in sight is nearer, if the cell is in another member's share of the
# map, and if the probability is of a hider that the member ignores.
_IF_NEARER, _IF_OTHERS, _IF_IGNORED = 0.3, 0.03, 0.01


@helper
def plan_search(team: KernelArgs, e: int, m: int, random_bits: Any) -> tuple[int, int, float]:
    """Checks a spot, and plans a route unless the member hauls a box. Returns a span and the route's score.

    Until `follow_plan`, that span of `team.scratch` holds the summed probabilities of all hiders.
    """
    low, high, total = _sum_probs(team, e, m)
    _check_a_spot(team, e, m)
    member, chase = team.members[e, m], team.chases[e, m]
    if member.route_index < min(chase.trusted_steps, member.route_length - 1) and on_route(team, e, m):
        return low, high, np.inf
    if _keeps_to_goal(team, e, m):
        if not on_route(team, e, m):
            plan_route(team, e, m, member.goal, random_bits)
        return low, high, np.inf
    if team.places.shape[1] > 1 and not team.shared_sight:
        total = _take_share(team, m, low, high, total)
    mates = 0
    for mate in range(team.places.shape[1]):
        if sees_mate(team, e, m, mate):
            mates = add_start(team.mates_search, own_cell(team, e, mate), mates)
    mates = expand(team.mates_search, team.exits[e, m], mates, LOOKAHEAD)
    tail, mates = _score_steps(team, e, m, total, mates)
    chased = pick_chased(team, e, m)
    if chased != NOWHERE:
        tail = cut_off(team, e, m, chased, tail)
        team.hauls[e, m].actions_left = 0
    step = _best_choice(team.step_scores, 8, random_bits)
    chase.trusted_steps = 0
    if team.step_scores[step] and not team.hauls[e, m].actions_left:
        take_random_route(team, e, m, team.step_targets[step], 1 << step, random_bits)
        chase.trusted_steps = min(distance_to(team.search, team.step_targets[step]) // 3, _MAX_TRUSTED_STEPS)
        if chased != NOWHERE and feints(team, e, m, chased, random_bits):
            take_random_route(team, e, m, own_cell(team, e, m), 0, random_bits)
    clear_search(team.search, tail)
    clear_search(team.mates_search, mates)
    return low, high, team.step_scores[step]


@helper
def clear_boxes(team: KernelArgs, e: int, m: int, plan: tuple[int, int, float], random_bits: Any) -> bool:
    """Works at getting past a box if the cells behind it score more. Returns whether that takes the turn."""
    haul = team.hauls[e, m]
    if not haul.actions_left and team.steps[e] >= haul.retry_step:
        shut_in = _likeliest_shut_in(team, e, m, plan[0], plan[1], plan[2])
        if shut_in != NOWHERE:
            plan_breach(team, e, m, shut_in, random_bits)
    if haul.actions_left and team.actions[e, m, team.use_part]:  # It checks a spot first.
        return True
    return continue_haul(team, e, m, False, random_bits)


@helper
def follow_plan(
    team: KernelArgs, e: int, m: int, plan: tuple[int, int, float], busy: bool, random_bits: Any
) -> None:
    """Walks the route. If no hider can be in reach, the member walks to random cells."""
    low, high, score = plan
    if not busy:
        if not score and (not on_route(team, e, m) or team.members[e, m].goal == own_cell(team, e, m)):
            plan_route(team, e, m, random_cell(team.marks[e, m], REACHABLE, random_bits), random_bits)
        if on_route(team, e, m):
            walk_route(team, e, m)
        if team.turn_part:
            _face_likeliest_way(team, e, m, random_bits)
    zero_span(team.scratch, low, high)


@inline
def _keeps_to_goal(team: KernelArgs, e: int, m: int) -> bool:
    member, is_fruitless = team.members[e, m], team.chases[e, m].fruitless_ticks >= _MAX_FRUITLESS_TICKS
    if not is_fruitless or not member.route_length or team.hauls[e, m].actions_left:
        return False
    return team.scratch[member.goal] > 0 and member.goal != own_cell(team, e, m)


@inline
def _distance_weight(distance: int, sweeping: bool) -> float:
    """In a sweep near cells count for more, because coming back for a hider that waits is costly."""
    return 1 / ((distance + 2.0) * (distance + 2.0) * (distance * distance if sweeping else 1))


@inline
def _sum_probs(team: KernelArgs, e: int, m: int) -> tuple[int, int, float]:
    """Sums all hiders' probabilities into `team.scratch`. Returns the span of the sum, and its total."""
    low, high, total, waiting = len(team.scratch), 0, 0.0, 0.0
    for hider in range(team.tracks.shape[2]):
        track, probs = team.tracks[e, m, hider], team.probs[e, m, hider]
        if track.high:
            low, high = min(low, track.low), max(high, track.high)
            weight = _IF_IGNORED if is_ignored(team, e, m, hider) else 1.0
            waits = weight * waiting_prob(team, e, track)
            if waits:
                waiting += subtract_waiting(team, e, m, probs, waits)
            for cell in range(track.low & ~7, track.high, 8):
                summed = lanes.load(team.scratch, cell, 8) + lanes.load(probs, cell, 8) * weight
                lanes.store(team.scratch, cell, summed)
            total += weight
    team.chases[e, m].sweeping = waiting > total / 4 or not team.hider_speed
    if waiting:
        return 0, len(team.scratch), total - waiting + add_waiting(team, e, m, waiting)
    return low, high, total


@inline
def _take_share(team: KernelArgs, m: int, low: int, high: int, total: float) -> float:
    """Members that share no sight split the probability from north to south. Returns what this one keeps."""
    width, share = team.search.width, total / team.places.shape[1]
    before = left = 0.0
    for first in range(low & -width, high, width):
        in_row = sum_span(team.scratch, first, first + width)
        if in_row:
            own = max(min(before + in_row, (m + 1) * share) - max(before, m * share), 0.0) / in_row
            weight = own + (1 - own) * _IF_OTHERS
            scale_span(team.scratch, first, first + width, weight)
            before, left = before + in_row, left + weight * in_row
    return left


@inline
def _check_a_spot(team: KernelArgs, e: int, m: int) -> None:
    team.checked[e, m], most = NOWHERE, 0.0
    for target in range(len(team.spot_offsets)):
        row = team.places[e, m, 0] + team.spot_offsets[target, 0]
        col = team.places[e, m, 1] + team.spot_offsets[target, 1]
        if on_map(team, row, col):
            spot = cell_at(team, row, col)
            if team.scratch[spot] > most and use(team, e, m, team.first_spot_use + target):
                team.checked[e, m], most = spot, team.scratch[spot]
    if most:
        team.scratch[team.checked[e, m]] = 0


@helper
def _score_steps(team: KernelArgs, e: int, m: int, unscored: float, mates: int) -> tuple[int, int]:
    """Searches outward until the unscored probability could not beat the best step.

    The search from the mates keeps pace, up to their range. Returns the tails of both.
    """
    search, exits, sweeping = team.search, team.exits[e, m], team.chases[e, m].sweeping != 0
    scores = top_scores = lanes.repeat(0.0, 8)  # By step: the sum over its cells, and its best cell's.
    targets = lanes.repeat(0, 8)
    head, tail, distance = 0, add_start(search, own_cell(team, e, m), 0), 0
    while head < tail and unscored * _distance_weight(distance + 1, sweeping) > lanes.greatest(scores):
        if mates and LOOKAHEAD < distance <= _MATES_RANGE:
            mates = expand(team.mates_search, exits, mates, distance)
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance + 1
        distance_weight = _distance_weight(distance, sweeping)
        for i in range(head, tail):
            cell = search.queue[i] + 0
            unscored -= team.scratch[cell]
            score = team.scratch[cell] * distance_weight
            if mates and distance_to(team.mates_search, cell) < distance:
                score *= _IF_NEARER
            by_step = lanes.where(lanes.from_bits(first_steps(search, cell)), lanes.repeat(score, 8), 0)
            scores += by_step
            targets = lanes.where(by_step > top_scores, lanes.repeat(cell, 8), targets)
            top_scores = lanes.where(by_step > top_scores, by_step, top_scores)
    lanes.store(team.step_scores, 0, scores)
    lanes.store(team.step_targets, 0, targets)
    return tail, mates


@inline
def _best_choice(scores: Any, choices: int, random_bits: Any) -> int:
    """The index of the highest score, with ties broken at random."""
    best = ties = 0
    for choice in range(choices):
        ties = 1 if scores[choice] > scores[best] else ties + (scores[choice] == scores[best])
        if scores[choice] >= scores[best] and not random_below(random_word(random_bits, -1 - choice), ties):
            best = choice
    return best


@inline
def _likeliest_shut_in(team: KernelArgs, e: int, m: int, low: int, high: int, to_beat: float) -> int:
    """The unreachable cell with the highest score, if all such cells together beat the best step."""
    likeliest, most, total = NOWHERE, 0.0, 0.0
    for cell in range(low, high):
        if team.scratch[cell] and not team.marks[e, m, cell] & REACHABLE:
            row, col = row_col(team, cell)
            distance = max(abs(row - team.places[e, m, 0]), abs(col - team.places[e, m, 1]))
            score = team.scratch[cell] * _distance_weight(distance + _BREACH_TICKS, False)
            total += score
            if score > most:
                likeliest, most = cell, score
    return likeliest if total > to_beat else NOWHERE


@helper
def _face_likeliest_way(team: KernelArgs, e: int, m: int, random_bits: Any) -> None:
    """Faces the way that shows most probability from where the member's move ends, if any shows some."""
    member, vision = team.members[e, m], team.view_cones.shape[1] // 2
    eye = team.routes[e, m, member.route_index] + 0 if team.actions[e, m, 0] else own_cell(team, e, m)
    top, left = row_col(team, eye)[0] - vision, row_col(team, eye)[1] - vision
    for direction in range(8):
        team.step_scores[direction] = 0
    for i in range(max(-top, 0), min(2 * vision + 1, team.rows - top)):
        for j in range(max(-left, 0), min(2 * vision + 1, team.cols - left)):
            cell = cell_at(team, top + i, left + j)
            if team.scratch[cell] and roughly_sees(team, team.marks[e, m], eye, cell, vision):
                for direction in range(8):
                    in_cone = has_bit(team.view_cones[1 + direction, i] + 0, j)
                    team.step_scores[direction] += team.scratch[cell] * in_cone
    direction = _best_choice(team.step_scores, 8, random_bits)
    if team.step_scores[direction]:
        face(team, e, m, 1 + direction)
