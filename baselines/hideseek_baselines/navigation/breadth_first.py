"""The breadth-first search that all players use. It runs in kernels, one ring of cells at a time.

A cell is one number, `row * width + col`. Its entry in `exits` has a bit for each of the eight `STEPS` that
is legal from there. `tail` is the number of cells reached so far, and `head` is where the last ring begins.
Whoever runs a search must call `clear_search` before the next one.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, has_bit, helper, inline, move_offsets, pop_bit

STEPS = move_offsets(1)[1:].astype(np.int64)  # N, NE, E, SE, S, SW, W, NW: step `i` is move `i + 1`.
UNREACHABLE = 1 << 30  # The distance of a cell that a search has not reached.
NO_LIMIT = UNREACHABLE
_DIAGONAL_STEPS = 0b10101010


def new_search(rows: int, width: int) -> KernelArgs:
    """Returns the work space of a search."""
    size = 1 << (rows * width - 1).bit_length()
    return KernelArgs(
        queue=np.zeros(size, np.uint32),  # The cells reached, nearest first.
        rings=np.zeros(size, np.int32),  # Each cell's distance + 1, or 0 if it has not been reached.
        came_from=np.zeros(size, np.uint32),  # See `next_ring_with_routes`.
        first_steps=np.zeros(size, np.uint8),  # See `trace_first_steps`.
        width=width,
        strides=STEPS @ [width, 1],  # What each step adds to a cell's number.
    )


@inline
def _wrapped_neighbour(search: KernelArgs, cell: int, step: int) -> Any:
    """An index that is safe to read whether or not the step is legal. It is unsigned for speed."""
    return np.uint64((cell + STEPS[step, 0] * search.width + STEPS[step, 1]) & (len(search.rings) - 1))


@inline
def add_start(search: KernelArgs, cell: int, tail: int) -> int:
    """Adds a cell at distance 0, and returns the new tail."""
    if search.rings[cell]:
        return tail
    search.queue[tail], search.rings[cell], search.first_steps[cell] = cell, 1, 0
    return tail + 1


@helper
def next_ring(search: KernelArgs, exits: Any, head: int, tail: int) -> int:
    """Queues the cells one step beyond `queue[head:tail]`, and returns the new tail."""
    return _next_ring(search, exits, head, tail, False)


@helper
def next_ring_with_routes(search: KernelArgs, exits: Any, head: int, tail: int) -> int:
    """Also notes where each cell `came_from`. It tries straight steps first, so routes do not zigzag."""
    return _next_ring(search, exits, head, tail, True)


@inline
def _next_ring(search: KernelArgs, exits: Any, head: int, tail: int, with_routes: bool) -> int:
    queue, rings = search.queue, search.rings
    ring = rings[queue[head]] + 1
    for i in range(head, tail):
        cell, steps = queue[np.uint64(i)], 0
        for step in range(8):
            steps |= (rings[_wrapped_neighbour(search, cell, step)] == 0) << step
        steps &= exits[cell]
        if with_routes:
            steps += (steps & _DIAGONAL_STEPS) * 255  # Moves them up a byte, so that they are popped last.
        while steps:
            step, steps = pop_bit(steps)
            near = np.uint64(cell + search.strides[np.uint64(step & 7 if with_routes else step)])
            queue[np.uint64(tail)], rings[near] = near, ring
            if with_routes:
                search.came_from[near] = cell
            tail += 1
    return tail


@helper
def expand(search: KernelArgs, exits: Any, tail: int, distance: int) -> int:
    """Searches from the starts to all cells within a distance, and returns the new tail."""
    head = 0
    while head < tail and distance:
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance - 1
    return tail


@inline
def search_from(search: KernelArgs, exits: Any, cell: int, distance: int) -> int:
    """Searches from one cell to all within a distance, and returns their number."""
    return expand(search, exits, add_start(search, cell, 0), distance)


@helper
def trace_first_steps(search: KernelArgs, exits: Any, head: int, tail: int) -> None:
    """Notes, for each cell of `queue[head:tail]`, the set of steps that begin a shortest path to it.

    The search must have one start, and all nearer cells must have been traced.
    """
    for i in range(head, tail):
        cell, first_steps = search.queue[np.uint64(i)], 0
        ring, steps = search.rings[cell], exits[cell] + 0
        for step in range(8):
            near = _wrapped_neighbour(search, cell, step)
            is_nearer = has_bit(steps, step) & (search.rings[near] == ring - 1)
            first_steps |= search.first_steps[near] & -is_nearer
        if ring == 2:
            for step in range(8):
                first_steps |= (search.queue[0] + search.strides[step] == cell) << step
        search.first_steps[cell] = first_steps


@inline
def distance_to(search: KernelArgs, cell: int) -> int:
    return search.rings[cell] - 1 if search.rings[cell] else UNREACHABLE


@helper
def clear_search(search: KernelArgs, tail: int) -> None:
    for i in range(tail):
        search.rings[search.queue[i]] = 0
