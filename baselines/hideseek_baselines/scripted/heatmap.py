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

from ..navigation import (
    NOWHERE,
    REACHABLE,
    SPOT,
    NavigatingPolicy,
    begin_turn,
    cell_at,
    on_route,
    own_cell,
    plan_route,
    random_cell,
    turn_random_bits,
    update_known_map,
    use_spot,
    walk_route,
)
from ..navigation.grids import GOAL
from ..navigation.navigating_policy import has_choice

MIN_HEAT = -128
# Flares of a hider that it cannot reach could hold the seeker for ever. So once in this many ticks it
# heads for any of the hottest cells, however far.
FAR_TRIP_TICKS = 250


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            if begin_turn(team, e, m):
                team.members[e, m].destination = NOWHERE
            if has_choice(team, e, m):
                _head_for_heat(team, e, m)


class Heatmap(NavigatingPolicy):
    """Walks to the nearest of the hottest cells that it can reach, and checks it if it is a spot."""

    roles = ("seeker",)
    kernel = _seek
    thread_safe = True
    member_fields = ("destination",)  # The far cell that it keeps to over many routes, or NOWHERE.


@inline
def _head_for_heat(team: KernelArgs, e: int, m: int) -> None:
    member, marks, random_bits = team.members[e, m], team.marks[e, m], turn_random_bits(team, e, m)
    map_changed = update_known_map(team, e, m)
    hottest = _max_reachable_heat(team, e, m)
    new_goals = _mark_goals(team, e, m, hottest)
    destination = member.destination
    if destination != NOWHERE and (destination == own_cell(team, e, m) or not marks[destination] & GOAL):
        member.destination = NOWHERE
    is_due = member.step % FAR_TRIP_TICKS == FAR_TRIP_TICKS - 1
    if member.destination == NOWHERE and (hottest == MIN_HEAT or is_due):
        member.destination, member.route_length = random_cell(marks, GOAL, random_word(random_bits, 0)), 0
    # Unless a goal is added, the nearest goal stays the nearest, so the route holds.
    if map_changed or new_goals or not on_route(team, e, m) or not marks[member.goal] & GOAL:
        plan_route(team, e, m, member.destination, random_bits)
    if marks[member.goal] & SPOT:
        use_spot(team, e, m, member.goal)
    walk_route(team, e, m)


@inline
def _eight_heats(team: KernelArgs, e: int, m: int, row: int, col: int) -> int:
    """The heat of eight cells of a row, a byte each."""
    if col + 8 <= team.cols:
        return load_word(team.heat, (e, m, row, col))
    heats = 0
    for i in range(team.cols - col):
        heats |= (team.heat[e, m, row, col + i] & 255) << 8 * i
    return heats


@inline
def _in_bytes(ones: int, value: int) -> int:
    """Puts the value in each byte that is 1. The product is unsigned, as a signed one may not wrap."""
    return np.int64(np.uint64(ones) * np.uint64(value & 255))  # type: ignore[return-value]


@inline
def _reachable_bytes(marks: int) -> int:
    """Turns the marks of eight cells into a byte each: 1 if the cell is reachable, and else 0."""
    return (marks // REACHABLE) & EVERY_BYTE


@helper
def _max_reachable_heat(team: KernelArgs, e: int, m: int) -> int:
    coldest = hottest = _in_bytes(EVERY_BYTE, MIN_HEAT)
    for col in range(0, team.cols, 8):
        for row in range(team.rows):
            counted = _in_bytes(_reachable_bytes(load_word(team.marks, (e, m, cell_at(team, row, col)))), 255)
            hottest = max_bytes(hottest, _eight_heats(team, e, m, row, col) & counted | coldest & ~counted)
    for bits in (8, 16, 32):
        hottest = max_bytes(hottest, hottest << bits)
    return hottest >> 56


@helper
def _mark_goals(team: KernelArgs, e: int, m: int, heat: int) -> bool:
    """Marks the reachable cells of this heat as GOAL, and no others. Returns whether any of them is new."""
    new = 0
    for col in range(0, team.cols, 8):
        for row in range(team.rows):
            index = (e, m, cell_at(team, row, col))
            marks = load_word(team.marks, index)
            differences = _eight_heats(team, e, m, row, col) ^ _in_bytes(EVERY_BYTE, heat)
            for bits in (4, 2, 1):  # Gathers each byte's bits in its lowest.
                differences |= differences >> bits
            goals = (~differences & _reachable_bytes(marks)) * GOAL
            new |= goals & ~marks
            store_word(team.marks, index, marks & ~(GOAL * EVERY_BYTE) | goals)
    return new != 0
