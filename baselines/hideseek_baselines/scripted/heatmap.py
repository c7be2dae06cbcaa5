"""`heatmap`, the grid game's seeker: the shortest path to the nearest of the hottest cells."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline, lanes, random_word

from ..navigation import (
    NOWHERE,
    REACHABLE,
    SPOT,
    NavigatingPolicy,
    begin_turn,
    cell_at,
    on_route,
    own_cell,
    plan_route,
    random_cell,
    turn_random_bits,
    update_known_map,
    use_spot,
    walk_route,
)
from ..navigation.grids import GOAL
from ..navigation.navigating_policy import has_choice

MIN_HEAT = -128
# Flares of a hider that it cannot reach could hold the seeker for ever. So once in this many ticks it
# heads for any of the hottest cells, however far.
FAR_TRIP_TICKS = 250


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            if begin_turn(team, e, m):
                team.members[e, m].destination = NOWHERE
            if has_choice(team, e, m):
                _head_for_heat(team, e, m)


class Heatmap(NavigatingPolicy):
    """Walks to the nearest of the hottest cells that it can reach, and checks it if it is a spot."""

    roles = ("seeker",)
    kernel = _seek
    thread_safe = True
    member_fields = ("destination",)  # The far cell that it keeps to over many routes, or NOWHERE.


@inline
def _head_for_heat(team: KernelArgs, e: int, m: int) -> None:
    member, marks, random_bits = team.members[e, m], team.marks[e, m], turn_random_bits(team, e, m)
    map_changed = update_known_map(team, e, m)
    if team.cols >= 32:
        hottest, new_goals = _mark_hottest(team, e, m, lanes.repeat(np.int8(MIN_HEAT), 32))
    elif team.cols >= 8:
        hottest, new_goals = _mark_hottest(team, e, m, lanes.repeat(np.int8(MIN_HEAT), 8))
    else:
        hottest, new_goals = _mark_hottest(team, e, m, lanes.repeat(np.int8(MIN_HEAT), 1))
    destination = member.destination
    if destination != NOWHERE and (destination == own_cell(team, e, m) or not marks[destination] & GOAL):
        member.destination = NOWHERE
    is_due = member.step % FAR_TRIP_TICKS == FAR_TRIP_TICKS - 1
    if member.destination == NOWHERE and (hottest == MIN_HEAT or is_due):
        member.destination, member.route_length = random_cell(marks, GOAL, random_word(random_bits, 0)), 0
    # Unless a goal is added, the nearest goal stays the nearest, so the route holds.
    if map_changed or new_goals or not on_route(team, e, m) or not marks[member.goal] & GOAL:
        plan_route(team, e, m, member.destination, random_bits)
    if marks[member.goal] & SPOT:
        use_spot(team, e, m, member.goal)
    walk_route(team, e, m)


@inline
def _mark_hottest(team: KernelArgs, e: int, m: int, most: Any) -> tuple[int, bool]:
    """Marks the hottest reachable cells as GOAL, and no others. Returns their heat, and whether any is new.

    It takes as many cells at once as `most` has lanes. The last group of a row may overlap the one before.
    """
    count, new = lanes.count(most), lanes.repeat(np.uint8(0), most)
    for row in range(team.rows):
        for group in range(0, team.cols, count):
            col = min(group, team.cols - count)
            marks = lanes.load(team.marks, (e, m, cell_at(team, row, col)), most)
            heat = lanes.load(team.heat, (e, m, row, col), most)
            most = lanes.where((marks & REACHABLE == REACHABLE) & (heat > most), heat, most)
    hottest = lanes.greatest(most)
    for row in range(team.rows):
        for group in range(0, team.cols, count):
            col = min(group, team.cols - count)
            marks = lanes.load(team.marks, (e, m, cell_at(team, row, col)), most)
            is_hottest = lanes.load(team.heat, (e, m, row, col), most) == hottest
            marked = lanes.where((marks & REACHABLE == REACHABLE) & is_hottest, marks | GOAL, marks & ~GOAL)
            lanes.store(team.marks, (e, m, cell_at(team, row, col)), marked)
            new |= lanes.where(marks < marked, marked, 0)
    return hottest + 0, lanes.greatest(new) > 0
