"""Finds who sees whom in a block of envs. A witness is a listed agent that observes another.

Each stage fills a list for the next, which is faster than a branch that the processor cannot predict.
"""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.cell_simd import narrow_to_bytes, pairs_within
from hideseek_env.engine.compiler.intrinsics import has, on_the_stack, pop, signed
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import MOST_IN_A_BLOCK, in_the_open, members, on_map, unpack
from hideseek_env.engine.state import AGENT

_MOST_AGENTS = 8 * AGENT["caught_by"].itemsize + 64  # A set of seekers is that field, and of hiders a word.

# Of the 64 agents from `first` on, those that may be near the agent so many places later.
_PAIRS = np.dtype([("near", "i8"), ("first", "u2"), ("later", "u2")], align=True)
_new_pairs = on_the_stack(_PAIRS, MOST_IN_A_BLOCK // 64 * _MOST_AGENTS)
_narrowed = on_the_stack(np.dtype(np.uint8), MOST_IN_A_BLOCK + _MOST_AGENTS)
new_witness_list = on_the_stack(np.dtype(np.uint16), MOST_IN_A_BLOCK + 1)


@inline
def list_witnesses(
    world: KernelArgs, agents: Any, places: Any, modes: Any, listed: int, most: int, witnesses: Any
) -> int:
    """Fills in each agent's `mates` and `opponents`, and `world.sees`. Returns the number of witnesses.

    `most` is the most agents of any env.
    """
    pairs, vision = _new_pairs(), max(world.rules.seeker_vision, world.rules.hider_vision)
    i, found, witnessed = 0, _list_pairs(places, listed, most, vision, pairs), 0
    while i < found:
        lane, rest = pop(pairs[i].near)
        first = pairs[i].first + lane
        second = first + pairs[i].later
        pairs[i].near = rest
        i += rest == 0
        (row, col), (other_row, other_col) = unpack(places[first]), unpack(places[second])
        down, right = other_row - row, other_col - col
        if max(abs(down), abs(right)) <= vision:
            witnesses[witnessed] = first
            witnessed += _notice(world, agents[first], agents[second], down, right)
            witnesses[witnessed] = second
            witnessed += _notice(world, agents[second], agents[first], -down, -right)
    for i in range(witnessed):
        agent = agents[witnesses[i]]
        world.sees[agent.e, agent.a] = agent.opponents
    return (
        _share_sightings(world, agents, modes, listed, witnesses) if world.rules.shared_sight else witnessed
    )


@inline
def _list_pairs(places: Any, listed: int, most: int, vision: int, pairs: Any) -> int:
    """Lists every pair that is near, and a few that only seem so. Returns the list's length."""
    rows, cols, found = _narrowed(), _narrowed(), 0
    for first in range(0, listed, 32):
        narrow_to_bytes(places, first, rows, cols)
    for first in range(0, listed, 64):
        for later in range(1, most):
            left = listed - first - later
            near = pairs_within(rows, cols, first, first + later, vision)
            near &= ~(-1 << max(left, 0)) if left < 64 else -1
            pairs[found].near, pairs[found].first, pairs[found].later = near, first, later
            found += near != 0
    return found


@inline
def _notice(world: KernelArgs, agent: Any, other: Any, down: int, right: int) -> int:
    """Notes another agent, at an offset, if it is seen. Returns 1 if it is the first that this one sees."""
    radius, team, opposed = world.rules.radius, other.mode & 1, (agent.mode ^ other.mode) & 1
    member = other.a - team * world.rules.seekers
    seen = has(world.sight[agent.e, agent.a, radius + down], radius + right)
    if world.rules.spots:
        seen &= has(in_the_open(world, agent.e, team), member)
    is_first = seen & ((agent.mates | agent.opponents) == 0)
    agent.opponents |= (seen & opposed) << member
    agent.mates |= (seen & ~opposed) << member
    return is_first


@inline
def _share_sightings(world: KernelArgs, agents: Any, modes: Any, listed: int, witnesses: Any) -> int:
    """With shared sight, an agent observes all its team mates, and every opponent that any of them sees."""
    witnessed = 0
    for i in range(listed):
        agent, mode = agents[i], modes[agents[i].mode]
        first, end = members(world, mode.team)
        for a in range(first, end):
            agent.opponents |= world.sees[agent.e, a]
        agent.mates = (on_map(world, agent.e, mode.team) ^ 1 << (signed(agent.a) - first)) & mode.awake
        witnesses[witnessed] = i
        witnessed += (agent.mates | agent.opponents) != 0
    return witnessed
