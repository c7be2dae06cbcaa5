"""The one entry to the engine: carry out every env's order, on one thread or several.

The batch is cut into chunks. Each thread starts on its own share, which stays in its core's cache,
and then takes what others have not begun. So a thread that gets no core holds up only the chunk it is in.
"""

from typing import Any

import numpy as np

from .blocks import carry_out
from .bundle import Bundle
from .jit import Kernel, inline
from .words import acquire, add_to, claim, release

# Jobs. A number above 0 is that of a helper thread, which works until it has been idle for a while.
CHECK, WAIT, LEAD = -2, -1, 0

NO_ACTIONS = np.zeros(0, np.int64)

# Answers. A number from 0 is the flat index of an action out of range; then no env has changed.
DONE, UNFINISHED = -1, -2

# `world.board` has a row for each chunk and two for the runs. A row fills two cache lines.
BOARD_WIDTH = 16
_BEGUN = 0  # For a chunk, and in the first row for the runs: the number of the latest run that has.
_FINISHED = 1  # Beside that of the runs: chunks, in all runs so far.
LED = 0  # In the last row: how many chunks the leader has finished.
_IDLE_SPINS = 400_000  # Some 200 µs: waking a sleeping thread takes longer than a small batch's step.


@Kernel
def run(world: Bundle, job: int, given: Any) -> int:
    """`given` replaces the world's flat actions first, unless it is `NO_ACTIONS`."""
    board = world.board
    chunks = len(board) - 2
    if job in (CHECK, LEAD):
        for i in range(len(given)):
            world.flat_actions[i] = given[i]
        refused = _first_refused(world)
        if refused != DONE or job == CHECK:
            return refused
        release(board, (chunks, _BEGUN), board[chunks, _BEGUN] + 1)
    if job != WAIT:
        served = spins = 0
        while spins < _IDLE_SPINS:
            number = acquire(board, (chunks, _BEGUN))
            spins += 1
            if number != served:
                _take_chunks(world, job, number)
                served, spins = number, 0 if job != LEAD else _IDLE_SPINS
    if job <= LEAD:
        spins = 0
        while acquire(board, (chunks, _FINISHED)) != chunks * board[chunks, _BEGUN]:
            spins += 1
            if spins > _IDLE_SPINS:
                return UNFINISHED
    return DONE


@inline
def _first_refused(world: Bundle) -> int:
    flat, parts = world.flat_actions, world.actions.shape[2]
    for part in range(parts):
        size = np.uint64(world.part_starts[part + 1] - world.part_starts[part])
        refused = False
        if parts == 1:  # Compiled apart, into vector instructions.
            for i in range(len(flat)):
                refused |= bool(np.uint64(flat[i]) >= size)  # Unsigned, a negative action is a huge one.
        for i in range(part, len(flat) if refused or parts > 1 else 0, parts):
            if np.uint64(flat[i]) >= size:
                return i
    return DONE


@inline
def _take_chunks(world: Bundle, thread: int, number: int) -> None:
    """Its own share from the front, and then each other's from the back, until it meets another thread."""
    board, envs, threads = world.board, len(world.games), world.threads
    chunks, finished = len(board) - 2, 0
    for turn in range(threads):
        owner = (thread + turn) % threads
        first, end = owner * chunks // threads, (owner + 1) * chunks // threads
        for i in range(end - first):
            chunk = end - 1 - i if turn else first + i
            begun = (chunk, _BEGUN)
            if acquire(board, begun) != number - 1 or not claim(board, begun, number - 1, number):
                break
            carry_out(world, chunk * envs // chunks, (chunk + 1) * envs // chunks)
            finished += 1
            if thread == LEAD:
                board[chunks + 1, LED] += 1
    if finished:
        add_to(board, (chunks, _FINISHED), finished)
