"""How `builder` chooses the hauls of boxes that wall it in."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline

from ..navigation import BOX, cell_at, is_free, own_cell
from ..navigation.breadth_first import (
    UNREACHABLE,
    add_start,
    clear_search,
    distance_to,
    next_ring,
    search_from,
)
from ..navigation.known_map import Rectangle, known_box, mark_box, on_map
from .bayes_filter import sighting
from .box_hauling import (
    box_fits,
    just_moved,
    may_move_box,
    on_rim,
    rim_length,
    search_hauls,
    start_haul,
    unpack_state,
)

_NEAREST_BOXES = 3  # Tried in one search.
_FIRST_HAULS = 4  # How many hauls of each box are tried as the first of two.
_SLIDE_COST = 20  # For a box that can be slid aside. A tick costs 2, and a cell of the fort a half.
_NO_FORT = 1 << 30


def fort_args() -> dict[str, np.ndarray]:
    """Work space for `_keep_least`, which needs room for one item more than it keeps."""
    return {
        "closing_boxes": np.zeros(_NEAREST_BOXES + 1, np.int64),
        "first_boxes": np.zeros(_NEAREST_BOXES + 1, np.int64),
        "first_hauls": np.zeros(_FIRST_HAULS + 1, np.int64),
    }


@helper
def fort_size(team: KernelArgs, e: int, m: int, cell: int) -> int:
    """The size of the region round a cell if it is small and no seeker is seen in it, and otherwise 0."""
    search = team.other_search
    head, tail = 0, add_start(search, cell, 0)
    while head < tail <= team.largest_forts[e, m]:
        head, tail = tail, next_ring(search, team.exits[e, m], head, tail)
    closed = tail <= team.largest_forts[e, m]
    for seeker in range(team.sightings.shape[2]):
        seen = sighting(team, e, m, seeker)
        closed &= seen < 0 or not search.rings[seen]
    clear_search(search, tail)
    return tail * closed


@helper
def plan_fort(team: KernelArgs, e: int, m: int) -> None:
    """Starts a haul that closes a fort in the time left, or else the first of two that do, if any."""
    ticks, here = team.preparation[e] - team.has_locks, own_cell(team, e, m)
    cost, index, state = _best_closing_haul(team, e, m, here, ticks, -1)
    if cost == _NO_FORT:
        cost, index, state = _best_first_haul(team, e, m, here, ticks - team.has_locks)
    if cost != _NO_FORT:
        box = known_box(team, e, m, index)
        _search_hauls_from(team, e, m, here, box, ticks)
        start_haul(team, e, m, index, state, team.has_locks and not team.locks[e, m, index])
        mark_box(team, e, m, box, BOX)


@helper
def _search_hauls_from(team: KernelArgs, e: int, m: int, start: int, box: Rectangle, ticks: int) -> int:
    """Runs `search_hauls` for a member on `start`, and leaves the box off the known map."""
    tail = search_from(team.search, team.exits[e, m], start, ticks)
    mark_box(team, e, m, box, 0)
    count = search_hauls(team, team.marks[e, m], box, ticks, True)
    clear_search(team.search, tail)
    return count


@helper
def _nearest_boxes(
    team: KernelArgs, e: int, m: int, start: int, ticks: int, skipped_box: int, nearest: Any
) -> int:
    """Lists the few boxes that are quickest to walk to, as distance << 16 | index. Returns their number."""
    tail, count = search_from(team.search, team.exits[e, m], start, ticks), 0
    for index in range(team.boxes.shape[2]):
        box, distance = known_box(team, e, m, index), UNREACHABLE
        for at in range(rim_length(box) * (index != skipped_box and may_move_box(team, e, m, index))):
            row, col, _ = on_rim(box, at)
            if on_map(team, row, col):
                distance = min(distance, distance_to(team.search, cell_at(team, row, col)))
        if distance < ticks:
            count = _keep_least(nearest, count, _NEAREST_BOXES, distance << 16 | index)
    clear_search(team.search, tail)
    return count


@inline
def _keep_least(kept: Any, count: int, limit: int, item: int) -> int:
    """Inserts an item into a sorted list of at most `limit` items, and returns the list's length."""
    at = count
    while at and kept[at - 1] > item:
        kept[at], at = kept[at - 1], at - 1
    kept[at] = item
    return min(count + 1, limit)


@inline
def _blocked_stretches(team: KernelArgs, marks: Any, box: Rectangle) -> int:
    """In how many separate stretches the rim of a box is blocked. It takes two to split a region."""
    row, col, _ = on_rim(box, rim_length(box) - 1)
    stretches, was_free = 0, is_free(team, marks, row, col)
    for at in range(rim_length(box)):
        row, col, _ = on_rim(box, at)
        stretches += was_free and not is_free(team, marks, row, col)
        was_free = is_free(team, marks, row, col)
    return stretches


@inline
def _can_slide(team: KernelArgs, marks: Any, box: Rectangle) -> bool:
    """Whether a box can move along both axes. One wedged in a doorway can only come straight out."""
    top, left, bottom, right = box
    west, east = (top, left - 1, bottom, right - 1), (top, left + 1, bottom, right + 1)
    north, south = (top - 1, left, bottom - 1, right), (top + 1, left, bottom + 1, right)
    sideways = box_fits(team, marks, west) or box_fits(team, marks, east)
    return sideways and (box_fits(team, marks, north) or box_fits(team, marks, south))


@inline
def _member_cell(team: KernelArgs, box: Rectangle, state: int) -> int:
    here, at = unpack_state(box, state)
    row, col, _ = on_rim(here, at)
    return cell_at(team, row, col)


@helper
def _best_closing_haul(
    team: KernelArgs, e: int, m: int, start: int, ticks: int, skipped_box: int
) -> tuple[int, int, int]:
    """The cost, box and state of the best haul that ends in a fort: quick, small and hard to open."""
    best, nearest = (_NO_FORT, 0, 0), team.closing_boxes
    for n in range(_nearest_boxes(team, e, m, start, ticks, skipped_box, nearest)):
        index = nearest[n] & 0xFFFF
        box = known_box(team, e, m, index)
        for i in range(_search_hauls_from(team, e, m, start, box, ticks)):
            state = team.haul_search.reached[i]
            if 2 * team.haul_search.ticks[state] >= best[0]:
                break
            there, _ = unpack_state(box, state)
            if just_moved(team, state) and _blocked_stretches(team, team.marks[e, m], there) > 1:
                mark_box(team, e, m, there, BOX)
                size = fort_size(team, e, m, _member_cell(team, box, state))
                mark_box(team, e, m, there, 0)
                cost = 2 * team.haul_search.ticks[state] + size // 2
                cost += _SLIDE_COST * _can_slide(team, team.marks[e, m], there)
                if size and cost < best[0]:
                    best = (cost, index, state)
        mark_box(team, e, m, box, BOX)
    return best


@helper
def _best_first_haul(team: KernelArgs, e: int, m: int, start: int, ticks: int) -> tuple[int, int, int]:
    """The cost, box and state of the best first haul of two. It tries those that hem the member in most."""
    best, nearest, first_hauls = (_NO_FORT, 0, 0), team.first_boxes, team.first_hauls
    for n in range(_nearest_boxes(team, e, m, start, ticks, -1, nearest)):
        index, count = nearest[n] & 0xFFFF, 0
        box = known_box(team, e, m, index)
        for i in range(_search_hauls_from(team, e, m, start, box, 2 * ticks // 3)):
            state = team.haul_search.reached[i]
            there, _ = unpack_state(box, state)
            stretches = _blocked_stretches(team, team.marks[e, m], there) if just_moved(team, state) else 0
            if stretches:
                mark_box(team, e, m, there, BOX)
                room = search_from(team.other_search, team.exits[e, m], _member_cell(team, box, state), 2)
                clear_search(team.other_search, room)
                mark_box(team, e, m, there, 0)
                rank = room + 16 * (stretches < 2)
                item = rank << 48 | min(team.haul_search.ticks[state], 0xFFFF) << 32 | state
                count = _keep_least(first_hauls, count, _FIRST_HAULS, item)
        for i in range(count):
            state, spent = first_hauls[i] & 0xFFFFFFFF, first_hauls[i] >> 32 & 0xFFFF
            there, _ = unpack_state(box, state)
            mark_box(team, e, m, there, BOX)
            cost = _best_closing_haul(team, e, m, _member_cell(team, box, state), ticks - spent, index)[0]
            mark_box(team, e, m, there, 0)
            if cost + 2 * spent < best[0]:
                best = (cost + 2 * spent, index, state)
        mark_box(team, e, m, box, BOX)
    return best
