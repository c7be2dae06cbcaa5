"""Each member's chart: where it can step and what it can reach, among the boxes as it knows them.

Kernels take a `team`, the bundle that `Walker` builds, `e`, an env, and `m`, a member. A cell is one
number, `row << team.shift | col`. Its exits have a bit for each legal step, so no walk needs a margin.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.policy_kit import (
    KernelArgs,
    helper,
    inline,
    load_word,
    random_below,
    single_steps,
    store_word,
)

from .search import ANY_DISTANCE, begin, end, flood

NOWHERE = -1
Rectangle = tuple[int, int, int, int]  # Top, left, bottom and right, inclusive.

# What a chart marks on a cell. The first three come from the map.
WALL, YARD, SPOT, BOX, REACHABLE, GOAL = (1 << bit for bit in range(6))

_SINGLE_STEPS = single_steps()


def chart_shape(maps: tuple[GameMap, ...]) -> tuple[int, int]:
    """Rows, and a width that is a power of two and holds whole words."""
    rows, cols = np.max([each.shape for each in maps], axis=0).tolist()
    return rows, max(8, 1 << (cols - 1).bit_length())


@lru_cache(maxsize=4)
def atlas(maps: tuple[GameMap, ...], barred: int) -> tuple[np.ndarray, np.ndarray]:
    """The marks and the exits of each map's cells without its boxes, for those whom `barred` marks stop."""
    rows, width = chart_shape(maps)
    marks = np.full((len(maps), rows, width), WALL, np.uint8)
    for layer, each in zip(marks, maps, strict=True):
        layer[: each.shape[0], : each.shape[1]] = each.walls * WALL + each.yard * YARD
        for spot in each.spots:
            layer[spot] |= SPOT
    blocked = np.pad(marks & barred > 0, ((0, 0), (1, 1), (1, 1)), constant_values=True).astype(np.uint16)
    around = sum(blocked[:, i : i + rows, j : j + width] << (3 * i + j) for i, j in np.ndindex(3, 3))
    exits = _SINGLE_STEPS[around] * (marks & barred == 0)
    return marks.reshape(len(maps), -1), exits.reshape(len(maps), -1)


@inline
def cell_at(team: KernelArgs, row: int, col: int) -> int:
    return (row << team.shift) + col


@inline
def row_col(team: KernelArgs, cell: int) -> tuple[int, int]:
    return cell >> team.shift, cell & ((1 << team.shift) - 1)


@inline
def on_map(team: KernelArgs, row: int, col: int) -> bool:
    return (row >= 0) & (row < team.rows) & (col >= 0) & (col < team.cols)


@inline
def place(team: KernelArgs, e: int, m: int) -> int:
    return cell_at(team, team.places[e, m, 0], team.places[e, m, 1])


@inline
def beside(team: KernelArgs, cell: int, exits: int, step: int) -> int:
    """Where one of the eight steps leads: to the cell itself if it is no exit, which spares a branch."""
    return cell + team.search.strides[step] * ((exits >> step) & 1)


@helper
def update_chart(team: KernelArgs, e: int, m: int) -> bool:
    """Draws the chart again if it is out of date, and says whether it was."""
    mind, drawn, known = team.minds[e, m], team.drawn_boxes[e, m], team.boxes[e, m]
    stale = mind.map != team.maps[e] or not team.marks[e, m, place(team, e, m)] & REACHABLE
    mind.moved_box = NOWHERE
    for box in range(len(drawn)):
        for edge in range(4):
            if drawn[box, edge] != known[box, edge]:
                stale, mind.moved_box = True, box if known[box, 0] >= 0 else mind.moved_box + 0
            drawn[box, edge] = known[box, edge]
    if stale:
        mind.map = team.maps[e]
        _draw_chart(team, e, m)
    return stale


@inline
def _draw_chart(team: KernelArgs, e: int, m: int) -> None:
    marks, exits, search = team.marks[e, m], team.exits[e, m], team.search
    for cell in range(0, len(marks), 8):
        store_word(marks, (cell,), load_word(team.map_marks, (team.maps[e], cell)))
        store_word(exits, (cell,), load_word(team.map_exits, (team.maps[e], cell)))
    for index in range(team.boxes.shape[2]):
        if team.boxes[e, m, index, 0] >= 0:
            paint_box(team, e, m, known_box(team, e, m, index), BOX)
    tail = flood(search, exits, begin(search, place(team, e, m), 0), ANY_DISTANCE)
    for i in range(tail):
        marks[search.queue[i]] |= REACHABLE
    end(search, tail)


@inline
def known_box(team: KernelArgs, e: int, m: int, index: int) -> Rectangle:
    box = team.boxes[e, m, index]
    return box[0] + 0, box[1] + 0, box[2] + 0, box[3] + 0


@helper
def paint_box(team: KernelArgs, e: int, m: int, box: Rectangle, mark: int) -> None:
    """Puts a box on the chart with the mark BOX, or takes it off with 0."""
    marks, (top, left, bottom, right) = team.marks[e, m], box
    for row in range(top, bottom + 1):
        for col in range(left, right + 1):
            marks[cell_at(team, row, col)] = marks[cell_at(team, row, col)] & ~BOX | mark
    for row in range(max(top - 1, 0), min(bottom + 2, team.rows)):
        for col in range(max(left - 1, 0), min(right + 2, team.cols)):
            team.exits[e, m, cell_at(team, row, col)] = _exits_of(team, marks, row, col)


@inline
def is_free(team: KernelArgs, marks: Any, row: int, col: int) -> bool:
    return on_map(team, row, col) and not marks[cell_at(team, row, col)] & (team.barred | BOX)


@inline
def _exits_of(team: KernelArgs, marks: Any, row: int, col: int) -> int:
    around = 0
    for i in range(9):
        around |= (not is_free(team, marks, row - 1 + i // 3, col - 1 + i % 3)) << i
    return 0 if around & 16 else _SINGLE_STEPS[around] + 0


@helper
def any_cell(marks: Any, wanted: int, luck: Any) -> int:
    """A random cell among those that have all the wanted marks, or NOWHERE."""
    found = 0
    for cell in range(len(marks)):
        found += marks[cell] & wanted == wanted
    nth = random_below(luck, found)
    for cell in range(len(marks)):
        nth -= marks[cell] & wanted == wanted
        if nth < 0:
            return cell
    return NOWHERE
