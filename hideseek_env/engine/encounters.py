"""Adds the agents that see each other to observations that `perceive_squares` wrote as if each were alone."""

from typing import Any

import numpy as np

from .board import MOST_IN_A_BLOCK, in_the_open, members, on_map, pack, turn, unpack
from .bundle import Bundle
from .heat import heat_from_opponents, square_corner
from .jit import inline
from .planes import HEAT_PLANE, MATE_PLANE, OPPONENT_PLANE
from .squares import SQUARE_CELLS, SQUARE_RADIUS, SQUARE_SIDE, copy_heat
from .state import HIDERS
from .vector import list_opponents
from .words import eight_within, has, in_bytes, on_the_stack, pop, repeated, signed, spread

# Of eight agents from `first` and eight from `second`, the pairs that are near: a byte for each of the first.
_PAIRS = np.dtype([("near", "i8"), ("e", "i4"), ("first", "u1"), ("second", "u1")], align=True)
_SEAT = np.dtype([("e", "i4"), ("a", "i4")])
_pairs, _seats = on_the_stack(_PAIRS, MOST_IN_A_BLOCK + 1), on_the_stack(_SEAT, MOST_IN_A_BLOCK + 1)
_SECOND_IS_LATER = 0x0080C0E0F0F8FCFE  # Within one eight, this has each pair once.


@inline
def add_encounters(world: Bundle, first: int, envs: int) -> None:
    """For a block of envs. Lists take the place of branches, which the processor could not foresee."""
    pairs, sighters = _pairs(), _seats()
    found = sighting = 0
    while envs:
        i, envs = pop(envs)
        found = _list_pairs(world, first + i, pairs, found)
    for i in range(found):
        e, near = signed(pairs[i].e), pairs[i].near
        while near:
            pair, near = pop(near)
            a, other = pairs[i].first + pair // 8, pairs[i].second + pair % 8
            row, col = unpack(world.cells[e, other] + pack(SQUARE_RADIUS, SQUARE_RADIUS) - world.cells[e, a])
            sighters[sighting].e, sighters[sighting].a = e, a
            sighting += _notice(world, e, a, other, row, col)
            sighters[sighting].e, sighters[sighting].a = e, other
            sighting += _notice(world, e, other, a, SQUARE_SIDE - 1 - row, SQUARE_SIDE - 1 - col)
    for i in range(sighting):
        _take_in_opponents(world, sighters[i].e, sighters[i].a)


@inline
def _list_pairs(world: Bundle, e: int, pairs: Any, found: int) -> int:
    agents = world.rules.agents
    for second in range(0, agents, 8):
        seconds = repeated(_eight_on_map(world, e, second))
        for first in range(0, second + 1, 8):
            near = 0
            for i in range(3 if agents <= 4 else 8):  # The last agent comes first in no pair.
                cell = world.cells[e, first + i]
                near |= eight_within(world.cells, (e, second), cell, SQUARE_RADIUS) << 8 * i
            near &= seconds & in_bytes(spread(_eight_on_map(world, e, first)), 255)
            near &= -1 if first < second else _SECOND_IS_LATER
            listed = pairs[found]
            listed.near, listed.e, listed.first, listed.second = near, e, first, second
            found += near != 0
    return found


@inline
def _eight_on_map(world: Bundle, e: int, first: int) -> int:
    """Which of the eight agents from `first` on are on the map."""
    seekers, hiders = world.rules.seekers - first, on_map(world, e, HIDERS)
    present = (1 << seekers) - 1 | hiders << seekers if seekers > 0 else hiders >> -seekers
    return present & (1 << min(world.rules.agents - first, 8)) - 1


@inline
def _notice(world: Bundle, e: int, a: int, other: int, row: int, col: int) -> int:
    """Marks another agent, at a cell of this one's frame, if it is seen. Gives 1 for a first opponent."""
    team = int(other >= world.rules.seekers)
    member, opposed = other - members(world, team)[0], team ^ (a >= world.rules.seekers)
    seen = has(world.sight[e, a, row], col) & has(in_the_open(world, e, team), member)
    plane = OPPONENT_PLANE if opposed else MATE_PLANE
    world.obs[e, a, plane * SQUARE_CELLS + SQUARE_SIDE * row + col] |= seen
    before = world.sees[e, a]
    world.sees[e, a] = before | (seen & opposed) << member
    return seen & opposed & (before == 0)


@inline
def _take_in_opponents(world: Bundle, e: int, a: int) -> None:
    team, opponents = int(a >= world.rules.seekers), world.sees[e, a]
    list_opponents(world, e, team, a, opponents)
    if has(turn(world, e), team):
        heat_from_opponents(world, e, team, a, opponents)
        strides, at = world.heat.strides, (e, a, HEAT_PLANE * SQUARE_CELLS)
        corner = e * strides[0] + a * strides[1] + square_corner(world, world.cells[e, a])
        copy_heat(world.flat_heat, corner, world.obs, at, strides[2])
