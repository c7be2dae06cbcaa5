"""Hauls, the series of pushes and pulls that move one box: searching them, and carrying one out.

A state of the search is the box's offset from where it lies, and the member's index on the rim of cells
round it, counted clockwise from the top left corner. Between moves of the box the member walks along the rim.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline
from hideseek_env.view import TeamView

from ..navigation import BOX, SPOT, WALL, cell_at, is_free, on_route, own_cell, plan_route, walk_route
from ..navigation.binary_heap import heap_pop, heap_push
from ..navigation.breadth_first import STEPS, UNREACHABLE, distance_to
from ..navigation.known_map import Rectangle, known_box, on_map
from ..navigation.route_following import face, use

_RANGE = 8  # How far, in rows and in columns, one haul takes a box.
_SIDE = 2 * _RANGE + 1
_BOX_PLACES = _SIDE**2
_MAX_BOX_ACTIONS = 32

_VERBS = ("push", "pull", "lock")
_PUSH, _PULL, _LOCK = range(len(_VERBS))

BOX_ACTION = np.dtype(
    [
        ("cell", "i4"),  # Where the member must stand.
        ("verb", "i4"),
        ("side", "i4"),  # Where the box is from there: 0 north, 1 east, 2 south, 3 west.
        ("corner", "i4"),  # The cell where the box's top left must be.
    ],
    align=True,
)
HAUL = np.dtype([("box", "i4"), ("actions_left", "i4"), ("failures", "i4"), ("retry_step", "i4")], align=True)


def hauling_memory(view: TeamView) -> dict[str, np.ndarray]:
    each = (view.num_envs, view.size)
    return {"hauls": np.zeros(each, HAUL), "box_actions": np.zeros((*each, _MAX_BOX_ACTIONS + 1), BOX_ACTION)}


def hauling_args(view: TeamView) -> dict[str, Any]:
    boxes = [box for each in view.maps for box in each.boxes] if view.rules.movable_boxes else []
    states = _BOX_PLACES * max((rim_length(box) for box in boxes), default=0)
    haul_search = {name: np.zeros(states + 1, np.int64) for name in ("heap", "reached", "came_from", "ticks")}
    choice_of: dict[Any, int] = {each: choice for choice, each in enumerate(view.layout.uses)}
    sides = [tuple(side) for side in STEPS[::2].tolist()]
    return {
        "haul_search": KernelArgs(**haul_search),
        "box_choices": np.array([[choice_of.get((verb, side), 0) for side in sides] for verb in _VERBS]),
        "opponents_lock": 2 if view.role == "seeker" else 1,
    }


@inline
def rim_length(box: Rectangle) -> int:
    return 2 * (box[2] - box[0] + box[3] - box[1]) + 8


@inline
def on_rim(box: Rectangle, index: int) -> tuple[int, int, int]:
    """Returns a rim cell's row and col, and the side that the box is on from there (-1 at a corner)."""
    top, left, bottom, right = box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1
    across, down = right - left, bottom - top
    if index < across:
        return top, left + index, 2 if index else -1
    index -= across
    if index < down:
        return top + index, right, 3 if index else -1
    index -= down
    if index < across:
        return bottom, right - index, 0 if index else -1
    index -= across
    return bottom - index, left, 1 if index else -1


@inline
def unpack_state(box: Rectangle, state: int) -> tuple[Rectangle, int]:
    """Returns where the box is in a state, and the member's index on its rim."""
    index, offset = divmod(state, _BOX_PLACES)
    down, across = offset // _SIDE - _RANGE, offset % _SIDE - _RANGE
    return (box[0] + down, box[1] + across, box[2] + down, box[3] + across), index


@inline
def just_moved(team: KernelArgs, state: int) -> bool:
    """Whether the last thing done on the way to a state was a push or a pull."""
    return (team.haul_search.came_from[state] - 1 - state) % _BOX_PLACES != 0


@inline
def may_move_box(team: KernelArgs, e: int, m: int, index: int) -> bool:
    return team.boxes[e, m, index, 0] >= 0 and team.locks[e, m, index] != team.opponents_lock


@helper
def search_hauls(team: KernelArgs, marks: Any, box: Rectangle, max_ticks: int, pushes: bool) -> int:
    """Lists the states within `max_ticks` in `haul_search.reached`, soonest first. Returns their number.

    The box must be off the known map, and `team.search` must hold the distances from the member.
    """
    haul_search, rim, size, count = team.haul_search, rim_length(box), 0, 0
    for state in range(rim * _BOX_PLACES):
        haul_search.came_from[state] = 0
    for index in range(rim):
        row, col, _ = on_rim(box, index)
        ticks = distance_to(team.search, cell_at(team, row, col)) if on_map(team, row, col) else UNREACHABLE
        if ticks < max_ticks:
            state = index * _BOX_PLACES + _RANGE * _SIDE + _RANGE
            size = _reach_state(haul_search, size, state, state, ticks)
    while size:
        item, size = heap_pop(haul_search.heap, size)
        state, ticks = item & 0xFFFFFFFF, (item >> 32) + 1
        haul_search.reached[count], count = state, count + 1
        if ticks > max_ticks:
            continue
        here, index = unpack_state(box, state)
        for turn in (1, rim - 1):
            for stride in (1, 2):  # Two cells of the rim are one step if the first is a corner.
                onward = (index + stride * turn) % rim
                row, col, side = on_rim(here, onward)
                if not is_free(team, marks, row, col):
                    break
                size = _reach_state(haul_search, size, state + (onward - index) * _BOX_PLACES, state, ticks)
                if side >= 0:
                    break
        row, col, side = on_rim(here, index)
        for verb in (_PUSH, _PULL):
            step = 2 * (side + 2 * verb) % 8
            down, across = STEPS[step, 0], STEPS[step, 1]
            moved = (here[0] + down, here[1] + across, here[2] + down, here[3] + across)
            in_range = max(abs(moved[0] - box[0]), abs(moved[1] - box[1])) <= _RANGE
            allowed = side >= 0 and (pushes or verb == _PULL) and in_range
            if allowed and is_free(team, marks, row + down, col + across) and box_fits(team, marks, moved):
                size = _reach_state(haul_search, size, state + down * _SIDE + across, state, ticks)
    return count


@inline
def _reach_state(haul_search: KernelArgs, size: int, state: int, before: int, ticks: int) -> int:
    if haul_search.came_from[state]:
        return size
    haul_search.came_from[state], haul_search.ticks[state] = before + 1, ticks
    return heap_push(haul_search.heap, size, ticks << 32 | state)


@inline
def box_fits(team: KernelArgs, marks: Any, box: Rectangle) -> bool:
    if not (on_map(team, box[0], box[1]) and on_map(team, box[2], box[3])):
        return False
    for row in range(box[0], box[2] + 1):
        for col in range(box[1], box[3] + 1):
            if marks[cell_at(team, row, col)] & (WALL | BOX | SPOT):
                return False
    return True


@helper
def start_haul(team: KernelArgs, e: int, m: int, index: int, state: int, lock: bool) -> None:
    """Makes the way to a listed state the member's haul. Its actions are stored last first."""
    haul, box, count = team.hauls[e, m], known_box(team, e, m, index), 0
    while team.haul_search.came_from[state] - 1 != state:
        before = team.haul_search.came_from[state] - 1
        if just_moved(team, state):
            (start, at), (stop, _) = unpack_state(box, before), unpack_state(box, state)
            side = on_rim(start, at)[2]
            if lock and not count:
                count = _add_box_action(team, e, m, count, stop, at, _LOCK)
            pushed = (stop[0] - start[0]) * STEPS[2 * side, 0] + (stop[1] - start[1]) * STEPS[2 * side, 1] > 0
            count = _add_box_action(team, e, m, count, start, at, _PUSH if pushed else _PULL)
        state = before
    haul.box, haul.actions_left = index, count if count <= _MAX_BOX_ACTIONS else 0


@inline
def _add_box_action(team: KernelArgs, e: int, m: int, count: int, box: Rectangle, at: int, verb: int) -> int:
    box_action, (row, col, side) = team.box_actions[e, m, min(count, _MAX_BOX_ACTIONS)], on_rim(box, at)
    box_action.cell, box_action.corner = cell_at(team, row, col), cell_at(team, box[0], box[1])
    box_action.verb, box_action.side = verb, side
    return count + 1


@helper
def continue_haul(team: KernelArgs, e: int, m: int, map_changed: bool, random_bits: Any) -> bool:
    """Takes the next step of the member's haul, and returns whether there was one. A failure ends it."""
    haul, member = team.hauls[e, m], team.members[e, m]
    if not haul.actions_left:
        return False
    box_action, box = team.box_actions[e, m, haul.actions_left - 1], known_box(team, e, m, haul.box)
    if cell_at(team, box[0], box[1]) == box_action.corner:
        if box_action.cell != own_cell(team, e, m):
            if map_changed or member.goal != box_action.cell or not on_route(team, e, m):
                plan_route(team, e, m, box_action.cell, random_bits)
            if member.route_length:
                walk_route(team, e, m)
                return True
        elif use(team, e, m, team.box_choices[box_action.verb, box_action.side]):
            face(team, e, m, 1 + 2 * box_action.side)
            haul.actions_left -= 1
            return True
    haul.actions_left, haul.failures = 0, haul.failures + 1
    return False
