"""Finds the loops that `evader` can run round for ever, and each cell's distance from one.

A cell is a corner if a neighbour reaches all that it reaches: a seeker there leaves a hider no escape.
Corners are peeled off until there is none, and the cells that remain lie on loops.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import (
    KernelArgs,
    count_bits,
    has_bit,
    helper,
    inline,
    load_word,
    pop_bit,
    store_word,
)

from ..navigation import REACHABLE, cell_at, is_free, row_col
from ..navigation.breadth_first import STEPS, add_start, clear_search, distance_to, expand
from ..navigation.known_map import on_map

NO_LOOP = 30  # Distances to a loop are capped at this.


def _covered_steps() -> np.ndarray:
    """By a step and the exits of the cell that it leads to: the steps that a seeker on that cell covers."""
    same = (STEPS[:, None, None] + STEPS[None, :, None] == STEPS[None, None, :]).all(axis=-1)
    exits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    covered = np.einsum("xj,ijk->ixk", exits, same) + np.eye(8, dtype=int)[:, None]
    return np.packbits(covered > 0, axis=-1, bitorder="little")[..., 0]


_COVERED = _covered_steps()


@helper
def find_loops(team: KernelArgs, e: int, m: int) -> None:
    """Fills in the member's `loop_distances`."""
    for mate in range(m):
        if team.loops_found[e, mate] and _knows_the_same_map(team, e, m, mate):
            for cell in range(0, team.marks.shape[2], 8):
                store_word(team.loop_distances, (e, m, cell), load_word(team.loop_distances, (e, mate, cell)))
            return
    marks, remaining, search = team.marks[e, m], team.loop_distances[e, m], team.other_search
    for cell in range(len(remaining)):  # Until the end, it holds the exits to cells that are not peeled off.
        remaining[cell] = team.exits[e, m, cell] if marks[cell] & REACHABLE else 0
    _peel(search, remaining)
    if team.simultaneous:  # A hider that chooses before the seeker moves gains nothing by a pillar.
        for cell in range(len(remaining)):
            if count_bits(remaining[cell] + 0) == 2 and _circles_pillar(team, marks, remaining, cell):
                _remove(search, remaining, cell, 0)
        _peel(search, remaining)
    tail = 0
    for cell in range(len(remaining)):
        if remaining[cell]:
            tail = add_start(search, cell, tail)
    tail = expand(search, team.exits[e, m], tail, NO_LOOP)
    for cell in range(len(remaining)):
        remaining[cell] = min(distance_to(search, cell), NO_LOOP)
    clear_search(search, tail)


@inline
def _knows_the_same_map(team: KernelArgs, e: int, m: int, mate: int) -> bool:
    differences = 0
    for cell in range(0, team.marks.shape[2], 8):
        differences |= load_word(team.marks, (e, m, cell)) ^ load_word(team.marks, (e, mate, cell))
    return not differences


@helper
def _peel(search: KernelArgs, remaining: Any) -> None:
    """Removes corners from the walls inward, so that loops lie clear of walls. The queue is a ring buffer."""
    head = tail = 0
    for cell in range(len(remaining)):
        if 0 < remaining[cell] < 255:
            tail = add_start(search, cell, tail)
    while head < tail:
        cell = search.queue[head & (len(search.rings) - 1)] + 0
        head, search.rings[cell], steps = head + 1, 0, remaining[cell] + 0
        while steps:
            step, steps = pop_bit(steps)
            if not (remaining[cell] + 0) & ~(_COVERED[step, remaining[cell + search.strides[step]]] + 0):
                tail = _remove(search, remaining, cell, tail)
                break


@inline
def _remove(search: KernelArgs, remaining: Any, cell: int, tail: int) -> int:
    """Takes a cell out and, while a peeling is under way, queues its neighbours to be looked at again."""
    steps, remaining[cell] = remaining[cell] + 0, 0
    while steps:
        step, steps = pop_bit(steps)
        near = cell + search.strides[step]
        remaining[near] &= ~(1 << (step + 4) % 8)
        if tail and not search.rings[near]:
            search.queue[tail & (len(search.rings) - 1)], search.rings[near] = near, 1
            tail += 1
    return tail


@inline
def _circles_pillar(team: KernelArgs, marks: Any, remaining: Any, cell: int) -> bool:
    """Whether the cell is one of four that make a loop round a single blocker."""
    row, col = row_col(team, cell)
    for step in range(0, 8, 2):
        r, c = row + 2 * STEPS[step, 0], col + 2 * STEPS[step, 1]
        both_sides = has_bit(remaining[cell] + 0, step + 1) & has_bit(remaining[cell] + 0, (step + 7) % 8)
        if both_sides and on_map(team, r, c) and not is_free(team, marks, (row + r) // 2, (col + c) // 2):
            back = remaining[cell_at(team, r, c)] + 0
            return has_bit(back, (step + 3) % 8) & has_bit(back, (step + 5) % 8) > 0
    return False
