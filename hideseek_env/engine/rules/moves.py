"""Where an agent can go, and going there."""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.intrinsics import has, scratch
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.geometry import offsets, single_steps
from hideseek_env.engine.grid import blockers, in_frame, place
from hideseek_env.engine.rules.noise import make_noise
from hideseek_env.engine.state import REAL, SEEKERS

_SINGLE_STEPS = single_steps()
_REACHED = np.unpackbits(_SINGLE_STEPS[:, None], axis=1, bitorder="little")
_BITS_OF_MOVES = 1 << ((offsets(1) + 1) @ (3, 1))  # In the three by three cells round an agent.
_WITHIN_A_STEP = (_BITS_OF_MOVES[0] | (_REACHED @ _BITS_OF_MOVES[1:])).astype(np.int16)


@inline
def speed_of(world: KernelArgs, e: int, team: int, a: int) -> int:
    """How many steps the agent can take in this tick: twice its speed while it has stamina."""
    if team == SEEKERS:
        return world.rules.seeker_speed << (world.agents[e, a].stamina > 0)
    return world.rules.hider_speed


@inline
def legal_steps(world: KernelArgs, e: int, team: int, boxes: int, row: int, col: int) -> int:
    """A bit for each of the moves 1 to 8 that is legal at speed 1."""
    return _SINGLE_STEPS[blockers_around(world, e, team, boxes, row, col)]


@inline
def within_a_step(world: KernelArgs, e: int, team: int, boxes: int, row: int, col: int) -> int:
    """`flood` at speed 1, as nine bits in reading order."""
    return _WITHIN_A_STEP[blockers_around(world, e, team, boxes, row, col)]


@inline
def blockers_around(world: KernelArgs, e: int, team: int, boxes: int, row: int, col: int) -> int:
    """The three by three cells round one, as nine bits in reading order."""
    around = 0
    for i in range(3):
        around |= blockers(world, e, team, boxes, row - 1 + i, col - 1, 3) << (3 * i)
    return around & 511


@helper
def flood(
    world: KernelArgs, e: int, team: int, boxes: int, row: int, col: int, speed: int, reached: Any
) -> None:
    """Fills the frame, of radius `speed`, of the cells that so many steps reach."""
    side = 2 * speed + 1
    free = scratch()
    for i in range(side):
        free[i] = ~blockers(world, e, team, boxes, row - speed + i, col - speed, side)
        reached[i] = (i == speed) << speed
    reached[side] = free[side] = 0
    # A diagonal step squeezes unless it could also be made as two straight ones.
    for step in range(1, speed + 1):
        above = above_sideways = 0
        for i in range(speed - step, speed + step + 1):
            here, below = reached[i], reached[i + 1]
            upright = (above | here | below) & free[i]
            below_sideways = _widened(below) & free[i + 1]
            reached[i] = here | ((_widened(upright | here) | above_sideways | below_sideways) & free[i])
            above, above_sideways = here, _widened(here) & free[i]


@inline
def _widened(cells: int) -> int:
    return cells | cells << 1 | cells >> 1


@inline
def _can_reach(world: KernelArgs, e: int, team: int, a: int, move: int) -> int:
    """Whether a move is legal among the boxes as they really are."""
    row, col = place(world, e, a)
    speed = speed_of(world, e, team, a)
    if speed == 1:
        return has(legal_steps(world, e, team, REAL, row, col) << 1, min(move, 9))
    if move >= (2 * speed + 1) ** 2:  # Its speed was lowered after the mask was written.
        return 0
    reached = scratch()
    flood(world, e, team, REAL, row, col, speed, reached)
    return in_frame(reached, speed, world.offsets[move, 0], world.offsets[move, 1])


@inline
def shift(world: KernelArgs, e: int, a: int, move: int) -> None:
    world.cells[e, a] += world.packed_offsets[move]
    if world.rules.noise:
        make_noise(world, e, a, move)


@inline
def walk(world: KernelArgs, e: int, team: int, a: int, move: int) -> None:
    """Makes a move, unless it is masked or a box that the agent did not know of is in the way."""
    move *= world.masks[e, a, move]  # A masked move becomes 0, without a branch.
    if world.rules.movable_boxes:
        move *= _can_reach(world, e, team, a, move)
    shift(world, e, a, move)
    if team == SEEKERS and world.rules.sprint:
        agent = world.agents[e, a]
        sprinted = move >= (2 * world.rules.seeker_speed + 1) ** 2
        agent.stamina = agent.stamina - 1 if sprinted else min(agent.stamina + 1, world.rules.sprint)
