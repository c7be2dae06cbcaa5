"""Shortest paths by length, for players that move as people do. It is apart because it imports SciPy.

Unlike the game's steps, a diagonal is longer than a straight step, and it may not cut a corner.
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra


def walking_graph(blocked: np.ndarray) -> sparse.csr_array:
    """The length of each step between the free cells of bool[rows, cols], which are numbered row by row."""
    free = ~blocked
    width, padded = free.shape[1], np.pad(free, 1)
    starts, ends, lengths = [], [], []
    for down, right in np.ndindex(3, 3):
        rows, cols = np.s_[down : down + len(free)], np.s_[right : right + width]
        if length := math.hypot(down - 1, right - 1):
            cells = np.flatnonzero(free & padded[rows, cols] & padded[rows, 1:-1] & padded[1:-1, cols])
            starts.append(cells)
            ends.append(cells + (down - 1) * width + right - 1)
            lengths.append(np.full(len(cells), length))
    edges = (np.concatenate(starts).astype(np.int32), np.concatenate(ends).astype(np.int32))
    return sparse.csr_array((np.concatenate(lengths), edges), shape=(free.size, free.size))


def paths_to(graph: sparse.csr_array, goal: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each cell's walking distance to the goal, and its next cell on the way (negative if none)."""
    return dijkstra(graph, indices=goal, return_predecessors=True)
