"""The one entry to the engine: carry out every env's order, on one thread or several.

The batch is cut into chunks. Each thread starts on its own share, which stays in its core's cache,
and then takes what others have not begun. So a thread that gets no core holds up only the chunk it is in.
"""

import numpy as np

from .bundle import Bundle, as_usual
from .jit import Kernel, helper, inline
from .perceive import perceive
from .perceive_squares import open_pages, perceive_squares
from .reset import reset
from .state import RESET, SKIP, STEP_AND_RESTART
from .tick import play
from .words import acquire, claim, fill, release

# Jobs. A number above 0 is that of a helper thread, which works until it has been idle for a while.
CHECK, WAIT, LEAD = -2, -1, 0

# Answers. A number from 0 is the flat index of an action out of range; then no env has changed.
DONE, UNFINISHED = -1, -2

# `world.board` has a row for each chunk and a last one for the run. Each fills two cache lines.
BOARD_WIDTH = 16
_BEGUN, _FINISHED = 0, 1  # The number of the latest run that has.
_IDLE_SPINS = 400_000  # Some 200 µs: waking a sleeping thread takes longer than a small batch's step.


@Kernel
def run(world: Bundle, job: int) -> int:
    board = world.board
    chunks = len(board) - 1
    if job in (CHECK, LEAD):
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
        for chunk in range(chunks):
            while acquire(board, (chunk, _FINISHED)) != board[chunks, _BEGUN]:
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
    board, envs = world.board, len(world.games)
    chunks = len(board) - 1
    home, end = thread * chunks // world.threads, (thread + 1) * chunks // world.threads
    for i in range(chunks):
        # Its own share from the front, and then the others' from the back.
        chunk = home + i if home + i < end else (end - 1 - i + chunks) % chunks
        begun = (chunk, _BEGUN)
        if acquire(board, begun) == number - 1 and claim(board, begun, number - 1, number):
            _carry_out(world, chunk * envs // chunks, (chunk + 1) * envs // chunks)
            release(board, (chunk, _FINISHED), number)


@helper
def _carry_out(world: Bundle, first: int, end: int) -> None:
    """The loop is compiled three times, so that in the usual games a mechanic that is off costs nothing."""
    if world.usual == 2:
        _loop(as_usual(world, 2), first, end)
    elif world.usual == 1:
        _loop(as_usual(world, 1), first, end)
    else:
        _loop(world, first, end)


@inline
def _loop(world: Bundle, first: int, end: int) -> None:
    """Perceiving lags an env behind playing, which gives the memory that it needs time to arrive."""
    for e in range(first, end + 1):
        if e < end and world.orders[e] != SKIP:
            _play_or_reset(world, e)
            if world.rules.square_frame:
                open_pages(world, e)
        last = e - 1
        pending = last >= first and world.orders[last] != SKIP
        while pending:
            if world.rules.square_frame:
                perceive_squares(world, last, min(e, end - 1))
            else:
                perceive(world, last)
            pending = world.games[last].over and world.orders[last] == STEP_AND_RESTART
            if pending:
                _restart(world, last)


@inline
def _play_or_reset(world: Bundle, e: int) -> None:
    world.terminated[e] = world.truncated[e] = False
    fill(world.rewards, (e, 0), world.rewards.strides[0], 0)
    if world.games[e].has_catches:
        world.games[e].has_catches = False
        for a in range(world.rules.agents):
            world.agents[e, a].caught_by = 0
    if world.orders[e] == RESET:
        reset(world, e)
    else:
        play(world, e)


@helper
def _restart(world: Bundle, e: int) -> None:
    """Keeps what the ended episode last showed, and begins the next."""
    for a in range(world.rules.agents):
        world.agents[e, a].saw = world.agents[e, a].sees
        for i in range(world.obs.shape[2]):
            world.final_obs[e, a, i] = world.obs[e, a, i]
    reset(world, e)
