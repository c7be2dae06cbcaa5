"""Helpers for parsing any map format: numbered lines, grids of characters, and errors with a line number."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.limits import MAX_BOXES, MAX_SIDE
from hideseek_env.maps.checks import Box, PartError, check_size
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.regions import label_regions

FORMATS = (
    "These map files load: our TOML, Moving AI's .map, rows of # or X for walls and . for floor, "
    "a matrix of 1 for walls and 0 for floor, a digit matrix under a line of rows, cols, "
    "and a black and white picture. For any other, read it into an array and use GameMap(array)"
)


class Line(NamedTuple):
    number: int
    text: str


class LineError(ValueError):
    """An error at a line of a text file. The caller adds the file's name."""

    def __init__(self, number: int, cause: str) -> None:
        super().__init__(f"line {number}: {cause}")


@contextmanager
def at_line(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise LineError(number, str(error)) from None


def lines_of(text: str, first: int = 1) -> list[Line]:
    """The lines that are not blank, stripped."""
    stripped = (line.strip() for line in text.split("\n"))
    return [Line(number, line) for number, line in enumerate(stripped, first) if line]


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")


def numbers(line: Line, *names: str) -> list[int]:
    """A line's whole numbers, one for each name."""
    words = line.text.split()
    if len(words) != len(names) or not all(re.fullmatch(r"[-+]?[0-9]{1,40}", word) for word in words):
        wanted = "a whole number" if len(names) == 1 else f"{len(names)} whole numbers"
        raise LineError(line.number, f"expected {wanted} ({', '.join(names)}), found {quoted(line.text)}")
    return [int(word) for word in words]


def read_grid(lines: Sequence[Line], legend: str, cols: int | None = None, advice: str = "") -> np.ndarray:
    """The rows as an array of characters, `cols` wide or as wide as the first.

    A row's cells stand side by side, or all have blanks between them.
    """
    if len(lines) > MAX_SIDE:
        with at_line(lines[MAX_SIDE].number):
            check_size(len(lines), cols or len("".join(lines[0].text.split())))
    unknown_cell = re.compile(f"[^{re.escape(legend)}]")
    rows: list[str] = []
    for number, text in lines:
        words = text.split()
        row = "".join(words)
        cols = cols or len(row)
        with at_line(number):
            check_size(len(lines), cols)
            if found := unknown_cell.search(row):
                raise ValueError(
                    f"unknown cell {found[0]!r} at {len(rows), found.start()}: "
                    f"a cell is one of {' '.join(legend)}{advice and f'. {advice}'}"
                )
            if len(words) > 1 and len(text) == len(lines[0].text) and len(row) < len(text) == cols:
                raise ValueError(f"a blank is no cell: write the floor as {legend[0]}")
            if len(row) != cols:
                raise ValueError(f"ragged row: it has {len(row)} cells, and the map is {cols} wide")
            if len(words) not in (1, cols):
                raise ValueError("ragged row: put blanks between all of its cells or between none")
        rows.append(row)
    return np.array(rows).view("U1").reshape(len(rows), -1)


def any_of(grid: np.ndarray, characters: str) -> np.ndarray:
    return np.isin(grid.view(np.uint32), [ord(character) for character in characters])


def drawn_boxes(mask: np.ndarray) -> list[Box]:
    """The boxes in a mask. A filled rectangle of cells is one box, and any other shape is a box per cell."""
    if not mask.any():
        return []
    cells = np.argwhere(mask)
    shapes = label_regions(mask)[mask]
    boxes: list[Box] = []
    for shape in np.split(cells[np.argsort(shapes)], np.bincount(shapes).cumsum()[1:-1][: MAX_BOXES + 1]):
        (top, left), (bottom, right) = shape.min(axis=0).tolist(), shape.max(axis=0).tolist()
        if len(shape) == (bottom - top + 1) * (right - left + 1):
            boxes.append((top, left, bottom, right))
        else:
            boxes += [(row, col, row, col) for row, col in shape[: MAX_BOXES + 1].tolist()]
        if len(boxes) > MAX_BOXES:
            break
    return sorted(boxes)


def build_map(rows: Sequence[Line], line_of: Callable[[str, Any], int | None], **parts: Any) -> GameMap:
    """Makes the `GameMap`. An error is reported at `line_of(field, key)`, or else at the part's row."""
    try:
        return GameMap(**parts)
    except PartError as error:
        number = line_of(error.field, error.key) or rows[parts[error.field][error.key][0]].number
        raise LineError(number, str(error)) from None
    except ValueError as error:
        raise LineError(rows[0].number, str(error)) from None
