"""The agents on the map in a block of envs, as one list that later stages go down without a branch."""

from typing import Any

import numpy as np

from hideseek_env.engine.grid import MOST_IN_A_BLOCK, members, on_map, pack, preparing, to_visit, turn
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.observe.heat import square_corner
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.cell_simd import APART
from hideseek_env.engine.state import HIDERS, SEEKERS
from hideseek_env.engine.observe.vector import shared_entries
from hideseek_env.engine.compiler.intrinsics import count, fill, has, on_the_stack, pop

SQUARES_AHEAD = 24  # The list has so many spare places.
ON_TURN, ASLEEP = 2, 4  # A stance is a team, plus one of these or neither.
_ABREAST = (1 << 16) // APART

_LOOKER = np.dtype(
    [
        ("square", "i8"),  # Its place in `world.squares`.
        ("corner", "i8"),  # Its frame's in `world.flat_heat`.
        ("entries", "i8"),  # Of the vector: those that its team shares.
        ("e", "u4"),
        ("a", "u2"),
        ("stance", "u2"),
    ],
    align=True,
)
new_lookers = on_the_stack(_LOOKER, MOST_IN_A_BLOCK + SQUARES_AHEAD)
new_places = on_the_stack(np.dtype(np.uint32), MOST_IN_A_BLOCK)


@inline
def list_lookers(world: Bundle, first: int, envs: int, lookers: Any, places: Any) -> tuple[int, int, int]:
    """Gives how many it lists, the most of any env, and the set of envs where it leaves someone out.

    `places` gets their cells as if the envs' maps lay side by side, far apart.
    """
    seekers, looking, most_hiders, with_absent = members(world, SEEKERS)[1], 0, 0, 0
    while envs:
        i, envs = pop(envs)
        e = first + i
        (of_seekers, of_hiders), acting = shared_entries(world, e), turn(world, e)
        hiders = on_map(world, e, HIDERS)
        most_hiders = max(most_hiders, count(hiders))
        with_absent |= (hiders != world.rules.all_hiders) << i
        origin = pack(i % _ABREAST * APART, i // _ABREAST * APART)
        squares = world.games[e].map * world.heat.strides[1]
        fill(world.sees, (e, 0), world.sees.strides[0], 0)

        stance = ASLEEP if preparing(world, e) else SEEKERS + ON_TURN * has(acting, SEEKERS)
        for a in range(seekers):
            places[looking] = origin + _describe(world, e, a, lookers[looking], squares, of_seekers, stance)
            looking += 1
        stance, rest = HIDERS + ON_TURN * has(acting, HIDERS), to_visit(world, HIDERS, hiders)
        while rest:  # One that is absent is overwritten by the next.
            hider, rest = pop(rest)
            a = seekers + hider
            places[looking] = origin + _describe(world, e, a, lookers[looking], squares, of_hiders, stance)
            looking += has(hiders, hider)
    return looking, seekers + most_hiders, with_absent


@inline
def _describe(world: Bundle, e: int, a: int, looker: Any, squares: int, entries: int, stance: int) -> int:
    """Gives its cell."""
    cell, size = world.cells[e, a], world.heat.strides[1]
    corner = square_corner(world, cell)
    looker.square, looker.corner = squares + corner, (e * world.rules.agents + a) * size + corner
    looker.e, looker.a, looker.entries, looker.stance = e, a, entries, stance
    return cell


@inline
def cell_of(place: int) -> int:
    return place & pack(APART - 1, APART - 1)
