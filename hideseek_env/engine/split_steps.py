"""The bookkeeping of a step that pauses before its automatic resets. `api.custom_world` drives these kernels.

`ledger` holds some of a world's arrays, and those of `new_ledger`.
"""

import math

import numpy as np

from hideseek_env.engine.compiler.kernel import Kernel
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.state import RESET, RESTART, SKIP, STEP

ENGINE_ARRAYS = ("games", "agents", "places", "orders", "rewards", "terminated", "truncated")
ANY_STEPPED, ANY_RESET = 1, 2
ALL_FINITE = -1


def new_ledger(envs: int, agents: int) -> dict[str, np.ndarray]:
    """`unstepped` marks the envs that have not stepped since their reset. All else is of one run alone."""
    masks = ("stepped", "reset", "just_reset", "unstepped", "was_terminated", "had_catches")
    return {
        **{name: np.zeros(envs, bool) for name in masks},
        **{name: np.zeros(envs, np.int64) for name in ("turn_before", "free_before")},
        "places_before": np.zeros((envs, agents, 2), np.uint16),
        "was_caught_by": np.zeros((envs, agents), np.uint16),
        "paid": np.zeros((envs, agents), np.float32),
    }


@Kernel
def note_orders(ledger: KernelArgs) -> int:
    """Before a run, notes what it will do and how the games stand. Returns ANY_STEPPED and ANY_RESET."""
    kinds = 0
    for e in range(len(ledger.games)):
        stepped, reset = ledger.orders[e] == STEP, ledger.orders[e] >= RESET
        ledger.stepped[e], ledger.reset[e] = stepped, reset
        ledger.just_reset[e] = stepped & ledger.unstepped[e]
        kinds |= ANY_STEPPED * stepped | ANY_RESET * reset
        ledger.turn_before[e], ledger.free_before[e] = ledger.games[e].turn, ledger.games[e].free
        for a in range(ledger.places_before.shape[1]):
            ledger.places_before[e, a, 0] = ledger.places[e, a, 0]
            ledger.places_before[e, a, 1] = ledger.places[e, a, 1]
    return kinds


@Kernel
def pay(ledger: KernelArgs) -> int:
    """Makes `paid` the rewards of the envs that stepped. Returns ALL_FINITE, or an env where it is not."""
    for e in range(len(ledger.games)):
        if ledger.stepped[e]:
            ledger.unstepped[e] = False
            for a in range(ledger.paid.shape[1]):
                if not math.isfinite(ledger.paid[e, a]):
                    return e
                ledger.rewards[e, a] = ledger.paid[e, a]
    return ALL_FINITE


@Kernel
def order_restarts(ledger: KernelArgs) -> bool:
    """Orders a restart of each env that has ended, and keeps the results that this clears. Is there one?"""
    any_ended = False
    for e in range(len(ledger.games)):
        ended = ledger.terminated[e] | ledger.truncated[e]
        ledger.orders[e], ledger.reset[e] = RESTART if ended else SKIP, ended
        if ended:
            any_ended = True
            ledger.was_terminated[e], ledger.had_catches[e] = (
                ledger.terminated[e],
                ledger.games[e].has_catches,
            )
            for a in range(ledger.paid.shape[1]):
                ledger.paid[e, a], ledger.was_caught_by[e, a] = (
                    ledger.rewards[e, a],
                    ledger.agents[e, a].caught_by,
                )
    return any_ended


@Kernel
def restore_results(ledger: KernelArgs) -> None:
    """After those restarts, puts back what `order_restarts` kept."""
    for e in range(len(ledger.games)):
        if ledger.reset[e]:
            ledger.terminated[e], ledger.truncated[e] = ledger.was_terminated[e], not ledger.was_terminated[e]
            ledger.games[e].has_catches = ledger.had_catches[e]
            for a in range(ledger.paid.shape[1]):
                ledger.rewards[e, a], ledger.agents[e, a].caught_by = (
                    ledger.paid[e, a],
                    ledger.was_caught_by[e, a],
                )
