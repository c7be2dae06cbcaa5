"""`belief`'s care for a hider that waits: the filter takes hiders to walk, so its odds drain out of nooks.

A member's `unswept` cells are those that it has not seen since its sweep of the map began.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline

from .charts import NOWHERE, REACHABLE, SPOT, YARD, place
from .tracking import rule_out_sight

# After so many ticks without a clue, the odds that a hider waits start to grow; by so much a tick; to this.
_PATIENCE, _GROWTH, _MOST = 12, 0.03, 0.9


@inline
def odds_of_waiting(team: KernelArgs, e: int, track: Any) -> float:
    quiet = min(team.steps[e] - max(track.seen, track.flared), team.ticks[e])
    return min(max(quiet - _PATIENCE, 0) * _GROWTH, _MOST) if team.hider_speed else 0.0


@inline
def update_sweep(team: KernelArgs, e: int, m: int, fresh: bool) -> None:
    unswept = team.unswept[e, m]
    if fresh:
        _begin_sweep(unswept)
    elif team.checked[e, m] != NOWHERE:
        unswept[team.checked[e, m]] = 0
    rule_out_sight(team, e, m, unswept, SPOT)
    unswept[place(team, e, m)] = 0


@helper
def set_aside(team: KernelArgs, e: int, m: int, odds: Any, share: float) -> float:
    """Takes a share of a hider's odds in reach out of `team.spare`, and gives their sum."""
    taken = 0.0
    for cell in range(len(odds)):
        if odds[cell] and team.marks[e, m, cell] & REACHABLE:
            team.spare[cell] -= np.float32(share) * odds[cell]
            taken += share * odds[cell]
    return taken


@helper
def add_waiting(team: KernelArgs, e: int, m: int, odds: float) -> float:
    """Spreads odds over the unswept cells in `team.spare`, and gives their sum. Or it starts anew."""
    unswept, marks, cells = team.unswept[e, m], team.marks[e, m], 0
    for cell in range(len(unswept)):
        cells += unswept[cell] & (marks[cell] & (REACHABLE | YARD) == REACHABLE)
    if not cells:
        _begin_sweep(unswept)
        return 0.0
    each = np.float32(odds / cells)
    for cell in range(len(unswept)):
        team.spare[cell] += each * np.float32(unswept[cell] & (marks[cell] & (REACHABLE | YARD) == REACHABLE))
    return odds


@inline
def _begin_sweep(unswept: Any) -> None:
    for cell in range(len(unswept)):
        unswept[cell] = 1
