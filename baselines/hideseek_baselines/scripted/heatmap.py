"""`heatmap`, the grid game's seeker: the shortest path to the nearest of the hottest cells."""

import numpy as np

from hideseek_env.policy_kit import (
    EVERY_BYTE,
    Kernel,
    KernelArgs,
    helper,
    inline,
    load_word,
    max_bytes,
    random_word,
    store_word,
)

from .charts import GOAL, NOWHERE, REACHABLE, SPOT, any_cell, cell_at, place, update_chart
from .routes import on_route, plan_route, use_spot, walk_route
from .walker import Walker, begin_turn, has_choice, luck_of

LEAST_HEAT = -128
# Flares of a hider that it cannot reach could hold it for ever. So once in this many ticks it
# heads for any of the hottest cells, however far.
PATIENCE = 250


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            begin_turn(team, e, m)
            if has_choice(team, e, m):
                _head_for_heat(team, e, m)


class Heatmap(Walker):
    """Walks to the nearest of the hottest cells that it can reach, and checks it if it is a spot."""

    roles = ("seeker",)
    kernel = _seek


@inline
def _head_for_heat(team: KernelArgs, e: int, m: int) -> None:
    mind, marks, luck = team.minds[e, m], team.marks[e, m], luck_of(team, e, m)
    redrawn = update_chart(team, e, m)
    hottest = _hottest(team, e, m)
    new_goals = _mark_goals(team, e, m, hottest)
    if mind.errand != NOWHERE and (mind.errand == place(team, e, m) or not marks[mind.errand] & GOAL):
        mind.errand = NOWHERE
    if mind.errand == NOWHERE and (hottest == LEAST_HEAT or mind.step % PATIENCE == PATIENCE - 1):
        mind.errand, mind.planned = any_cell(marks, GOAL, random_word(luck, 0)), 0
    # While goals only drop out, the one that was nearest stays so.
    if redrawn or new_goals or not on_route(team, e, m) or not marks[mind.goal] & GOAL:
        plan_route(team, e, m, mind.errand, luck)
    if marks[mind.goal] & SPOT:
        use_spot(team, e, m, mind.goal)
    walk_route(team, e, m)


@inline
def _eight_heats(team: KernelArgs, e: int, m: int, row: int, col: int) -> int:
    if col + 8 <= team.cols:
        return load_word(team.heat, (e, m, row, col))
    heats = 0
    for i in range(team.cols - col):
        heats |= (team.heat[e, m, row, col + i] & 255) << 8 * i
    return heats


@inline
def _filled(ones: int, value: int) -> int:
    """The value in each byte that is 1. Unsigned, as the compiler assumes that signed products never wrap."""
    return np.int64(np.uint64(ones) * np.uint64(value & 255))  # type: ignore[return-value]


@inline
def _reachable(marks: int) -> int:
    """Of eight cells' marks, a byte each that is 1 or 0."""
    return (marks // REACHABLE) & EVERY_BYTE


@helper
def _hottest(team: KernelArgs, e: int, m: int) -> int:
    least = most = _filled(EVERY_BYTE, LEAST_HEAT)
    for col in range(0, team.cols, 8):
        for row in range(team.rows):
            counted = _filled(_reachable(load_word(team.marks, (e, m, cell_at(team, row, col)))), 255)
            most = max_bytes(most, _eight_heats(team, e, m, row, col) & counted | least & ~counted)
    for bits in (8, 16, 32):
        most = max_bytes(most, most << bits)
    return most >> 56


@helper
def _mark_goals(team: KernelArgs, e: int, m: int, heat: int) -> bool:
    """Marks the reachable cells of this heat, and no others. Says whether any of them is new."""
    new = 0
    for col in range(0, team.cols, 8):
        for row in range(team.rows):
            index = (e, m, cell_at(team, row, col))
            marks, apart = (
                load_word(team.marks, index),
                _eight_heats(team, e, m, row, col) ^ _filled(EVERY_BYTE, heat),
            )
            for bits in (4, 2, 1):  # Gathers each byte's bits in its lowest.
                apart |= apart >> bits
            goals = (~apart & _reachable(marks)) * GOAL
            new |= goals & ~marks
            store_word(team.marks, index, marks & ~(GOAL * EVERY_BYTE) | goals)
    return new != 0
