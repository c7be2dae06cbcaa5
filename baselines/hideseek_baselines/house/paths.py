"""Searching a house's floor, among the boxes as a member knows them, and walking what is found.

Kernels take a `team`, the bundle that `HousePlayer` builds, `e`, an env, and `m`, a member. After a
search, `distance` and `set_route` answer for any cell, until `end_search`.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline, offsets

from .plans import NOWHERE, WALL

FAR = 1 << 30
ROUTE_CELLS = 64  # A longer route is planned again when these have been walked.
_STEPS = offsets(1)[[1, 3, 5, 7, 2, 4, 6, 8]].astype(np.int64)  # Straight first, or paths would zigzag.


def new_search(cells: int) -> dict[str, np.ndarray]:
    """`queue` has the cells met, nearest first, and `met` their number; `rings` has each distance + 1."""
    arrays = {name: np.zeros(cells, np.int32) for name in ("queue", "rings", "came_from")}
    return {**arrays, "boxed": np.zeros(cells, bool), "met": np.zeros(1, np.int64)}


@inline
def cell_at(team: KernelArgs, row: int, col: int) -> int:
    return (row + 1) * team.house.width + col + 1


@inline
def place(team: KernelArgs, e: int, m: int) -> int:
    return cell_at(team, team.places[e, m, 0], team.places[e, m, 1])


@inline
def offset(team: KernelArgs, start: int, stop: int) -> tuple[int, int]:
    width = team.house.width
    return stop // width - start // width, stop % width - start % width


@inline
def room_of(team: KernelArgs, e: int, cell: int) -> int:
    return team.house.rooms[team.maps[e], cell] + 0


@inline
def stop_of(team: KernelArgs, e: int, cell: int) -> int:
    """The place in the round of a cell's room: NOWHERE for a doorway, or a room without spots."""
    return team.house.stops[team.maps[e], room_of(team, e, cell)] + 0


@inline
def search_from(team: KernelArgs, cell: int) -> None:
    """Adds a start to the next search."""
    team.queue[team.met[0]], team.rings[cell] = cell, 1
    team.met[0] += 1


@inline
def search_house(team: KernelArgs, e: int, m: int, goal: int) -> None:
    """From the member's place to a goal, or with NOWHERE to all that it can reach."""
    search_from(team, place(team, e, m))
    search(team, e, m, team.barred, goal, 0, False)


@helper
def search(team: KernelArgs, e: int, m: int, barred: int, goal: int, home: int, wary: bool) -> None:
    """Breadth first, over ground without the `barred` marks.

    Given a `home` room it goes only next door: into other rooms with spots, but not through them.
    If `wary`, it keeps out of the rooms that seekers have signalled.
    """
    ground, width, head, tail = team.house.ground[team.maps[e]], team.house.width, 0, team.met[0]
    _paint_boxes(team, e, m, True)
    while head < tail and (goal == NOWHERE or not team.rings[goal]):
        cell, head = team.queue[head] + 0, head + 1
        room = room_of(team, e, cell)
        shut_in = home != 0 and room != home and stop_of(team, e, cell) != NOWHERE
        for step in range(8):
            down, right = _STEPS[step, 0] * width, _STEPS[step, 1]
            near = cell + down + right
            if team.rings[near] or _blocks(team, ground, barred, near):
                continue
            if _blocks(team, ground, barred, cell + down) and _blocks(team, ground, barred, cell + right):
                continue
            entered = room_of(team, e, near)
            if entered != room and (shut_in or (wary and is_signalled(team, e, entered))):
                continue
            team.queue[tail], team.rings[near], team.came_from[near] = near, team.rings[cell] + 1, cell
            tail += 1
    team.met[0] = tail
    _paint_boxes(team, e, m, False)


@inline
def is_signalled(team: KernelArgs, e: int, room: int) -> bool:
    signalled = False
    for seeker in range(team.signals.shape[1]):
        signalled |= team.signals[e, seeker] == room
    return signalled and room != 0


@inline
def _blocks(team: KernelArgs, ground: Any, barred: int, cell: int) -> bool:
    return (ground[cell] & (barred | WALL) != 0) | team.boxed[cell]


@helper
def _paint_boxes(team: KernelArgs, e: int, m: int, there: bool) -> None:
    for index in range(team.boxes.shape[2]):
        box = team.boxes[e, m, index]
        if box[0] >= 0:
            for row in range(box[0], box[2] + 1):
                for col in range(box[1], box[3] + 1):
                    team.boxed[cell_at(team, row, col)] = there


@inline
def distance(team: KernelArgs, cell: int) -> int:
    return team.rings[cell] - 1 if team.rings[cell] else FAR


@helper
def end_search(team: KernelArgs) -> None:
    for i in range(team.met[0]):
        team.rings[team.queue[i]] = 0
    team.met[0] = 0


@helper
def set_route(team: KernelArgs, e: int, m: int, goal: int) -> None:
    """Takes the search's way to a goal. If it found none, the member is left without a goal."""
    mind = team.minds[e, m]
    length = 0 if goal == NOWHERE else team.rings[goal] + 0
    mind.goal, mind.walked, mind.planned = goal if length else NOWHERE, 0, min(length, ROUTE_CELLS)
    for at in range(length - 1, -1, -1):
        if at < ROUTE_CELLS:
            team.routes[e, m, at] = goal
        goal = team.came_from[goal] + 0


@helper
def head_for(team: KernelArgs, e: int, m: int, goal: int) -> None:
    search_house(team, e, m, goal)
    set_route(team, e, m, goal)
    end_search(team)


@helper
def walk(team: KernelArgs, e: int, m: int, speed: int) -> None:
    """Goes up to `speed` steps toward the goal, facing the way of the last."""
    mind, route = team.minds[e, m], team.routes[e, m]
    if mind.goal == NOWHERE or mind.goal == place(team, e, m):
        return
    lost = mind.walked + 1 >= mind.planned or route[mind.walked] != place(team, e, m)
    if lost or (speed and not team.masks[e, m, _move(team, route[mind.walked], route[mind.walked + 1])]):
        head_for(team, e, m, mind.goal)
    for at in range(min(mind.walked + speed, mind.planned - 1), mind.walked, -1):
        move = _move(team, route[mind.walked], route[at])
        if team.masks[e, m, move]:
            team.actions[e, m, 0], mind.walked = move, at
            face(team, e, m, route[at - 1], route[at])
            return


@inline
def _move(team: KernelArgs, start: int, stop: int) -> int:
    down, right = offset(team, start, stop)
    return team.move_index[down + team.top_speed, right + team.top_speed] + 0


@inline
def face(team: KernelArgs, e: int, m: int, start: int, stop: int) -> None:
    """Turns the way of the step between two cells."""
    if team.turn_part:
        team.actions[e, m, team.turn_part] = _move(team, start, stop)
