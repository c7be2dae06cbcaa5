"""`coldest`, the grid game's hider: the path of least heat to the coldest cells."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline, pop, random_below, random_word
from hideseek_env.view import TeamView

from .charts import REACHABLE, any_cell, place, row_col, update_chart
from .heap import pop_least, push
from .objects import hide_objects, object_members
from .routes import ROUTE_CELLS, on_route, plan_route, walk_route
from .walker import Walker, begin_turn, has_choice, luck_of

MOST_HEAT = 127

# A heap item is a path's heat, then random bits that break ties, then the cell where it ends.
_CELL_BITS, _TIE_BITS = 25, 8


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            begin_turn(team, e, m)
            if has_choice(team, e, m):
                redrawn, luck = update_chart(team, e, m), luck_of(team, e, m)
                if team.objects:
                    hide_objects(team, e, m, redrawn, luck)
                else:
                    _head_for_cold(team, e, m, redrawn, luck)


class Coldest(Walker):
    """Walks to the coldest cells that it can reach, where entering a cell costs its heat."""

    roles = ("hider",)
    kernel = _hide

    def members(self, view: TeamView) -> dict[str, Any]:
        members = super().members(view)
        return {
            **members,
            **object_members(view),
            "heap": np.zeros(len(members["search"].queue) + 1, np.int64),
        }


@inline
def _head_for_cold(team: KernelArgs, e: int, m: int, redrawn: bool, luck: Any) -> None:
    mind = team.minds[e, m]
    if redrawn:
        mind.level = 0
    # A hider's heat never falls, so the least is what it was until a search finds no such cell.
    while mind.level < MOST_HEAT and not _plan_coldest_route(team, e, m, luck):
        mind.planned = 0
    if mind.level == MOST_HEAT and (not on_route(team, e, m) or mind.goal == place(team, e, m)):
        plan_route(team, e, m, any_cell(team.marks[e, m], REACHABLE, random_word(luck, 0)), luck)
    walk_route(team, e, m)


@inline
def _heat(team: KernelArgs, e: int, m: int, cell: int) -> int:
    row, col = row_col(team, cell)
    return team.heat[e, m, row, col] + 0


@helper
def _plan_coldest_route(team: KernelArgs, e: int, m: int, luck: Any) -> bool:
    """Dijkstra's search for a cell at the mind's level. Failing that, it raises the level to the least heat.

    A cell costs the same from every side, so the first path to touch it is its best.
    """
    mind, exits, met, came_from = team.minds[e, m], team.exits[e, m], team.search.queue, team.search.rings
    start = met[0] = team.heap[0] = place(team, e, m)
    came_from[start] = start + 1  # 0 is a cell not met.
    least = _heat(team, e, m, start)
    team.choices[0], goals = start, 1 if least <= mind.level else 0
    size = count = 1
    while size and not goals:
        item, size = pop_least(team.heap, size)
        cost, cell = item >> _CELL_BITS + _TIE_BITS, item & (1 << _CELL_BITS) - 1
        ties, steps = np.int64(random_word(luck, cell)), exits[cell] + 0
        while steps:
            step, steps = pop(steps)
            near = cell + team.search.strides[step]
            if not came_from[near]:
                came_from[near], met[count], heat = cell + 1, near, _heat(team, e, m, near)
                count, least = count + 1, min(least, heat)
                team.choices[goals] = near
                goals += heat <= mind.level
                order = (cost + heat) << _TIE_BITS | (ties >> _TIE_BITS * step) & (1 << _TIE_BITS) - 1
                size = push(team.heap, size, order << _CELL_BITS | near)
    if goals:
        _trace_route(team, e, m, team.choices[random_below(luck, goals)])
    else:
        mind.level = least
    for i in range(count):
        came_from[met[i]] = 0
    return goals > 0


@inline
def _trace_route(team: KernelArgs, e: int, m: int, goal: int) -> None:
    mind, came_from, cell, length = team.minds[e, m], team.search.rings, goal, 1
    while came_from[cell] != cell + 1:
        cell, length = came_from[cell] - 1, length + 1
    mind.goal, mind.walked, mind.planned, cell = goal, 0, min(length, ROUTE_CELLS), goal
    for distance in range(length - 1, -1, -1):
        if distance < ROUTE_CELLS:
            team.routes[e, m, distance] = cell
        cell = came_from[cell] - 1
