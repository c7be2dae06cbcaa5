"""How `belief` finds a hider that waits: it sweeps the map.

The filter assumes that hiders walk, so on its own it would lose a hider in a dead end. A member's `unswept`
cells are those that it has not seen since its sweep began.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline

from ..navigation import NOWHERE, REACHABLE, SPOT, YARD, own_cell
from .bayes_filter import rule_out_sight

# After _PATIENCE ticks without a clue, the probability that a hider waits grows by _GROWTH a tick.
_PATIENCE, _GROWTH, _MAX_PROB = 12, 0.03, 0.9


@inline
def waiting_prob(team: KernelArgs, e: int, track: Any) -> float:
    quiet = min(team.steps[e] - max(track.seen, track.flared), team.ticks[e])
    return min(max(quiet - _PATIENCE, 0) * _GROWTH, _MAX_PROB) if team.hider_speed else 0.0


@inline
def update_sweep(team: KernelArgs, e: int, m: int, fresh: bool) -> None:
    unswept = team.unswept[e, m]
    if fresh:
        _begin_sweep(unswept)
    elif team.checked[e, m] != NOWHERE:
        unswept[team.checked[e, m]] = 0
    rule_out_sight(team, e, m, unswept, SPOT)
    unswept[own_cell(team, e, m)] = 0


@helper
def subtract_waiting(team: KernelArgs, e: int, m: int, probs: Any, share: float) -> float:
    """Takes a share of a hider's reachable probability out of `team.scratch`, and returns the amount."""
    taken = 0.0
    for cell in range(len(probs)):
        if probs[cell] and team.marks[e, m, cell] & REACHABLE:
            team.scratch[cell] -= np.float32(share) * probs[cell]
            taken += share * probs[cell]
    return taken


@helper
def add_waiting(team: KernelArgs, e: int, m: int, total: float) -> float:
    """Spreads `total` over the unswept cells in `team.scratch`, and returns the amount added.

    If no cell is left, it adds nothing and begins a new sweep.
    """
    unswept, marks, cells = team.unswept[e, m], team.marks[e, m], 0
    for cell in range(len(unswept)):
        cells += _needs_sweep(unswept, marks, cell)
    if not cells:
        _begin_sweep(unswept)
        return 0.0
    each = np.float32(total / cells)
    for cell in range(len(unswept)):
        team.scratch[cell] += each * np.float32(_needs_sweep(unswept, marks, cell))
    return total


@inline
def _needs_sweep(unswept: Any, marks: Any, cell: int) -> int:
    return unswept[cell] & (marks[cell] & (REACHABLE | YARD) == REACHABLE)


@inline
def _begin_sweep(unswept: Any) -> None:
    for cell in range(len(unswept)):
        unswept[cell] = 1
