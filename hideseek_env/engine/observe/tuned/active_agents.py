"""Lists the agents that are on the map in a block of envs, so that later loops over them need no branch."""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.cell_simd import MAP_SPACING
from hideseek_env.engine.compiler.intrinsics import count, fill, has, on_the_stack, pop
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.compiler.square_simd import SQUARE_RADIUS
from hideseek_env.engine.grid import MOST_IN_A_BLOCK, members, on_map, pack, preparing, turn, unpack
from hideseek_env.engine.observe.tuned.packed_entries import team_entries
from hideseek_env.engine.shortcuts import members_to_visit
from hideseek_env.engine.state import HIDERS, SEEKERS

SQUARES_AHEAD = 24  # How many agents ahead squares are prefetched. The list has so much padding.
ON_TURN, FROZEN = 2, 4  # An agent's mode is its team, plus one of these or neither.
_MAPS_IN_A_ROW = (1 << 16) // MAP_SPACING

_ACTIVE_AGENT = np.dtype(
    [
        ("square", "i8"),  # Its index into `world.squares`.
        ("corner", "i8"),  # Where its square begins in `world.flat_heat`.
        ("entries", "i8"),  # See `team_entries`.
        ("e", "u4"),
        ("a", "u2"),
        ("mode", "u2"),
    ],
    align=True,
)
new_agent_list = on_the_stack(_ACTIVE_AGENT, MOST_IN_A_BLOCK + SQUARES_AHEAD)
new_places = on_the_stack(np.dtype(np.uint32), MOST_IN_A_BLOCK)


@inline
def list_active_agents(
    world: KernelArgs, first: int, envs: int, agents: Any, places: Any
) -> tuple[int, int, int]:
    """Returns how many agents it lists, the most of any one env, and the set of envs with an absent hider.

    `places` gets their cells as if the envs' maps lay side by side, far apart.
    """
    seekers, listed, most_hiders, with_absent = members(world, SEEKERS)[1], 0, 0, 0
    while envs:
        i, envs = pop(envs)
        e = first + i
        (of_seekers, of_hiders), acting = team_entries(world, e), turn(world, e)
        hiders = on_map(world, e, HIDERS)
        most_hiders = max(most_hiders, count(hiders))
        with_absent |= (hiders != world.rules.all_hiders) << i
        origin = pack(i % _MAPS_IN_A_ROW * MAP_SPACING, i // _MAPS_IN_A_ROW * MAP_SPACING)
        squares = world.games[e].map * world.heat.strides[1]
        fill(world.sees, (e, 0), world.sees.strides[0], 0)

        mode = FROZEN if preparing(world, e) else SEEKERS + ON_TURN * has(acting, SEEKERS)
        for a in range(seekers):
            places[listed] = origin + _describe(world, e, a, agents[listed], squares, of_seekers, mode)
            listed += 1
        mode, rest = HIDERS + ON_TURN * has(acting, HIDERS), members_to_visit(world, HIDERS, hiders)
        while rest:  # One that is absent is overwritten by the next.
            hider, rest = pop(rest)
            a = seekers + hider
            places[listed] = origin + _describe(world, e, a, agents[listed], squares, of_hiders, mode)
            listed += has(hiders, hider)
    return listed, seekers + most_hiders, with_absent


@inline
def _describe(world: KernelArgs, e: int, a: int, agent: Any, squares: int, entries: int, mode: int) -> int:
    """Fills in an agent's item of the list, and returns its cell."""
    cell, size = world.cells[e, a], world.heat.strides[1]
    corner = square_corner(world, cell)
    agent.square, agent.corner = squares + corner, (e * world.rules.agents + a) * size + corner
    agent.e, agent.a, agent.entries, agent.mode = e, a, entries, mode
    return cell


@inline
def square_corner(world: KernelArgs, cell: int) -> int:
    """How far into a heatmap the square round a packed cell begins."""
    row, col = unpack(cell)
    return (row - SQUARE_RADIUS) * world.heat.strides[2] + col - SQUARE_RADIUS


@inline
def cell_of(place: int) -> int:
    return place & pack(MAP_SPACING - 1, MAP_SPACING - 1)
