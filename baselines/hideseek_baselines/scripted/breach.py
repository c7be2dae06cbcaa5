"""How a seeker gets at cells that boxes shut it out of."""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline, random_below, random_word

from .charts import BOX, REACHABLE, Rectangle, cell_at, is_free, known_box, on_map, paint_box, place
from .hauling import adopt, just_moved, list_options, may_handle, on_rim, rim_length, unpack
from .search import ANY_DISTANCE, STEPS, begin, end, flood

_MOST_BOXES = 6  # Tried in one plan.
_REST = 8  # Ticks before it plans again, having found nothing.


@helper
def plan_breach(team: KernelArgs, e: int, m: int, target: int, luck: Any) -> None:
    """Adopts the quickest haul that opens the target's pocket, or failing that one that may help to."""
    haul, marks, exits = team.hauls[e, m], team.marks[e, m], team.exits[e, m]
    outside = flood(team.search, exits, begin(team.search, place(team, e, m), 0), ANY_DISTANCE)
    inside = flood(team.other, exits, begin(team.other, target, 0), ANY_DISTANCE)
    soonest, tried, within_reach, stray, boxed_in = ANY_DISTANCE, 0, 0, 0, False
    for index in range(team.boxes.shape[2]):
        box = known_box(team, e, m, index)
        if not may_handle(team, e, m, index):
            continue
        bounds_pocket = _borders(team, team.other, box)
        boxed_in |= bounds_pocket
        if not _borders(team, team.search, box):
            continue
        within_reach += 1
        stray = stray if random_below(random_word(luck, index), within_reach) else index
        if bounds_pocket and tried < _MOST_BOXES:
            tried += 1
            paint_box(team, e, m, box, 0)
            # A hider behind the box stops a push, so after a setback it tries pulls alone.
            for i in range(list_options(team, marks, box, soonest - 1, haul.setbacks % 2 == 0)):
                state = team.options.met[i]
                if _steps_in(team, marks, box, state):
                    soonest = team.options.ticks[state]
                    adopt(team, e, m, index, state, False)
                    break
            paint_box(team, e, m, box, BOX)
    if not haul.left:
        haul.resume, haul.setbacks = team.steps[e] + _REST, haul.setbacks + 1
        if boxed_in and within_reach:
            _shift_aside(team, e, m, stray, luck)
    end(team.search, outside)
    end(team.other, inside)


@inline
def _borders(team: KernelArgs, search: KernelArgs, box: Rectangle) -> bool:
    for index in range(rim_length(box)):
        row, col, _ = on_rim(box, index)
        if on_map(team, row, col) and search.rings[cell_at(team, row, col)]:
            return True
    return False


@inline
def _steps_in(team: KernelArgs, marks: Any, box: Rectangle, state: int) -> bool:
    """Whether the handler can step from this state into the pocket."""
    here, index = unpack(box, state)
    row, col, _ = on_rim(here, index)
    for step in range(8):
        r, c = row + STEPS[step, 0], col + STEPS[step, 1]
        inside = _clear(team, marks, here, r, c) and team.other.rings[cell_at(team, r, c)]
        if inside and (_clear(team, marks, here, row, c) or _clear(team, marks, here, r, col)):
            return True
    return False


@inline
def _clear(team: KernelArgs, marks: Any, box: Rectangle, row: int, col: int) -> bool:
    return is_free(team, marks, row, col) and not (box[0] <= row <= box[2] and box[1] <= col <= box[3])


@inline
def _shift_aside(team: KernelArgs, e: int, m: int, index: int, luck: Any) -> None:
    """For forts of several layers: takes a box to a random place nearby, out in the open."""
    box, marks, found, chosen = known_box(team, e, m, index), team.marks[e, m], 0, 0
    paint_box(team, e, m, box, 0)
    for i in range(list_options(team, marks, box, ANY_DISTANCE, True)):
        here, _ = unpack(box, team.options.met[i])
        if just_moved(team, team.options.met[i]) and marks[cell_at(team, here[0], here[1])] & REACHABLE:
            found += 1
            chosen = chosen if random_below(random_word(luck, -found), found) else team.options.met[i]
            if found == 4 * rim_length(box):
                break
    if found:
        adopt(team, e, m, index, chosen, False)
    paint_box(team, e, m, box, BOX)
