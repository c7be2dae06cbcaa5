"""Moving one box: a search of where pushes and pulls can take it, and carrying out the chosen haul.

A state is the box's offset from where it lies, and the handler's place on the rim of cells round it,
counted clockwise from the top left corner. Between moves of the box the handler walks along the rim.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import LOCK, PULL, PUSH, KernelArgs, fill, helper, inline
from hideseek_env.view import TeamView

from .charts import BOX, SPOT, WALL, Rectangle, cell_at, is_free, known_box, on_map, place
from .heap import pop_least, push
from .routes import face, on_route, plan_route, use, walk_route
from .search import STEPS, distance_to

RANGE = 8  # How far, in rows and in columns, one haul takes a box.
_OFFSETS = 2 * RANGE + 1
_PLACES = _OFFSETS**2
_MOST_HANDLINGS = 32

# One use of a box: where to stand, the choice of the part `use`, and where its top left must then be.
HANDLING = np.dtype([("cell", "i4"), ("use", "i4"), ("corner", "i4")], align=True)
HAUL = np.dtype([("box", "i4"), ("left", "i4"), ("setbacks", "i4"), ("resume", "i4")], align=True)


def hauling_memory(view: TeamView) -> dict[str, np.ndarray]:
    each = (view.num_envs, view.size)
    return {"hauls": np.zeros(each, HAUL), "handlings": np.zeros((*each, _MOST_HANDLINGS + 1), HANDLING)}


def hauling_members(view: TeamView) -> dict[str, Any]:
    boxes = [box for each in view.maps for box in each.boxes] if view.rules.movable_boxes else []
    states = _PLACES * max((rim_length(box) for box in boxes), default=0)
    options = {name: np.zeros(states + 1, np.int64) for name in ("heap", "met", "came_from", "ticks")}
    own_lock = 1 if view.role == "seeker" else 2
    return {"options": KernelArgs(**options), "own_lock": own_lock}


@inline
def rim_length(box: Rectangle) -> int:
    return 2 * (box[2] - box[0] + box[3] - box[1]) + 8


@inline
def on_rim(box: Rectangle, index: int) -> tuple[int, int, int]:
    """A rim cell's row and column, and the box's side as seen from there: north is 0, a corner -1."""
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
def unpack(box: Rectangle, state: int) -> tuple[Rectangle, int]:
    """Where a state has the box, and the handler's index on its rim."""
    index, offset = divmod(state, _PLACES)
    down, across = offset // _OFFSETS - RANGE, offset % _OFFSETS - RANGE
    return (box[0] + down, box[1] + across, box[2] + down, box[3] + across), index


@inline
def just_moved(team: KernelArgs, state: int) -> bool:
    """Whether the last thing done on the way to a state was a push or a pull."""
    return (team.options.came_from[state] - 1 - state) % _PLACES != 0


@inline
def may_handle(team: KernelArgs, e: int, m: int, index: int) -> bool:
    return team.boxes[e, m, index, 0] >= 0 and team.locks[e, m, index] != 3 - team.own_lock


@helper
def list_options(team: KernelArgs, marks: Any, box: Rectangle, most_ticks: int, pushes: bool) -> int:
    """Lists in `options.met` the states within so many ticks, soonest first, and gives their number.

    The box must be off the chart, and the team's search must hold the distances from the handler.
    """
    options, rim, size, count = team.options, rim_length(box), 0, 0
    fill(options.came_from, (0,), 8 * rim * _PLACES, 0)
    for index in range(rim):
        row, col, _ = on_rim(box, index)
        if on_map(team, row, col) and distance_to(team.search, cell_at(team, row, col)) < most_ticks:
            state = index * _PLACES + RANGE * _OFFSETS + RANGE
            size = _offer(options, size, state, state, distance_to(team.search, cell_at(team, row, col)))
    while size:
        item, size = pop_least(options.heap, size)
        state, ticks = item & 0xFFFFFFFF, (item >> 32) + 1
        options.met[count], count = state, count + 1
        if ticks > most_ticks:
            continue
        here, index = unpack(box, state)
        for turn in (1, rim - 1):
            for stride in (1, 2):  # Two cells of the rim are one step if the first is a corner.
                onward = (index + stride * turn) % rim
                row, col, side = on_rim(here, onward)
                if not is_free(team, marks, row, col):
                    break
                size = _offer(options, size, state + (onward - index) * _PLACES, state, ticks)
                if side >= 0:
                    break
        row, col, side = on_rim(here, index)
        for verb in (PUSH, PULL):
            step = 2 * (side + 2 * verb) % 8
            down, across = STEPS[step, 0], STEPS[step, 1]
            moved = (here[0] + down, here[1] + across, here[2] + down, here[3] + across)
            allowed = side >= 0 and (pushes or verb == PULL)
            near = max(abs(moved[0] - box[0]), abs(moved[1] - box[1])) <= RANGE
            if (
                allowed
                and near
                and is_free(team, marks, row + down, col + across)
                and fits(team, marks, moved)
            ):
                size = _offer(options, size, state + down * _OFFSETS + across, state, ticks)
    return count


@inline
def _offer(options: KernelArgs, size: int, state: int, before: int, ticks: int) -> int:
    if options.came_from[state]:
        return size
    options.came_from[state], options.ticks[state] = before + 1, ticks
    return push(options.heap, size, ticks << 32 | state)


@inline
def fits(team: KernelArgs, marks: Any, box: Rectangle) -> bool:
    if not (on_map(team, box[0], box[1]) and on_map(team, box[2], box[3])):
        return False
    for row in range(box[0], box[2] + 1):
        for col in range(box[1], box[3] + 1):
            if marks[cell_at(team, row, col)] & (WALL | BOX | SPOT):
                return False
    return True


@helper
def adopt(team: KernelArgs, e: int, m: int, index: int, state: int, lock: bool) -> None:
    """Makes the way to a listed state the member's haul. Its handlings are kept last first."""
    haul, box, count = team.hauls[e, m], known_box(team, e, m, index), 0
    while team.options.came_from[state] - 1 != state:
        before = team.options.came_from[state] - 1
        if just_moved(team, state):
            (start, at), (stop, _) = unpack(box, before), unpack(box, state)
            side = on_rim(start, at)[2]
            if lock and not count:
                count = _add_handling(team, e, m, count, stop, at, LOCK)
            pushed = (stop[0] - start[0]) * STEPS[2 * side, 0] + (stop[1] - start[1]) * STEPS[2 * side, 1] > 0
            count = _add_handling(team, e, m, count, start, at, PUSH if pushed else PULL)
        state = before
    haul.box, haul.left = index, count if count <= _MOST_HANDLINGS else 0


@inline
def _add_handling(team: KernelArgs, e: int, m: int, count: int, box: Rectangle, at: int, verb: int) -> int:
    handling, (row, col, side) = team.handlings[e, m, min(count, _MOST_HANDLINGS)], on_rim(box, at)
    handling.cell, handling.corner = cell_at(team, row, col), cell_at(team, box[0], box[1])
    handling.use = 1 + 4 * verb + side
    return count + 1


@helper
def carry_on(team: KernelArgs, e: int, m: int, redrawn: bool, luck: Any) -> bool:
    """Takes the next step of the member's haul, and says whether there was one. A setback ends the haul."""
    haul, mind = team.hauls[e, m], team.minds[e, m]
    if not haul.left:
        return False
    handling, box = team.handlings[e, m, haul.left - 1], known_box(team, e, m, haul.box)
    if cell_at(team, box[0], box[1]) == handling.corner:
        if handling.cell != place(team, e, m):
            if redrawn or mind.goal != handling.cell or not on_route(team, e, m):
                plan_route(team, e, m, handling.cell, luck)
            if mind.planned:
                walk_route(team, e, m)
                return True
        elif use(team, e, m, handling.use):
            face(team, e, m, 1 + 2 * ((handling.use - 1) % 4))
            haul.left -= 1
            return True
    haul.left, haul.setbacks = 0, haul.setbacks + 1
    return False
