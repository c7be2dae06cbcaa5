"""Shortest paths by length, for players that move as people do.

Unlike the game's steps, a diagonal is longer than a straight step, and it may not cut a corner. Cells are
numbered row by row. A search starts at the goal and stops once it has its answer, so a short route is cheap
on a map of any size.
"""

import math
import threading
from functools import lru_cache

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline, pop_bit

from .breadth_first import STEPS
from .known_map import NOWHERE

_LENGTHS = np.array([math.hypot(*step) for step in STEPS.tolist()])
_BUCKETS = 3  # A step is shorter than 2, so it leads from one bucket to one of the next two.


class WalkingPaths:
    """Routes among the free cells of bool[rows, cols]."""

    def __init__(self, blocked: np.ndarray) -> None:
        self._shape, free = blocked.shape, np.pad(~blocked, 1)

        def is_free(down: int, right: int) -> np.ndarray:
            return free[1 + down :, 1 + right :][: self._shape[0], : self._shape[1]]

        exits = np.zeros(self._shape, np.uint8)  # A bit for each of the `STEPS` that is legal.
        for step, (down, right) in enumerate(STEPS.tolist()):
            is_legal = is_free(0, 0) & is_free(down, 0) & is_free(0, right) & is_free(down, right)
            exits |= is_legal.view(np.uint8) << step
        self._exits = exits.ravel()

    def toward(self, goal: int, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each cell's distance to the goal, and its first move there. Else they are inf and 0."""
        distances, moves = np.zeros(len(cells)), np.zeros(len(cells), np.uint8)
        _measure(self._search(), self._exits, int(goal), np.array(cells, np.int64), distances, moves)
        return distances, moves

    def route(self, start: int, goal: int) -> np.ndarray:
        """Returns the cells of a shortest route with both ends, or only the start if there is none."""
        (size,), _ = self.middles(np.array([start]), np.array([goal]))
        return self._search().route[:size].astype(np.int64)

    def middles(self, starts: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the number of cells in each `route`, and its cell at half of that number."""
        sizes, middles = np.zeros((2, len(starts)), np.int64)
        _trace(self._search(), self._exits, np.array([starts, goals], np.int64), sizes, middles)
        return sizes, middles

    def _search(self) -> KernelArgs:
        return _work_space(*self._shape, threading.get_ident())


@lru_cache(maxsize=8)
def _work_space(rows: int, cols: int, thread: int) -> KernelArgs:
    """Each thread has its own, because kernels release the GIL."""
    return KernelArgs(
        distances=np.full(rows * cols, np.inf),
        reached=np.zeros(rows * cols, np.int32),  # The cells whose distance is finite.
        buckets=np.zeros((_BUCKETS, rows * cols), np.int32),
        bucket_sizes=np.zeros(_BUCKETS, np.int64),
        route=np.zeros(rows * cols, np.int32),  # The last one that was traced.
        strides=STEPS @ [cols, 1],
    )


@Kernel
def _measure(
    search: KernelArgs,
    exits: np.ndarray,
    goal: int,
    cells: np.ndarray,
    distances: np.ndarray,
    moves: np.ndarray,
) -> None:
    reached = _expand(search, exits, goal, NOWHERE)
    for i in range(len(cells)):
        distances[i], moves[i] = search.distances[cells[i]], _first_move(search, exits, cells[i])
    _clear(search, reached)


@Kernel
def _trace(
    search: KernelArgs, exits: np.ndarray, ends: np.ndarray, sizes: np.ndarray, middles: np.ndarray
) -> None:
    for i in range(len(sizes)):
        cell, goal = ends[0, i], ends[1, i]
        reached, size = _expand(search, exits, goal, cell), 1
        search.route[0] = cell
        while 0 < search.distances[cell] < np.inf:
            cell += search.strides[_first_move(search, exits, cell) - 1]
            search.route[size], size = cell, size + 1
        sizes[i], middles[i] = size, search.route[size // 2]
        _clear(search, reached)


@helper
def _expand(search: KernelArgs, exits: np.ndarray, goal: int, last: int) -> int:
    """Runs Dijkstra's search until the distance of the cell `last` is final. Returns the cells reached.

    It needs no heap (Dial's algorithm). A bucket holds the cells whose distances have the same whole part.
    No step is shorter than 1, so they cannot improve on each other, and their order does not matter.
    """
    distances, sizes = search.distances, search.bucket_sizes
    distances[goal], search.reached[0], search.buckets[0, 0] = 0, goal, goal
    sizes[0], sizes[1], sizes[2] = 1, 0, 0
    whole, reached = 0, 1
    while sizes[0] + sizes[1] + sizes[2] and (last == NOWHERE or distances[last] >= whole + 1):
        for i in range(sizes[whole % _BUCKETS]):
            cell = search.buckets[whole % _BUCKETS, i]
            steps = exits[cell] + 0 if distances[cell] >= whole else 0  # Else it moved to an earlier bucket.
            while steps:
                step, steps = pop_bit(steps)
                near, distance = cell + search.strides[step], distances[cell] + _LENGTHS[step]
                if distance < distances[near]:
                    if distances[near] == np.inf:
                        search.reached[reached], reached = near, reached + 1
                    if distances[near] >= int(distance) + 1:
                        bucket = int(distance) % _BUCKETS
                        search.buckets[bucket, sizes[bucket]] = near
                        sizes[bucket] += 1
                    distances[near] = distance
        sizes[whole % _BUCKETS] = 0
        whole += 1
    return reached


@inline
def _first_move(search: KernelArgs, exits: np.ndarray, cell: int) -> int:
    """The move that begins a shortest route, or 0. Ties go to the cell nearest the goal, then the highest."""
    move, best, steps = 0, (np.inf, 0), exits[cell] + 0
    while steps:
        step, steps = pop_bit(steps)
        left, stride = search.distances[cell + search.strides[step]], search.strides[step]
        if left + _LENGTHS[step] == search.distances[cell] < np.inf and (left, -stride) < best:
            move, best = step + 1, (left, -stride)
    return move


@inline
def _clear(search: KernelArgs, reached: int) -> None:
    for i in range(reached):
        search.distances[search.reached[i]] = np.inf
