"""Choosing the haul that walls a hider in."""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline, scratch

from .charts import BOX, Rectangle, cell_at, is_free, known_box, on_map, paint_box, place
from .hauling import adopt, fits, just_moved, list_options, may_handle, on_rim, rim_length, unpack
from .search import ANY_DISTANCE, begin, distance_to, end, flood, next_ring
from .tracking import sighting

_NEAREST_BOXES = 3  # Tried in one search.
_FIRST_HAULS = 4  # Of each box, tried as the first of two.
_SLIDE = 20  # What it costs a fort if its box can be slid aside, where a tick costs 2 and a cell a half.
_NO_FORT = 1 << 30


@helper
def is_fort(team: KernelArgs, e: int, m: int, cell: int) -> int:
    """The size of the region round a cell if it is small and no seeker is seen in it, and otherwise 0."""
    search = team.other
    head, tail = 0, begin(search, cell, 0)
    while head < tail <= team.largest_forts[e, m]:
        head, tail = tail, next_ring(search, team.exits[e, m], head, tail)
    shut = tail <= team.largest_forts[e, m]
    for seeker in range(team.sightings.shape[2]):
        seen = sighting(team, e, m, seeker)
        shut &= seen < 0 or not search.rings[seen]
    end(search, tail)
    return tail * shut


@helper
def plan_fort(team: KernelArgs, e: int, m: int) -> None:
    """Adopts a haul that closes a fort in the time left, or else the first of two that do, if any."""
    ticks, here = team.preparation[e] - team.has_locks, place(team, e, m)
    cost, index, state = _best_closing(team, e, m, here, ticks, -1)
    if cost == _NO_FORT:
        cost, index, state = _best_opening(team, e, m, here, ticks - team.has_locks)
    if cost != _NO_FORT:
        box = known_box(team, e, m, index)
        _list_hauls(team, e, m, here, box, ticks)
        adopt(team, e, m, index, state, team.has_locks and not team.locks[e, m, index])
        paint_box(team, e, m, box, BOX)


@helper
def _list_hauls(team: KernelArgs, e: int, m: int, start: int, box: Rectangle, ticks: int) -> int:
    """Lists the options of a box, and leaves it off the chart."""
    tail = flood(team.search, team.exits[e, m], begin(team.search, start, 0), ticks)
    paint_box(team, e, m, box, 0)
    count = list_options(team, team.marks[e, m], box, ticks, True)
    end(team.search, tail)
    return count


@helper
def _nearest_boxes(team: KernelArgs, e: int, m: int, start: int, ticks: int, but: int, nearest: Any) -> int:
    """Lists the few boxes that are quickest to walk to, as distance << 16 | index, and gives their number."""
    tail, count = flood(team.search, team.exits[e, m], begin(team.search, start, 0), ticks), 0
    for index in range(team.boxes.shape[2]):
        box, distance = known_box(team, e, m, index), ANY_DISTANCE
        for at in range(rim_length(box) * (index != but and may_handle(team, e, m, index))):
            row, col, _ = on_rim(box, at)
            if on_map(team, row, col):
                distance = min(distance, distance_to(team.search, cell_at(team, row, col)))
        if distance < ticks:
            count = _keep_least(nearest, count, _NEAREST_BOXES, distance << 16 | index)
    end(team.search, tail)
    return count


@inline
def _keep_least(kept: Any, count: int, most: int, item: int) -> int:
    """Adds to a sorted list of a few items, and gives its length."""
    at = count
    while at and kept[at - 1] > item:
        kept[at], at = kept[at - 1], at - 1
    kept[at] = item
    return min(count + 1, most)


@inline
def _touches(team: KernelArgs, marks: Any, box: Rectangle) -> int:
    """In how many separate stretches the rim of a box is blocked. It takes two to part a region."""
    row, col, _ = on_rim(box, rim_length(box) - 1)
    stretches, was_free = 0, is_free(team, marks, row, col)
    for at in range(rim_length(box)):
        row, col, _ = on_rim(box, at)
        stretches += was_free and not is_free(team, marks, row, col)
        was_free = is_free(team, marks, row, col)
    return stretches


@inline
def _slides(team: KernelArgs, marks: Any, box: Rectangle) -> bool:
    """Whether a box can move along both axes. One wedged in a doorway can only come straight out."""
    top, left, bottom, right = box
    along = fits(team, marks, (top, left - 1, bottom, right - 1)) or fits(
        team, marks, (top, left + 1, bottom, right + 1)
    )
    return along and (
        fits(team, marks, (top - 1, left, bottom - 1, right))
        or fits(team, marks, (top + 1, left, bottom + 1, right))
    )


@inline
def _handler(team: KernelArgs, box: Rectangle, state: int) -> int:
    here, at = unpack(box, state)
    row, col, _ = on_rim(here, at)
    return cell_at(team, row, col)


@helper
def _best_closing(team: KernelArgs, e: int, m: int, start: int, ticks: int, but: int) -> tuple[int, int, int]:
    """The cost, box and state of the best haul that ends in a fort: soon done, small and tight."""
    best, nearest = (_NO_FORT, 0, 0), scratch()
    for n in range(_nearest_boxes(team, e, m, start, ticks, but, nearest)):
        index = nearest[n] & 0xFFFF
        box = known_box(team, e, m, index)
        for i in range(_list_hauls(team, e, m, start, box, ticks)):
            state = team.options.met[i]
            if 2 * team.options.ticks[state] >= best[0]:
                break
            there, _ = unpack(box, state)
            if just_moved(team, state) and _touches(team, team.marks[e, m], there) > 1:
                paint_box(team, e, m, there, BOX)
                size = is_fort(team, e, m, _handler(team, box, state))
                paint_box(team, e, m, there, 0)
                cost = (
                    2 * team.options.ticks[state]
                    + size // 2
                    + _SLIDE * _slides(team, team.marks[e, m], there)
                )
                if size and cost < best[0]:
                    best = (cost, index, state)
        paint_box(team, e, m, box, BOX)
    return best


@helper
def _best_opening(team: KernelArgs, e: int, m: int, start: int, ticks: int) -> tuple[int, int, int]:
    """The same for the first of two hauls. It tries those that leave the handler most hemmed in."""
    best, nearest, firsts = (_NO_FORT, 0, 0), scratch(), scratch()
    for n in range(_nearest_boxes(team, e, m, start, ticks, -1, nearest)):
        index, count = nearest[n] & 0xFFFF, 0
        box = known_box(team, e, m, index)
        for i in range(_list_hauls(team, e, m, start, box, 2 * ticks // 3)):
            state = team.options.met[i]
            there, _ = unpack(box, state)
            touches = _touches(team, team.marks[e, m], there) if just_moved(team, state) else 0
            if touches:
                paint_box(team, e, m, there, BOX)
                room = flood(
                    team.other, team.exits[e, m], begin(team.other, _handler(team, box, state), 0), 2
                )
                end(team.other, room)
                paint_box(team, e, m, there, 0)
                rank = room + 16 * (touches < 2)
                count = _keep_least(
                    firsts,
                    count,
                    _FIRST_HAULS,
                    rank << 48 | min(team.options.ticks[state], 0xFFFF) << 32 | state,
                )
        for i in range(count):
            state, spent = firsts[i] & 0xFFFFFFFF, firsts[i] >> 32 & 0xFFFF
            there, _ = unpack(box, state)
            paint_box(team, e, m, there, BOX)
            cost = _best_closing(team, e, m, _handler(team, box, state), ticks - spent, index)[0]
            paint_box(team, e, m, there, 0)
            if cost + 2 * spent < best[0]:
                best = (cost + 2 * spent, index, state)
        paint_box(team, e, m, box, BOX)
    return best
