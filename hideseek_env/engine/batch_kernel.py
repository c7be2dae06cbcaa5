"""The one entry to the engine: it carries out every env's order, on one thread or several.

Each thread has a share of the batch, which stays in its core's cache, and is cut into chunks. It starts on
its own, and then takes those that others have not begun. So a thread that gets no core holds up only the
chunk it is in. Taking a chunk moves its memory, so over many runs a slower core's share shrinks instead.
"""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.atomics import acquire, add_to, claim, release
from hideseek_env.engine.compiler.kernel import Kernel, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.observe.sight import cast_all_views
from hideseek_env.engine.step_range import step_range

# The kernel's `job`. A number above 0 is that of a worker thread, which works until it has long been idle.
CAST_VIEWS, CHECK, WAIT, LEAD = -3, -2, -1, 0

NO_ACTIONS = np.zeros(0, np.int64)

# What it returns. A number from 0 is the flat index of an action out of range; no env has changed.
DONE, UNFINISHED = -1, -2

# `world.chunk_table` has a row for each chunk and two for the runs. A row fills two cache lines.
CHUNK_TABLE_WIDTH = 16
_BEGUN = 0  # In a chunk's row, the last run that claimed it. In the row after those, the last run that began.
_FINISHED = 1  # In that row: how many chunks have been finished, in all runs so far.
_LAST = 2  # In that row: the thread whose share held the chunk that was finished last.
DONE_BY_LEADER = 0  # In the last row: how many chunks the leader has finished.
_IDLE_SPINS = 400_000  # Some 200 µs: waking a sleeping thread takes longer than a small batch's step.
_RUNS_PER_SHIFT, _SHIFTS_PER_SHARE = 3, 64


@Kernel
def run(world: KernelArgs, job: int, given: Any) -> int:
    """`given` is the batch's actions, flat."""
    if job == CAST_VIEWS:
        cast_all_views(world)
        return DONE
    table = world.chunk_table
    chunks = len(table) - 2
    if job in (CHECK, LEAD):
        refused = _take_actions(world, given)
        if refused != DONE or job == CHECK:
            return refused
        release(table, (chunks, _BEGUN), table[chunks, _BEGUN] + 1)
    if job != WAIT:
        served = spins = 0
        while spins < _IDLE_SPINS:
            number = acquire(table, (chunks, _BEGUN))
            spins += 1
            if number != served:
                _take_chunks(world, job, number)
                served, spins = number, 0 if job != LEAD else _IDLE_SPINS
    if job <= LEAD:
        spins = 0
        while acquire(table, (chunks, _FINISHED)) != chunks * table[chunks, _BEGUN]:
            spins += 1
            if spins > _IDLE_SPINS:
                return UNFINISHED
        if world.threads > 1 and table[chunks, _BEGUN] % _RUNS_PER_SHIFT == 0:
            _rebalance(world, table[chunks, _LAST], table[chunks, _BEGUN] // _RUNS_PER_SHIFT)
    return DONE


@inline
def _take_actions(world: KernelArgs, given: Any) -> int:
    """Checks them as it copies them to `world.checked_actions`, which is private and four times smaller."""
    sizes, refused = world.part_sizes, False
    for first in range(0, len(given), len(sizes)):
        for i in range(min(len(sizes), len(given) - first)):
            action = given[np.uint64(first + i)]
            world.flat_checked_actions[first + i] = action
            refused |= bool(np.uint64(action) >= sizes[i])  # As unsigned, a negative action is huge.
    if not refused:
        return DONE
    index = 0
    while index < len(given) - 1 and np.uint64(given[index]) < sizes[index % len(sizes)]:
        index += 1
    return index


@inline
def _take_chunks(world: KernelArgs, thread: int, number: int) -> None:
    """A thread takes its own share from the front, and then others' from the back until it meets them."""
    table, threads = world.chunk_table, world.threads
    chunks = len(table) - 2
    each = chunks // threads
    for turn in range(threads):
        owner, finished = (thread + turn) % threads, 0
        for i in range(each):
            part = each - 1 - i if turn else i
            begun = (owner * each + part, _BEGUN)
            if acquire(table, begun) != number - 1 or not claim(table, begun, number - 1, number):
                break
            first, envs = (
                world.thread_starts[owner],
                world.thread_starts[owner + 1] - world.thread_starts[owner],
            )
            step_range(world, first + part * envs // each, first + (part + 1) * envs // each, number & 1)
            finished += 1
            if thread == LEAD:
                table[chunks + 1, DONE_BY_LEADER] += 1
        if finished:
            release(table, (chunks, _LAST), owner)
            add_to(table, (chunks, _FINISHED), finished)


@inline
def _rebalance(world: KernelArgs, late: int, turn: int) -> None:
    """Between runs, moves a few envs from the `late` thread to another. It keeps half an even share."""
    starts, threads = world.thread_starts, world.threads
    even, other = len(world.games) // threads, (late + 1 + turn % (threads - 1)) % threads
    moved = max(even // _SHIFTS_PER_SHARE, 1)
    if 2 * (starts[late + 1] - starts[late] - moved) >= even:
        for thread in range(min(late, other), max(late, other)):
            starts[thread + 1] += moved if other < late else -moved
