"""Faster forms of a few loops and checks. None changes a result."""

from hideseek_env.engine.compiler.cell_simd import eight_among
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import members
from hideseek_env.engine.state import SEEKERS

_FEW_AGENTS = 4  # For so few, one vector load is slower, as it must wait for the stores of their moves.


@inline
def members_to_visit(world: KernelArgs, team: int, wanted: int) -> int:
    """The `wanted` members; or all, where the teams' sizes are constants and the loop can be unrolled."""
    first, end = members(world, team)
    return (1 << (end - first)) - 1 if world.rules.constant_teams else wanted


@inline
def observes_heat_at_once(world: KernelArgs) -> bool:
    """Whether heat is changed as its plane is written: the window is the frame, and fits one vector."""
    rules = world.rules
    is_own_window = rules.heat != 0 and not rules.self_plane and not rules.shared_sight
    return is_own_window and rules.radius == 3 and rules.window == 7


@inline
def teams_may_touch(world: KernelArgs, e: int) -> bool:
    """Cheap pre-check of whether a seeker shares a cell with a hider: no false negatives, few positives."""
    seekers, touching = members(world, SEEKERS)[1], 0
    if world.rules.agents <= _FEW_AGENTS:
        for a in range(seekers):
            for other in range(seekers, world.rules.agents):
                touching |= world.cells[e, a] == world.cells[e, other]
        return touching != 0
    for first in range(seekers, world.rules.agents, 8):
        touching |= eight_among(world.cells, (e, first), (e, 0), seekers) << (first - seekers)
    return (touching & world.games[e].present) != 0
