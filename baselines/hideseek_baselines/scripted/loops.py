"""Which cells lie on loops that a hider can run round for ever, and how deep in a dead end the rest are.

A cell is a corner if a neighbour reaches all that it reaches: a seeker there leaves a hider no escape.
Peeling corners off until none is left lays the loops bare.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, count, has, helper, inline, pop

from .charts import REACHABLE, cell_at, is_free, on_map, row_col
from .search import STEPS, begin, distance_to, end, flood

NO_LOOP = 30  # The depth of a cell that is at least so far from any loop.


def _covered() -> np.ndarray:
    """For a step, and the exits of the cell that it leads to, the steps to cells that it is or reaches."""
    same = (STEPS[:, None, None] + STEPS[None, :, None] == STEPS[None, None, :]).all(axis=-1)
    exits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    covered = np.einsum("xj,ijk->ixk", exits, same) + np.eye(8, dtype=int)[:, None]
    return np.packbits(covered > 0, axis=-1, bitorder="little")[..., 0]


_COVERED = _covered()


@helper
def chart_loops(team: KernelArgs, e: int, m: int) -> None:
    """Fills in the member's `depths`: each cell's distance from a loop."""
    marks, left, search = team.marks[e, m], team.depths[e, m], team.other
    for cell in range(len(left)):  # For now, the exits to the cells that are not peeled off.
        left[cell] = team.exits[e, m, cell] if marks[cell] & REACHABLE else 0
    _peel(search, left)
    if team.lead:  # A hider that must choose before the seeker has moved gains nothing by a pillar.
        for cell in range(len(left)):
            if count(left[cell] + 0) == 2 and _circles_pillar(team, marks, left, cell):
                _remove(search, left, cell, 0)
        _peel(search, left)
    tail = 0
    for cell in range(len(left)):
        if left[cell]:
            tail = begin(search, cell, tail)
    tail = flood(search, team.exits[e, m], tail, NO_LOOP)
    for cell in range(len(left)):
        left[cell] = min(distance_to(search, cell), NO_LOOP)
    end(search, tail)


@helper
def _peel(search: KernelArgs, left: Any) -> None:
    """Works inward from the walls, so that loops come to lie clear of them. The queue is a circle."""
    head = tail = 0
    for cell in range(len(left)):
        if 0 < left[cell] < 255:
            tail = begin(search, cell, tail)
    while head < tail:
        cell = search.queue[head & (len(search.queue) - 1)] + 0
        head, search.rings[cell], steps = head + 1, 0, left[cell] + 0
        while steps:
            step, steps = pop(steps)
            if not (left[cell] + 0) & ~(_COVERED[step, left[cell + search.strides[step]]] + 0):
                tail = _remove(search, left, cell, tail)
                break


@inline
def _remove(search: KernelArgs, left: Any, cell: int, tail: int) -> int:
    """Takes a cell out and, while a peeling is under way, queues its neighbours to be looked at again."""
    steps, left[cell] = left[cell] + 0, 0
    while steps:
        step, steps = pop(steps)
        near = cell + search.strides[step]
        left[near] &= ~(1 << (step + 4) % 8)
        if tail and not search.rings[near]:
            search.queue[tail & (len(search.queue) - 1)], search.rings[near] = near, 1
            tail += 1
    return tail


@inline
def _circles_pillar(team: KernelArgs, marks: Any, left: Any, cell: int) -> bool:
    """Whether the cell is one of four that make a loop round a single blocker."""
    row, col = row_col(team, cell)
    for step in range(0, 8, 2):
        r, c = row + 2 * STEPS[step, 0], col + 2 * STEPS[step, 1]
        both_sides = has(left[cell] + 0, step + 1) & has(left[cell] + 0, (step + 7) % 8)
        if both_sides and on_map(team, r, c) and not is_free(team, marks, (row + r) // 2, (col + c) // 2):
            back = left[cell_at(team, r, c)] + 0
            return has(back, (step + 3) % 8) & has(back, (step + 5) % 8) > 0
    return False
