"""What `belief` does about a hider in sight: it cuts it off, feints, and at length tries another."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, has, inline, pop, random_below, random_word

from .charts import NOWHERE
from .search import ANY_DISTANCE, begin, distance_to, end, flood, next_ring, trace_ways
from .tracking import sighting

# `ticks`: spent chasing, less those spent otherwise; while they are below 0, it leaves `hider` be.
# `trusted`: the steps of its route that it takes without planning again, unless there is news.
# `barren`: the ticks in a row that have brought no news and cleared almost no odds.
# `sweeping`: whether much of the odds is of hiders that do not move.
CHASE = np.dtype(
    [("ticks", "i4"), ("hider", "i4"), ("trusted", "i4"), ("barren", "i4"), ("sweeping", "i4")], align=True
)

_AHEAD = 5  # How many of the hider's steps it looks at.
_FEINT_AFTER, _FEINT_ONE_IN = 14, 4  # A hider that rounds a corner cannot tell that its pursuer has stopped.
_GIVE_UP_AFTER, _GIVE_UP_FOR = 24, 15


@inline
def leaves_be(team: KernelArgs, e: int, m: int, hider: int) -> bool:
    return team.chases[e, m].ticks < 0 and team.chases[e, m].hider == hider


@inline
def pick_quarry(team: KernelArgs, e: int, m: int) -> int:
    """The cell of the nearest hider in sight that the team's search has met, or NOWHERE."""
    chase, quarry, nearest, chosen = team.chases[e, m], NOWHERE, ANY_DISTANCE, 0
    for hider in range(team.sightings.shape[2]):
        cell = sighting(team, e, m, hider)
        within = min(nearest, 2) if leaves_be(team, e, m, hider) else nearest
        if cell >= 0 and 0 < distance_to(team.search, cell) < within:
            quarry, nearest, chosen = cell, distance_to(team.search, cell), hider
    if chase.ticks < 0 or quarry != NOWHERE:
        chase.ticks += 1
    elif chase.ticks:
        chase.ticks -= 1
    if chase.ticks > _GIVE_UP_AFTER:
        chase.ticks, chase.hider = -_GIVE_UP_FOR, chosen
    return quarry


@inline
def cut_off(team: KernelArgs, e: int, m: int, quarry: int, head: int, tail: int) -> int:
    """Of the steps that close in, favours those toward the cells that the hider reaches before any seeker.

    It takes the team's search on from its last ring, and gives the new tail.
    """
    search, exits, escapes = team.search, team.exits[e, m], team.other
    while head < tail and distance_to(search, search.queue[head]) < distance_to(search, quarry) + _AHEAD:
        head, tail = tail, next_ring(search, exits, head, tail)
        trace_ways(search, exits, head, tail)
    for step in range(8):
        team.pulls[step], team.targets[step] = has(search.ways[quarry] + 0, step), quarry
    met = flood(escapes, exits, begin(escapes, quarry, 0), _AHEAD)
    for i in range(met):
        cell = escapes.queue[i] + 0
        if distance_to(escapes, cell) <= min(distance_to(search, cell), distance_to(team.mates, cell) - 1):
            ways = (search.ways[cell] + 0) & (search.ways[quarry] + 0)
            while ways:
                step, ways = pop(ways)
                team.pulls[step] += 1 / (1 << distance_to(escapes, cell))
    end(escapes, met)
    return tail


@inline
def feints(team: KernelArgs, e: int, m: int, quarry: int, luck: Any) -> bool:
    """Whether it stands still for a tick: now and then in a long chase, and never with a catch in reach."""
    if team.chases[e, m].ticks <= _FEINT_AFTER or distance_to(team.search, quarry) <= team.top_speed:
        return False
    return not random_below(random_word(luck, 0), _FEINT_ONE_IN)
