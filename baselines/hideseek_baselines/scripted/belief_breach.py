"""How `belief` gets into a pocket: a region that boxes shut it out of."""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline, random_below, random_word

from ..navigation import BOX, REACHABLE, cell_at, is_free, own_cell
from ..navigation.breadth_first import NO_LIMIT, STEPS, UNREACHABLE, clear_search, search_from
from ..navigation.known_map import Rectangle, known_box, mark_box, on_map
from .box_hauling import just_moved, may_move_box, on_rim, rim_length, search_hauls, start_haul, unpack_state

_MAX_BOXES = 6  # Tried in one plan.
_RETRY_TICKS = 8  # The wait before the next plan, if this one finds no haul.


@helper
def plan_breach(team: KernelArgs, e: int, m: int, target: int, random_bits: Any) -> None:
    """Starts the quickest haul that opens the target's pocket, or else one that may help to open it."""
    haul, marks, exits = team.hauls[e, m], team.marks[e, m], team.exits[e, m]
    outside = search_from(team.search, exits, own_cell(team, e, m), NO_LIMIT)
    inside = search_from(team.other_search, exits, target, NO_LIMIT)
    soonest, tried, within_reach, random_box, boxed_in = UNREACHABLE, 0, 0, 0, False
    for index in range(team.boxes.shape[2]):
        box = known_box(team, e, m, index)
        if not may_move_box(team, e, m, index):
            continue
        borders_pocket = _borders(team, team.other_search, box)
        boxed_in |= borders_pocket
        if not _borders(team, team.search, box):
            continue
        within_reach += 1
        random_box = random_box if random_below(random_word(random_bits, index), within_reach) else index
        if borders_pocket and tried < _MAX_BOXES:
            tried += 1
            mark_box(team, e, m, box, 0)
            # A hider behind the box stops a push, so after a failure the seeker tries only pulls.
            for i in range(search_hauls(team, marks, box, soonest - 1, haul.failures % 2 == 0)):
                state = team.haul_search.reached[i]
                if _can_enter_pocket(team, marks, box, state):
                    soonest = team.haul_search.ticks[state]
                    start_haul(team, e, m, index, state, False)
                    break
            mark_box(team, e, m, box, BOX)
    if not haul.actions_left:
        haul.retry_step, haul.failures = team.steps[e] + _RETRY_TICKS, haul.failures + 1
        if boxed_in and within_reach:
            _shift_aside(team, e, m, random_box, random_bits)
    clear_search(team.search, outside)
    clear_search(team.other_search, inside)


@inline
def _borders(team: KernelArgs, search: KernelArgs, box: Rectangle) -> bool:
    """Whether the search has reached a cell next to the box."""
    for index in range(rim_length(box)):
        row, col, _ = on_rim(box, index)
        if on_map(team, row, col) and search.rings[cell_at(team, row, col)]:
            return True
    return False


@inline
def _can_enter_pocket(team: KernelArgs, marks: Any, box: Rectangle, state: int) -> bool:
    """Whether the member can step into the pocket from this state of a haul."""
    here, index = unpack_state(box, state)
    row, col, _ = on_rim(here, index)
    for step in range(8):
        r, c = row + STEPS[step, 0], col + STEPS[step, 1]
        inside = _is_clear(team, marks, here, r, c) and team.other_search.rings[cell_at(team, r, c)]
        if inside and (_is_clear(team, marks, here, row, c) or _is_clear(team, marks, here, r, col)):
            return True
    return False


@inline
def _is_clear(team: KernelArgs, marks: Any, box: Rectangle, row: int, col: int) -> bool:
    return is_free(team, marks, row, col) and not (box[0] <= row <= box[2] and box[1] <= col <= box[3])


@inline
def _shift_aside(team: KernelArgs, e: int, m: int, index: int, random_bits: Any) -> None:
    """Hauls a box to a random reachable place nearby, which helps against forts of several layers."""
    box, marks, found, chosen = known_box(team, e, m, index), team.marks[e, m], 0, 0
    mark_box(team, e, m, box, 0)
    for i in range(search_hauls(team, marks, box, NO_LIMIT, True)):
        state = team.haul_search.reached[i]
        here, _ = unpack_state(box, state)
        if just_moved(team, state) and marks[cell_at(team, here[0], here[1])] & REACHABLE:
            found += 1
            chosen = chosen if random_below(random_word(random_bits, -found), found) else state
            if found == 4 * rim_length(box):
                break
    if found:
        start_haul(team, e, m, index, chosen, False)
    mark_box(team, e, m, box, BOX)
