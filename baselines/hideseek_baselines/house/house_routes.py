"""Searches and routes that respect a house's rooms, among the boxes as a member knows them.

Functions take `team`, the kernel arguments of a `HousePlayer`, `e`, an env, and `m`, a member.
"""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline, pop_bit

from ..navigation import NOWHERE, cell_at, own_cell
from ..navigation.breadth_first import add_start, clear_search, next_ring_with_routes
from ..navigation.grids import LEGAL_STEPS
from ..navigation.known_map import known_box
from ..navigation.route_following import advance, move_between, take_found_route


@inline
def room_of(team: KernelArgs, e: int, cell: int) -> int:
    return team.house.rooms[team.maps[e], cell] + 0


@inline
def circuit_index(team: KernelArgs, e: int, cell: int) -> int:
    """The index in the circuit of a cell's room: NOWHERE for a doorway, or for a room without spots."""
    return team.house.circuit_indices[team.maps[e], room_of(team, e, cell)] + 0


@inline
def is_signalled(team: KernelArgs, e: int, room: int) -> bool:
    signalled = False
    for seeker in range(team.signals.shape[1]):
        signalled |= team.signals[e, seeker] == room
    return signalled and room != 0


@inline
def search_house(team: KernelArgs, e: int, m: int, goal: int) -> int:
    """Searches from the member to a goal, or with NOWHERE to all that it can reach. Returns the tail."""
    tail = add_start(team.search, own_cell(team, e, m), 0)
    return search_rooms(team, e, m, tail, team.own_blockers, goal, 0, False)


@helper
def search_rooms(
    team: KernelArgs, e: int, m: int, tail: int, blockers: Any, goal: int, home: int, avoid_seekers: bool
) -> int:
    """Expands `team.search` from its starts for the role with these `blockers`, and returns the new tail.

    Given a `home` room it goes only next door: into other rooms with spots, but not through them.
    With `avoid_seekers`, it keeps out of the rooms that seekers have signalled.
    """
    search, head, around = team.search, 0, blockers[team.maps[e]]
    _mark_boxes(team, e, m, True)
    while head < tail and (goal == NOWHERE or not search.rings[goal]):
        for i in range(head, tail):
            cell = search.queue[i] + 0
            steps = LEGAL_STEPS[around[cell] | team.boxes_around[cell]] + 0
            if home or avoid_seekers:
                steps &= ~_forbidden_steps(team, e, cell, steps, home, avoid_seekers)
            team.allowed_steps[cell] = steps
        head, tail = tail, next_ring_with_routes(search, team.allowed_steps, head, tail)
    _mark_boxes(team, e, m, False)
    return tail


@inline
def _forbidden_steps(team: KernelArgs, e: int, cell: int, steps: int, home: int, avoid_seekers: bool) -> int:
    leaving, forbidden = steps & team.house.steps_out_of_room[team.maps[e], cell], 0
    if leaving and home and room_of(team, e, cell) != home and circuit_index(team, e, cell) != NOWHERE:
        return leaving
    while leaving and avoid_seekers:
        step, leaving = pop_bit(leaving)
        forbidden |= is_signalled(team, e, room_of(team, e, cell + team.search.strides[step])) << step
    return forbidden


@helper
def _mark_boxes(team: KernelArgs, e: int, m: int, present: bool) -> None:
    """Enters the member's known boxes in `team.boxes_around`, as `blockers_around` would, or clears them."""
    for index in range(team.boxes.shape[2]):
        top, left, bottom, right = known_box(team, e, m, index)
        if top < 0:
            continue
        for row in range(max(top - 1, 0), min(bottom + 2, team.rows)):
            for col in range(max(left - 1, 0), min(right + 2, team.cols)):
                around = team.boxes_around[cell_at(team, row, col)] + 0
                for i in range(9):
                    around |= ((top <= row - 1 + i // 3 <= bottom) & (left <= col - 1 + i % 3 <= right)) << i
                team.boxes_around[cell_at(team, row, col)] = around * present


@helper
def head_for(team: KernelArgs, e: int, m: int, goal: int) -> None:
    tail = search_house(team, e, m, goal)
    take_found_route(team, e, m, goal)
    clear_search(team.search, tail)


@helper
def walk(team: KernelArgs, e: int, m: int, speed: int) -> None:
    """Goes up to `speed` steps toward the goal. If the route has run out or is blocked, it plans another."""
    member, route = team.members[e, m], team.routes[e, m]
    if member.goal == NOWHERE or member.goal == own_cell(team, e, m):
        return
    at = member.route_index + 0
    lost = at + 1 >= member.route_length or route[at] != own_cell(team, e, m)
    if lost or (speed and not team.masks[e, m, move_between(team, route[at], route[at + 1])]):
        head_for(team, e, m, member.goal)
    advance(team, e, m, speed)
