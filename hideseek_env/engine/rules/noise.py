"""Noise: opponents nearby hear an agent that moves, through walls, as a direction alone.

`world.noises[e, a]` is the packed cell where the agent's last turn took it, or 0 if it stayed.
"""

from hideseek_env.engine.compiler.intrinsics import fill, has, pop
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import awake, members, on_map, place, unpack


@inline
def clear_noises(world: KernelArgs, e: int) -> None:
    fill(world.noises, (e, 0), world.noises.strides[0], 0)


@inline
def make_noise(world: KernelArgs, e: int, a: int, move: int) -> None:
    """Runs after each move of an agent, also after the move 0, which silences it."""
    world.noises[e, a] = world.cells[e, a] if move else 0


@helper
def write_noises(world: KernelArgs, e: int, team: int, a: int) -> None:
    """Sets the entry of each direction in which the agent hears an opponent. The entries start as zeros."""
    if not has(awake(world, e, team), a - members(world, team)[0]):
        return
    (row, col), opponents = place(world, e, a), on_map(world, e, 1 - team)
    while opponents:
        opponent, opponents = pop(opponents)
        noise = world.noises[e, members(world, 1 - team)[0] + opponent]
        noise_row, noise_col = unpack(noise)
        down, right = noise_row - row, noise_col - col
        if noise and max(abs(down), abs(right)) <= world.rules.noise:
            world.obs[e, a, world.rules.at_noise + _direction(world, down, right)] = 1


@inline
def _direction(world: KernelArgs, down: int, right: int) -> int:
    """The move from 1 to 8 that points most nearly along an offset, or 0 for no offset."""
    row_step, col_step = _step(down, right), _step(right, down)
    move = 0
    while world.offsets[move, 0] != row_step or world.offsets[move, 1] != col_step:
        move += 1
    return move


@inline
def _step(along: int, across: int) -> int:
    """The sign of `along`, or 0 if the offset lies within 22.5 degrees of the other axis.

    The tangent of that angle is the square root of 2, less 1.
    """
    if (abs(along) + abs(across)) ** 2 <= 2 * across**2:
        return 0
    return 1 if along > 0 else -1
