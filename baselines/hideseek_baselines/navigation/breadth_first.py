"""The breadth-first search that all players use. It runs in kernels, one ring of cells at a time.

A cell is one number, `row * width + col`. Its entry in `exits` has a bit for each of the eight `STEPS` that
is legal from there. `tail` is the number of cells reached so far, and `head` is where the last ring begins.
Whoever runs a search must call `clear_search` before the next one.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, count_bits, has_bit, helper, inline, lanes, move_offsets

STEPS = move_offsets(1)[1:].astype(np.int64)  # N, NE, E, SE, S, SW, W, NW: step `i` is move `i + 1`.
UNREACHABLE = 1 << 30  # The distance of a cell that a search has not reached.
NO_LIMIT = UNREACHABLE
_STEP_BITS = 8
RING = 1 << _STEP_BITS  # What a step adds to an entry of `rings`. The bits below it are `first_steps`.

# Turns three rows of four bits, whose first three are the square round a cell, into a set of steps.
_BITS_IN_SQUARE = 4 * STEPS[:, 0] + STEPS[:, 1] + 5
_STEPS_IN_SQUARE = np.packbits(np.arange(0x778)[:, None] >> _BITS_IN_SQUARE & 1, 1, "little").ravel()


def new_search(rows: int, width: int) -> KernelArgs:
    """Returns the work space of a search."""
    size = 1 << (rows * width - 1).bit_length()
    padded_rings = np.zeros(size + 2 * width + 4, np.int32)
    return KernelArgs(
        queue=np.zeros(size + 1, np.uint32),  # The cells reached, nearest first.
        rings=padded_rings[width + 1 :][:size],  # Each cell's distance + 1, in `RING`s. 0 if not reached.
        padded_rings=padded_rings,
        came_from=np.zeros(size, np.uint32),  # See `next_ring_with_routes`.
        steps_out=np.zeros(size, np.uint8),  # These three are for `_next_ring`.
        edge_ends=np.zeros(4 * size + 8, np.uint32),
        edge_labels=np.zeros(4 * size + 8, np.int32),
        width=width,
        strides=STEPS @ [width, 1],  # What each step adds to a cell's number.
        listed_strides=_listed_strides(width),
    )


@lru_cache(maxsize=8)
def _listed_strides(width: int) -> np.ndarray:
    """[2, 256, 8]: the strides of each set of steps, clockwise, and then with the straight steps first."""
    ranks = np.array([np.arange(8), np.arange(8) + np.arange(8) % 2 * 8])
    absent = ~np.arange(256)[:, None] >> np.arange(8) & 1
    return (STEPS @ [width, 1])[(ranks[:, None] + 16 * absent).argsort()].astype(np.uint32)


@inline
def add_start(search: KernelArgs, cell: int, tail: int) -> int:
    """Adds a cell at distance 0, and returns the new tail."""
    if search.rings[cell]:
        return tail
    search.queue[tail], search.rings[cell] = cell, RING
    return tail + 1


@inline
def steps_below(search: KernelArgs, cell: int, limit: int) -> int:
    """The set of steps, legal or not, to the cells whose entries in `rings` are below `limit`."""
    square = 0
    for row in range(3):
        entries = lanes.load(search.padded_rings, cell + row * search.width, 4)
        square |= lanes.to_bits(entries < limit) << 4 * row
    return _STEPS_IN_SQUARE[square & 0x777] + 0


@helper
def next_ring(search: KernelArgs, exits: Any, head: int, tail: int) -> int:
    """Queues the cells one step beyond `queue[head:tail]`, and returns the new tail."""
    new_tail, start = _next_ring(search, exits, head, tail, False), search.queue[0]
    for step in range(8 * (tail == 1)):
        if has_bit(exits[start], step):
            search.rings[start + search.strides[step]] |= 1 << step
    return new_tail


@helper
def next_ring_with_routes(search: KernelArgs, exits: Any, head: int, tail: int) -> int:
    """Notes where cells `came_from`, not their first steps. Straight steps go first, to avoid zigzags."""
    return _next_ring(search, exits, head, tail, True)


@inline
def _next_ring(search: KernelArgs, exits: Any, head: int, tail: int, with_routes: bool) -> int:
    """Finds the steps out of the ring, lists them as edges, and follows those. No loop needs a branch."""
    queue, rings, edges = search.queue, search.rings, 0
    for i in range(head, tail):
        search.steps_out[i] = steps_below(search, queue[i], 1) & exits[queue[i]]
    for i in range(head, tail):
        cell, steps = queue[i], search.steps_out[i] + 0
        label = cell if with_routes else rings[cell] + RING
        strides = lanes.load(search.listed_strides, (np.int64(with_routes), steps, 0), 8)
        lanes.store(search.edge_ends, edges, strides + cell)
        lanes.store(search.edge_labels, edges, lanes.repeat(np.int32(label), 8))
        edges += count_bits(steps)
    # Edges go four at a time, so that their loads need not wait for each other. Copies of the first fill up.
    lanes.store(search.edge_ends, edges, lanes.repeat(search.edge_ends[0], 4))
    lanes.store(search.edge_labels, edges, lanes.repeat(search.edge_labels[0], 4))
    for i in range(0, edges, 4):
        cells, new = lanes.load(search.edge_ends, i, 4), 0
        for j in range(4):
            cell, label = lanes.item(cells, j), search.edge_labels[i + j]
            entry = rings[cell]
            if with_routes:
                search.came_from[cell] = search.came_from[cell] if entry else label
            rings[cell] = entry | (rings[label] + RING if with_routes else label)
            new |= (entry == 0) << j
        for j in range(4):
            queue[tail] = lanes.item(cells, j)
            tail += has_bit(new, j)
    return tail


@helper
def expand(search: KernelArgs, exits: Any, tail: int, distance: int) -> int:
    """Goes on from the starts, or the last ring, to all cells within a distance. Returns the new tail."""
    head = tail
    while head and distance_to(search, search.queue[head - 1]) == distance_to(search, search.queue[tail - 1]):
        head -= 1
    while head < tail and distance_to(search, search.queue[head]) < distance:
        head, tail = tail, next_ring(search, exits, head, tail)
    return tail


@inline
def search_from(search: KernelArgs, exits: Any, cell: int, distance: int) -> int:
    """Searches from one cell to all within a distance, and returns their number."""
    return expand(search, exits, add_start(search, cell, 0), distance)


@inline
def distance_to(search: KernelArgs, cell: int) -> int:
    return (search.rings[cell] >> _STEP_BITS) - 1 if search.rings[cell] else UNREACHABLE


@inline
def first_steps(search: KernelArgs, cell: int) -> int:
    """The set of steps that begin a shortest path to a cell, if the search has one start."""
    return search.rings[cell] & (RING - 1)


@helper
def clear_search(search: KernelArgs, tail: int) -> None:
    for i in range(tail):
        search.rings[search.queue[i]] = 0
