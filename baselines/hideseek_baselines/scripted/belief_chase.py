"""What `belief` does about a hider in sight: it cuts it off, feints, and at length tries another."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, inline, lanes, random_below, random_word

from ..navigation import NOWHERE
from ..navigation.breadth_first import (
    UNREACHABLE,
    clear_search,
    distance_to,
    expand,
    first_steps,
    search_from,
)
from .bayes_filter import sighting

CHASE = np.dtype(
    [
        ("ticks", "i4"),  # Ticks spent chasing, less those spent otherwise.
        ("hider", "i4"),  # The hider that the member ignores while `ticks` is below 0.
        ("trusted_steps", "i4"),  # Steps of its route that it takes without a new plan, unless there is news.
        ("fruitless_ticks", "i4"),  # Ticks in a row that brought no news and ruled out almost nothing.
        ("sweeping", "i4"),  # Whether much of the probability is of hiders that do not move.
    ],
    align=True,
)

LOOKAHEAD = 5  # How many of the hider's steps the seeker considers.
_FEINT_AFTER, _FEINT_ONE_IN = 14, 4  # A hider that rounds a corner cannot tell that its pursuer has stopped.
_GIVE_UP_AFTER, _GIVE_UP_FOR = 24, 15


@inline
def is_ignored(team: KernelArgs, e: int, m: int, hider: int) -> bool:
    return team.chases[e, m].ticks < 0 and team.chases[e, m].hider == hider


@inline
def pick_chased(team: KernelArgs, e: int, m: int) -> int:
    """Returns the cell of the nearest hider in sight that `team.search` has reached, or NOWHERE."""
    chase, chased, nearest, chosen = team.chases[e, m], NOWHERE, UNREACHABLE, 0
    for hider in range(team.sightings.shape[2]):
        cell = sighting(team, e, m, hider)
        within = min(nearest, 2) if is_ignored(team, e, m, hider) else nearest
        if cell >= 0 and 0 < distance_to(team.search, cell) < within:
            chased, nearest, chosen = cell, distance_to(team.search, cell), hider
    if chase.ticks < 0 or chased != NOWHERE:
        chase.ticks += 1
    elif chase.ticks:
        chase.ticks -= 1
    if chase.ticks > _GIVE_UP_AFTER:
        chase.ticks, chase.hider = -_GIVE_UP_FOR, chosen
    return chased


@inline
def cut_off(team: KernelArgs, e: int, m: int, chased: int, tail: int) -> int:
    """Scores the steps that close in, by the cells beyond them that the hider reaches before any seeker.

    It continues `team.search` from its last ring, and returns the new tail.
    """
    search, exits, escapes = team.search, team.exits[e, m], team.other_search
    tail = expand(search, exits, tail, distance_to(search, chased) + LOOKAHEAD)
    closing = lanes.from_bits(first_steps(search, chased))
    scores, reached = lanes.repeat(1.0, 8), search_from(escapes, exits, chased, LOOKAHEAD)
    for i in range(reached):
        cell = escapes.queue[i] + 0
        seekers_need = min(distance_to(search, cell), distance_to(team.mates_search, cell) - 1)
        if distance_to(escapes, cell) <= seekers_need:
            more = scores + 1 / (1 << distance_to(escapes, cell))
            scores = lanes.where(lanes.from_bits(first_steps(search, cell)), more, scores)
    lanes.store(team.step_scores, 0, lanes.where(closing, scores, 0))
    lanes.store(team.step_targets, 0, lanes.repeat(chased, 8))
    clear_search(escapes, reached)
    return tail


@inline
def feints(team: KernelArgs, e: int, m: int, chased: int, random_bits: Any) -> bool:
    """Whether the member stands still for a tick: at times in a long chase, never with a catch in reach."""
    if team.chases[e, m].ticks <= _FEINT_AFTER or distance_to(team.search, chased) <= team.top_speed:
        return False
    return not random_below(random_word(random_bits, 0), _FEINT_ONE_IN)
