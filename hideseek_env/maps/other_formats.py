"""Reads the map formats of other programs. Each reader takes a file's non-blank lines."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from hideseek_env.limits import MAX_BOXES
from hideseek_env.maps.checks import HEADER_RULES, Box, area, cells_of, check_size
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.map_text import (
    FORMATS,
    Line,
    LineError,
    any_of,
    at_line,
    build_map,
    drawn_boxes,
    numbers,
    quoted,
    read_grid,
)

_UNLIMITED = 1_000_000  # The grid game says "no clock" with a large number.
MOVING_AI_KEYS = ("type", "height", "width")
_GRID_CELLS = ".X#SHB☐"
_POGEMA_CELLS = ".#@$!"  # The last three are floor on which its agents may start or end.


def is_drawn_row(text: str) -> bool:
    """Whether it is mostly the characters of walls, floor and starts."""
    row = "".join(text.split())
    return 2 * sum(map(row.count, _GRID_CELLS + "@")) >= len(row)


def read_grid_game(lines: Sequence[Line], name: str) -> GameMap:
    """Reads rows of characters, after an optional header of time limit, visions and speeds."""
    header: dict[str, int | None] = {}
    header_lines: dict[str, int] = {}
    rows = lines
    if lines[0].text.lstrip("+-")[:1].isdigit():
        for line, rules in zip(lines, (HEADER_RULES[:1], HEADER_RULES[1:3], HEADER_RULES[3:]), strict=False):
            header.update(zip(rules, numbers(line, *rules), strict=True))
            header_lines.update(dict.fromkeys(rules, line.number))
        if (header["clock"] or 0) >= _UNLIMITED:
            header["clock"] = None
        rows = lines[3:]
        if not rows:
            raise LineError(lines[-1].number, "the file ends before the map's first row")
    elif legend := _pogema_legend(rows):
        return build_map(rows, lambda field, key: None, walls=any_of(read_grid(rows, legend), "#"), name=name)
    grid = read_grid(rows, _GRID_CELLS, advice=FORMATS)
    return build_map(
        rows,
        lambda field, key: header_lines[key] if field == "header" else None,
        walls=any_of(grid, "X#"),
        seekers=cells_of(any_of(grid, "S")),
        hiders=cells_of(any_of(grid, "H")),
        boxes=drawn_boxes(any_of(grid, "B☐")),
        header=header,
        name=name,
    )


def _pogema_legend(rows: Sequence[Line]) -> str:
    """The cells of a map with POGEMA's marks, which are all floor here. Empty if it has none."""
    used = Counter("".join(row.text for row in rows))
    agents = "".join(sorted(each for each in used if each.isascii() and each.islower()))
    # Each agent has its goal in capitals. Without any #, an @ may be a wall, as in Moving AI's maps.
    has_agents = "a" in agents and all(used[each] == used[each.upper()] == 1 for each in agents)
    has_marks = has_agents if agents else "#" in used and any(mark in used for mark in "@$!")
    return _POGEMA_CELLS + agents + agents.upper() if has_marks else ""


def read_digit_matrix(lines: Sequence[Line], name: str, warn: Callable[[str], None]) -> GameMap:
    """Reads the size, a matrix of digits, and then a line for each box."""
    height, width = numbers(lines[0], "rows", "cols")
    with at_line(lines[0].number):
        check_size(height, width)
    rows, box_lines = _take_rows(lines, 1, height)
    grid = read_grid(rows, "01234", width)
    given = [numbers(line, "a box's top", "left", "bottom", "right") for line in box_lines]
    walls = any_of(grid, "1")
    painted = _painted_boxes(given, box_lines, walls, warn)
    game_map = build_map(
        rows,
        lambda field, key: painted[key][1] if field == "boxes" else None,
        walls=walls,
        seekers=cells_of(any_of(grid, "3")),
        hiders=cells_of(any_of(grid, "2")),
        boxes=[box for box, _ in painted],
        name=name,
    )
    stray = any_of(grid, "4")
    for box in game_map.boxes:
        stray[area(box)] = False
    if stray.any():
        cell = cells_of(stray)[0]
        raise LineError(rows[cell[0]].number, f"the 4 at {cell} marks a box, but no box's line covers it")
    return game_map


def _painted_boxes(
    given: list[list[int]], lines: Sequence[Line], walls: np.ndarray, warn: Callable[[str], None]
) -> list[tuple[Box, int]]:
    """Each box and its line. One that overlaps a wall or an earlier box keeps only its other cells."""
    blocked, painted, overlapping = walls.copy(), list[tuple[Box, int]](), []
    for (top, left, bottom, right), line in zip(given, lines, strict=True):
        box = (top, left, bottom, right)
        pieces = [box]
        if 0 <= top <= bottom < walls.shape[0] and 0 <= left <= right < walls.shape[1]:  # Else it is refused.
            if blocked[area(box)].any():
                overlapping.append(line.number)
                free = drawn_boxes(~blocked[area(box)])
                pieces = [(top + up, left + west, top + down, left + east) for up, west, down, east in free]
            blocked[area(box)] = True
        painted += [(piece, line.number) for piece in pieces]
        if len(painted) > MAX_BOXES:
            break
    if overlapping:
        more = f"; so do {len(overlapping) - 1} more" * (len(overlapping) > 1)
        warn(f"line {overlapping[0]}: the box overlaps a wall or a box, and keeps only its free cells{more}")
    return painted


def read_moving_ai(lines: Sequence[Line], name: str) -> GameMap:
    """Lines of `type`, `height` and `width`, the word `map`, then rows of terrain."""
    size: dict[str, int] = {}
    for start, (number, text) in enumerate(lines, 1):  # noqa: B007
        key, *values = text.lower().split()
        if key == "map" and not values:
            break
        if key not in MOVING_AI_KEYS:
            raise LineError(number, f"expected type, height, width or map, found {quoted(text)}")
        if key != "type":
            (size[key],) = numbers(Line(number, " ".join(values)), key)
            with at_line(number):
                check_size(size.get("height", 1), size.get("width", 1))
    if len(size) < 2:
        raise LineError(number, "the header must give both height and width")
    rows, rest = _take_rows(lines, start, size["height"])
    if rest:
        raise LineError(rest[0].number, f"the map has more than the {len(rows)} rows that its header gives")
    grid = read_grid(rows, ".GSE@OTW", size["width"])
    return build_map(rows, lambda field, key: None, walls=any_of(grid, "@OTW"), name=name)


def _take_rows(lines: Sequence[Line], start: int, count: int) -> tuple[Sequence[Line], Sequence[Line]]:
    """The map's rows, and the lines after them."""
    rows = lines[start : start + count]
    if len(rows) < count:
        raise LineError(lines[-1].number, f"the file ends after {len(rows)} of the map's {count} rows")
    return rows, lines[start + count :]
