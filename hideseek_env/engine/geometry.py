"""Tables that turn the geometry of moves and sight into look-ups.

A frame is the square of cells round an agent, held as a row of bits per row of cells, west lowest.
"""

import math
from functools import cache
from itertools import pairwise, product

import numpy as np

Cell = tuple[int, int]

# What can hide a cell: one blocker, or it and a second one at this offset.
PATTERNS: tuple[Cell, ...] = ((0, 0), (0, 1), (1, 0), (1, 1), (1, -1))


@cache
def offsets(radius: int) -> np.ndarray:
    """The (row, col) of every move up to a speed: stay, then ring by ring, clockwise from north."""
    span = range(-radius, radius + 1)
    cells = sorted(
        ((row, col) for row in span for col in span),
        key=lambda cell: (max(map(abs, cell)), math.atan2(cell[1], -cell[0]) % math.tau),
    )
    return np.array(cells, np.int16)


def targets(reach: float) -> np.ndarray:
    """The offsets within a distance, in the order of the moves."""
    cells = offsets(int(reach))
    return cells[np.hypot(*cells.T.astype(float)) <= reach]


def single_steps() -> np.ndarray:
    """From the nine bits of the blockers round a cell, a bit for each legal move from 1 to 8."""
    blocked = ((np.arange(512)[:, None] >> np.arange(9)) & 1).astype(bool).reshape(512, 3, 3)
    legal = [
        ~blocked[:, 1 + row, 1 + col] & ~(bool(row and col) & blocked[:, 1 + row, 1] & blocked[:, 1, 1 + col])
        for row, col in offsets(1)[1:]
    ]
    return np.packbits(legal, axis=0, bitorder="little")[0]


def cones(radius: int, vision: int, angle: float) -> np.ndarray:
    """The frame that an agent could see on an empty map: all round, then for each facing from 1 to 8."""
    rings, distances, ahead, bits = _frame_measures(radius)
    in_cone = ahead >= distances * math.cos(math.radians(angle / 2)) - 1e-9
    return (in_cone & (rings <= vision)) @ bits


@cache
def _frame_measures(radius: int) -> tuple[np.ndarray, ...]:
    """Each cell's ring and distance; how far ahead it is for each facing; and the bit of each column."""
    rows, cols = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    ahead = [(rows * row + cols * col) / math.hypot(row, col) for row, col in offsets(1)[1:].tolist()]
    rings, bits = np.maximum(abs(rows), abs(cols)), 1 << np.arange(2 * radius + 1, dtype=np.uint32)
    return rings, np.hypot(rows, cols), np.array([np.full(rows.shape, np.inf), *ahead]), bits


def packed_words(radius: int) -> int:
    """The words in a packed frame: whole bytes for each row, and a last byte that marks it as filled in."""
    return (2 * radius + 1) * (radius // 4 + 1) // 8 + 1


@cache
def shadows(radius: int) -> np.ndarray:
    """For each pattern of blockers at each place in the frame, the packed frame of the cells it hides."""
    side, row_bits = 2 * radius + 1, 8 * (radius // 4 + 1)
    hidden = np.zeros((len(PATTERNS), side, side, 64 * packed_words(radius)), bool)
    for row, col in offsets(radius).tolist():
        for first, second in map(sorted, _obstructions(row, col)):
            pattern = PATTERNS.index((second[0] - first[0], second[1] - first[1]))
            hidden[
                pattern, first[0] + radius, first[1] + radius, (row + radius) * row_bits + col + radius
            ] = 1
    return np.packbits(hidden, axis=-1, bitorder="little").view(np.int64)


@cache
def quarter_shadows() -> np.ndarray:
    """For a square of 7 by 7 cells in one word: what any blockers hide in each quarter, from the top left.

    No line leaves its quarter of 4 by 4 cells. The index holds the quarter's rows 0, 2, 1 and 3.
    """
    hidden = np.zeros((4, *(2,) * 16), np.int64)
    for quarter, (top, left) in enumerate(product((-3, 0), repeat=2)):
        for row, col in product(range(top, top + 4), range(left, left + 4)):
            for pair in _obstructions(row, col):
                bits = {(0, 8, 4, 12)[r - top] + c - left for r, c in pair}
                having = tuple(1 if bit in bits else slice(None) for bit in reversed(range(16)))
                hidden[quarter][having] |= 1 << 8 * (row + 3) + col + 3
    return hidden.reshape(4, -1)


def _obstructions(row: int, col: int) -> list[tuple[Cell, Cell]]:
    """The pairs of blockers, or a blocker twice, any one of which breaks every line from (0, 0) to a cell."""
    steps = max(abs(row), abs(col), 1)

    def nearest(length: int, step: int) -> list[int]:
        doubled = 2 * length * step
        return sorted({(doubled + steps) // (2 * steps), -((steps - doubled) // (2 * steps))})

    line = [[(r, c) for r in nearest(row, i) for c in nearest(col, i)] for i in range(steps + 1)]
    found = [(choices[0], choices[-1]) for choices in line[1:-1]]
    # At a tie, each choice needs one diagonal step, and one side of that step is the other choice.
    # So if both sides are blocked, neither choice is left.
    for before, after in pairwise(line):
        found += [((r, d), (s, c)) for r, c in before for s, d in after if r != s and c != d]
    return found
