"""Sight within a square: the 7 by 7 cells round an agent, held as one word with a byte for each row."""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.atomics import acquire, release
from hideseek_env.engine.compiler.intrinsics import signed
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.compiler.square_simd import SQUARE_RADIUS, load_square
from hideseek_env.engine.grid import place
from hideseek_env.engine.state import WALLS

# The walls round a cell, and what they leave in sight. The unused eighth byte of each word holds an entry
# of the observation: the cell's row, and its column, as a share of the map.
SQUARE = np.dtype([("walls", "i8"), ("sight", "i8")])


@inline
def square(layers: Any, owner: int, layer: int, row: int, col: int) -> int:
    """The square of a layer of bits round a cell."""
    left = col - SQUARE_RADIUS
    return load_square(layers, (owner, layer, row - SQUARE_RADIUS, left >> 3), left & 7)


@inline
def square_shadows(quarter_shadows: Any, blocked: Any) -> Any:
    """The cells that a square of blockers hides. It also takes an array of squares, outside kernels."""
    hidden: Any = 0
    for quarter, corner in enumerate((0, 3, 24, 27)):
        rows = (blocked >> corner & 0x0F0F0F0F) * 0x10010 >> 16 & 0xFFFF  # The product gathers four rows.
        hidden = hidden | quarter_shadows[quarter, rows]
    return hidden


@inline
def square_words(quarter_shadows: Any, walls: Any, row_share: Any, col_share: Any) -> tuple[Any, Any]:
    """The two words of a `SQUARE`, or arrays of them."""
    sight = ~square_shadows(quarter_shadows, walls) & ((1 << 56) - 1)
    return walls | (row_share << 56), sight | (col_share << 56)


@inline
def shares_of(stored: Any) -> int:
    """The two entries of the field `place`, from a `SQUARE`."""
    return ((stored.walls >> 56) & 0xFF) | ((stored.sight >> 48) & 0xFF00)


@inline
def cast_square(world: KernelArgs, e: int, a: int, index: int) -> None:
    """Fills in `world.squares[index]` at the first visit. Threads that do so at once write the same words."""
    if not acquire(world.square_words, 2 * index + 1):  # An agent always sees its own cell.
        row, col = place(world, e, a)
        walls = square(world.terrain, world.games[e].map, WALLS, row, col)
        shares = signed(world.row_shares[row]), signed(world.col_shares[col])
        words = square_words(world.quarter_shadows, walls, shares[0], shares[1])
        release(world.square_words, 2 * index, words[0])
        release(world.square_words, 2 * index + 1, words[1])
