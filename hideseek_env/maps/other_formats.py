"""Reads the map formats of other programs. Each reader takes a file's non-blank lines."""

from collections.abc import Sequence

from hideseek_env.maps.checks import HEADER_RULES, area, cells_of, check_size
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.map_text import (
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
    grid = read_grid(rows, ".XSHB☐")
    return build_map(
        rows,
        lambda field, key: header_lines[key] if field == "header" else None,
        walls=any_of(grid, "X"),
        seekers=cells_of(any_of(grid, "S")),
        hiders=cells_of(any_of(grid, "H")),
        boxes=drawn_boxes(any_of(grid, "B☐")),
        header=header,
        name=name,
    )


def read_digit_matrix(lines: Sequence[Line], name: str) -> GameMap:
    """Reads the size, a matrix of digits, and then a line for each box."""
    height, width = numbers(lines[0], "rows", "cols")
    with at_line(lines[0].number):
        check_size(height, width)
    rows, box_lines = _take_rows(lines, 1, height)
    grid = read_grid(rows, "01234", width)
    boxes = [numbers(line, "a box's top", "left", "bottom", "right") for line in box_lines]
    game_map = build_map(
        rows,
        lambda field, key: box_lines[key].number if field == "boxes" else None,
        walls=any_of(grid, "1"),
        seekers=cells_of(any_of(grid, "3")),
        hiders=cells_of(any_of(grid, "2")),
        boxes=boxes,
        name=name,
    )
    stray = any_of(grid, "4")
    for box in game_map.boxes:
        stray[area(box)] = False
    if stray.any():
        cell = cells_of(stray)[0]
        raise LineError(rows[cell[0]].number, f"the 4 at {cell} marks a box, but no box's line covers it")
    return game_map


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
    grid = read_grid(rows, ".GS@OTW", size["width"])
    return build_map(rows, lambda field, key: None, walls=any_of(grid, "@OTW"), name=name)


def _take_rows(lines: Sequence[Line], start: int, count: int) -> tuple[Sequence[Line], Sequence[Line]]:
    """The map's rows, and the lines after them."""
    rows = lines[start : start + count]
    if len(rows) < count:
        raise LineError(lines[-1].number, f"the file ends after {len(rows)} of the map's {count} rows")
    return rows, lines[start + count :]
