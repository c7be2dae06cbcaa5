"""Breadth-first search over a chart's exits, ring by ring.

A search holds `queue`, the cells met, nearest first; `rings`, each cell's distance + 1, or 0 if it was
not met; and `ways`, the set of first steps that begin a shortest path to it. Whoever runs one ends it.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, has, helper, inline, offsets, pop

STEPS = offsets(1)[1:].astype(np.int64)
ANY_DISTANCE = 1 << 30


def new_search(rows: int, width: int) -> KernelArgs:
    size = 1 << (rows * width - 1).bit_length()
    queue, rings, ways = np.zeros(size, np.uint32), np.zeros(size, np.int32), np.zeros(size, np.uint8)
    return KernelArgs(queue=queue, rings=rings, ways=ways, width=width, strides=STEPS @ [width, 1])


@inline
def _around(search: KernelArgs, cell: int, step: int) -> Any:
    """A neighbour's index, safe to read whether or not the step is an exit, and unsigned for speed."""
    return np.uint64((cell + STEPS[step, 0] * search.width + STEPS[step, 1]) & (len(search.rings) - 1))


@inline
def begin(search: KernelArgs, cell: int, tail: int) -> int:
    """Adds a start to the `tail` that there are, and gives their number."""
    if search.rings[cell]:
        return tail
    search.queue[tail], search.rings[cell], search.ways[cell] = cell, 1, 0
    return tail + 1


@helper
def next_ring(search: KernelArgs, exits: Any, head: int, tail: int) -> int:
    """Queues the cells one step beyond `queue[head:tail]`, and gives the new tail."""
    queue, rings = search.queue, search.rings
    ring = rings[queue[head]] + 1
    for i in range(head, tail):
        cell, unmet = queue[np.uint64(i)], 0
        for step in range(8):
            unmet |= (rings[_around(search, cell, step)] == 0) << step
        unmet &= exits[cell]
        while unmet:
            step, unmet = pop(unmet)
            near = np.uint64(cell + search.strides[np.uint64(step)])
            queue[np.uint64(tail)], rings[near] = near, ring
            tail += 1
    return tail


@helper
def trace_ways(search: KernelArgs, exits: Any, head: int, tail: int) -> None:
    """Fills in the ways of `queue[head:tail]`, given those of all nearer cells. There must be one start."""
    for i in range(head, tail):
        cell, ways = search.queue[np.uint64(i)], 0
        ring, steps = search.rings[cell], exits[cell] + 0
        for step in range(8):
            near = _around(search, cell, step)
            ways |= search.ways[near] & -(has(steps, step) & (search.rings[near] == ring - 1))
        if ring == 2:
            for step in range(8):
                ways |= (search.queue[0] + search.strides[step] == cell) << step
        search.ways[cell] = ways


@helper
def flood(search: KernelArgs, exits: Any, tail: int, distance: int) -> int:
    """Goes on from the starts to the cells within a distance, and gives the new tail."""
    head = 0
    while head < tail and distance:
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance - 1
    return tail


@inline
def distance_to(search: KernelArgs, cell: int) -> int:
    return search.rings[cell] - 1 if search.rings[cell] else ANY_DISTANCE


@helper
def end(search: KernelArgs, tail: int) -> None:
    for i in range(tail):
        search.rings[search.queue[i]] = 0
