"""`coldest`, the grid game's hider: the path of least heat to the coldest cells."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline, pop_bit, random_below, random_word
from hideseek_env.view import TeamView

from ..navigation import (
    REACHABLE,
    NavigatingPolicy,
    begin_turn,
    on_route,
    own_cell,
    plan_route,
    random_cell,
    row_col,
    turn_random_bits,
    update_known_map,
    walk_route,
)
from ..navigation.binary_heap import heap_pop, heap_push
from ..navigation.breadth_first import RING, add_start, clear_search
from ..navigation.navigating_policy import has_choice
from ..navigation.route_following import take_found_route
from .object_hiding import OBJECT_FIELDS, hide_objects, object_args, reset_object_fields

MAX_HEAT = 127

# A heap item is a path's heat, then random bits that break ties, then the cell where it ends.
_CELL_BITS, _TIE_BITS = 25, 8


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            if begin_turn(team, e, m):
                team.members[e, m].target_heat = 0
                reset_object_fields(team.members[e, m])
            if has_choice(team, e, m):
                map_changed, random_bits = update_known_map(team, e, m), turn_random_bits(team, e, m)
                if team.objects:
                    hide_objects(team, e, m, map_changed, random_bits)
                else:
                    _head_for_cold(team, e, m, map_changed, random_bits)


class Coldest(NavigatingPolicy):
    """Walks to the coldest cells that it can reach, where entering a cell costs its heat."""

    roles = ("hider",)
    kernel = _hide
    thread_safe = True
    member_fields = (*OBJECT_FIELDS, "target_heat")

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        args = super().kernel_args(view)
        return {
            **args,
            **object_args(view),
            "heap": np.zeros(len(args["search"].queue) + 1, np.int64),
        }


@inline
def _head_for_cold(team: KernelArgs, e: int, m: int, map_changed: bool, random_bits: Any) -> None:
    member = team.members[e, m]
    if map_changed:
        member.target_heat = 0
    # A hider's heat never falls, so the target holds until a search finds no cell that cold.
    while member.target_heat < MAX_HEAT and not _plan_coldest_route(team, e, m, random_bits):
        member.route_length = 0
    if member.target_heat == MAX_HEAT and (not on_route(team, e, m) or member.goal == own_cell(team, e, m)):
        target = random_cell(team.marks[e, m], REACHABLE, random_word(random_bits, 0))
        plan_route(team, e, m, target, random_bits)
    walk_route(team, e, m)


@inline
def _heat(team: KernelArgs, e: int, m: int, cell: int) -> int:
    row, col = row_col(team, cell)
    return team.heat[e, m, row, col] + 0


@helper
def _plan_coldest_route(team: KernelArgs, e: int, m: int, random_bits: Any) -> bool:
    """Runs Dijkstra's search for a cell at the target heat, and returns whether it found one.

    If not, it raises the target to the least heat that it met. A cell costs the same from every side, so
    the first path to reach it is its best.
    """
    member, exits, search = team.members[e, m], team.exits[e, m], team.search
    start = team.heap[0] = own_cell(team, e, m)
    least = _heat(team, e, m, start)
    team.candidates[0], goals = start, 1 if least <= member.target_heat else 0
    size = tail = add_start(search, start, 0)
    while size and not goals:
        item, size = heap_pop(team.heap, size)
        cost, cell = item >> _CELL_BITS + _TIE_BITS, item & (1 << _CELL_BITS) - 1
        ties, steps = np.int64(random_word(random_bits, cell)), exits[cell] + 0
        while steps:
            step, steps = pop_bit(steps)
            near = cell + search.strides[step]
            if not search.rings[near]:
                search.queue[tail], search.came_from[near] = near, cell
                search.rings[near], heat = search.rings[cell] + RING, _heat(team, e, m, near)
                tail, least = tail + 1, min(least, heat)
                team.candidates[goals] = near
                goals += heat <= member.target_heat
                order = (cost + heat) << _TIE_BITS | (ties >> _TIE_BITS * step) & (1 << _TIE_BITS) - 1
                size = heap_push(team.heap, size, order << _CELL_BITS | near)
    if goals:
        take_found_route(team, e, m, team.candidates[random_below(random_bits, goals)] + 0)
    else:
        member.target_heat = least
    clear_search(search, tail)
    return goals > 0
