"""Adds the agents that see each other to the observations that `perceive_block` wrote without them.

Each stage fills a list for the next, which is faster than a branch that the processor cannot predict.
"""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.cell_simd import narrow_to_bytes, pairs_within
from hideseek_env.engine.compiler.intrinsics import (
    has,
    max_bytes,
    min_bytes,
    on_the_stack,
    pop,
    repeated,
    signed,
)
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.compiler.square_simd import SQUARE_CELLS, SQUARE_RADIUS, SQUARE_SIDE, copy_heat
from hideseek_env.engine.grid import MOST_IN_A_BLOCK, distance_key, in_the_open, members, pack, unpack
from hideseek_env.engine.observe.heat import heat_from_opponent
from hideseek_env.engine.observe.tuned.active_agents import ON_TURN, cell_of
from hideseek_env.engine.state import (
    AGENT,
    FARTHEST_OFFSET,
    HEAT_PLANE,
    HIDERS,
    MATE_PLANE,
    OPPONENT_PLANE,
    SEEKERS,
)

_MOST_SEEKERS = 8 * AGENT["caught_by"].itemsize
_MOST_AGENTS = _MOST_SEEKERS + 64  # A set of hiders is a word.

# Of the 64 agents from `first` on, those that may be near the agent so many places later.
_PAIRS = np.dtype([("near", "i8"), ("first", "u2"), ("later", "u2")], align=True)
_pairs = on_the_stack(_PAIRS, MOST_IN_A_BLOCK // 64 * _MOST_AGENTS)
_narrowed = on_the_stack(np.dtype(np.uint8), MOST_IN_A_BLOCK + _MOST_AGENTS)

# An agent and an opponent that it sees. The seekers' list comes first, and the hiders' from the middle on.
_MIDDLE = MOST_IN_A_BLOCK * _MOST_SEEKERS
_sightings = on_the_stack(np.dtype([("agent", "u1"), ("seen", "u1")]), 2 * _MIDDLE)

# A frame's cells are ranked by distance. Each agent has the ranks of its nearest opponents, a byte each.
_nearest = on_the_stack(np.dtype(np.int64), MOST_IN_A_BLOCK)
_OFFSETS = np.array(list(np.ndindex(SQUARE_SIDE, SQUARE_SIDE))) - SQUARE_RADIUS
_BY_DISTANCE = np.argsort(distance_key(*_OFFSETS.T))
_RANKS = np.argsort(_BY_DISTANCE).astype(np.uint8)
_NOBODY = SQUARE_CELLS
_AS_LISTED = np.array([*((1, *_OFFSETS[cell], 0) for cell in _BY_DISTANCE), (0, 0, 0, 0)], np.int8)
_AS_LISTED[:, 1:3] += FARTHEST_OFFSET


@inline
def add_visible_pairs(world: KernelArgs, agents: Any, places: Any, listed: int, most: int) -> None:
    """`most` is the most agents of any env."""
    pairs, sightings, nearest = _pairs(), _sightings(), _nearest()
    ends = _mark_pairs(world, agents, places, pairs, _list_pairs(places, listed, most, pairs), sightings)
    for team in range(2):
        for i in range(team * _MIDDLE, ends[team]):
            nearest[sightings[i].agent] = repeated(_NOBODY)
        for i in range(team * _MIDDLE, ends[team]):
            _note_opponent(world, team, agents, places, sightings[i], nearest)
    for team in range(2):
        for i in range(team * _MIDDLE, ends[team]):
            _observe_again(world, agents[sightings[i].agent], nearest[sightings[i].agent])


@inline
def _list_pairs(places: Any, listed: int, most: int, pairs: Any) -> int:
    """Lists every pair that is near, and a few that only seem so. Returns the list's length."""
    rows, cols, found = _narrowed(), _narrowed(), 0
    for first in range(0, listed, 32):
        narrow_to_bytes(places, first, rows, cols)
    for first in range(0, listed, 64):
        for later in range(1, most):
            left = listed - first - later
            near = pairs_within(rows, cols, first, first + later, SQUARE_RADIUS)
            near &= (1 << max(left, 0)) - 1 if left < 64 else -1
            pairs[found].near, pairs[found].first, pairs[found].later = near, first, later
            found += near != 0
    return found


@inline
def _in_frame_of(places: Any, agent: int, other: int) -> int:
    """The other's packed cell, counted from the corner of the agent's frame."""
    return signed(places[other]) + pack(SQUARE_RADIUS, SQUARE_RADIUS) - signed(places[agent])


@inline
def _mark_pairs(
    world: KernelArgs, agents: Any, places: Any, pairs: Any, found: int, sightings: Any
) -> tuple[int, int]:
    """Returns the ends of the two lists of sightings. Of two opponents, the seeker is listed first."""
    i, seeking, hiding = 0, 0, _MIDDLE
    while i < found:
        lane, rest = pop(pairs[i].near)
        first = pairs[i].first + lane
        second = first + pairs[i].later
        pairs[i].near = rest
        i += rest == 0
        cell = _in_frame_of(places, first, second)
        if (cell | cell + pack(1, 1)) & ~pack(SQUARE_SIDE, SQUARE_SIDE):  # It lies outside the square.
            continue
        (row, col), e = unpack(cell), signed(agents[first].e)
        a, other = signed(agents[first].a), signed(agents[second].a)
        opposed = (agents[first].mode ^ agents[second].mode) & (SEEKERS ^ HIDERS)
        sightings[seeking].agent, sightings[seeking].seen = first, second
        seeking += opposed & _mark(world, e, a, other, opposed, row, col)
        sightings[hiding].agent, sightings[hiding].seen = second, first
        hiding += opposed & _mark(world, e, other, a, opposed, SQUARE_SIDE - 1 - row, SQUARE_SIDE - 1 - col)
    return seeking, hiding


@inline
def _mark(world: KernelArgs, e: int, a: int, other: int, opposed: int, row: int, col: int) -> int:
    """Marks another agent, at a cell of this one's frame, if it is seen. Returns 1 if so."""
    seen = has(world.sight[e, a, row], col)
    if world.rules.spots and other >= world.rules.seekers:
        seen &= has(in_the_open(world, e, HIDERS), other - world.rules.seekers)
    plane = MATE_PLANE + (OPPONENT_PLANE - MATE_PLANE) * opposed
    world.obs[e, a, plane * SQUARE_CELLS + SQUARE_SIDE * row + col] = seen
    return seen


@inline
def _note_opponent(
    world: KernelArgs, team: int, agents: Any, places: Any, sighting: Any, nearest: Any
) -> None:
    agent, seen = signed(sighting.agent), signed(sighting.seen)
    e, a = signed(agents[agent].e), signed(agents[agent].a)
    world.sees[e, a] |= 1 << (agents[seen].a - members(world, 1 - team)[0])
    row, col = unpack(_in_frame_of(places, agent, seen))
    rank, ranks = repeated(_RANKS[np.uint64(SQUARE_SIDE * row + col)]), nearest[agent]
    nearest[agent] = max_bytes(min_bytes(ranks, rank), ranks << 8)  # Inserts it, in order.
    if agents[agent].mode & ON_TURN:
        row, col = unpack(cell_of(places[seen]))
        heat_from_opponent(world, e, team, a, row, col)


@inline
def _observe_again(world: KernelArgs, agent: Any, ranks: int) -> None:
    """Rewrites what seen opponents change: the heat, and the list of the nearest."""
    rules, e, a = world.rules, signed(agent.e), signed(agent.a)
    plane = (e, a, HEAT_PLANE * SQUARE_CELLS)
    copy_heat(world.flat_heat, agent.corner, world.obs, plane, world.heat.strides[2])
    at = rules.at_nearest
    for slot in range(rules.nearest):
        for i in range(3):
            world.obs[e, a, at + 3 * slot + i] = _AS_LISTED[(ranks >> 8 * slot) & 255, i]
