"""Reads maps that are only walls and floor: a bare matrix of 0 and 1, or a black and white picture."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hideseek_env.errors import prefixed_errors, printable
from hideseek_env.limits import MAX_SIDE
from hideseek_env.maps.checks import check_size
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.map_text import FORMATS, Line, at_line, build_map, quoted

_ZERO_OR_ONE = re.compile(r"([01])([.,]0*)?(e[-+]?0+)?")
_WORDS = {"0": False, "1": True, "false": False, "true": True}
_NO_PUNCTUATION = str.maketrans(dict.fromkeys("[]()\"'"))
_PICTURES = ("PNG", "BMP", "GIF", "JPEG", "TIFF", "WEBP", "PPM")
_TOLERANCE = 48  # Of 255: how far from black or white a pixel may be.
_MOST_GREY = 0.1  # The share of other pixels that smoothed edges or compression can explain.


def matrix_lines(lines: Sequence[Line]) -> list[Line]:
    """Puts each row of a nested list, as Python, NumPy or JSON writes it, on a line of its own."""
    text, first = "\n".join(line.text for line in lines), lines[0].number
    if re.search(r"\[\s*\[\s*\[", text):  # It has more than two axes.
        return []
    if not re.search(r"^\[|\[\s*\[", text, re.M):
        return list(lines)
    rows, at = [], 0
    for row in re.finditer(r"\[([^][]*)\]", text):
        first, at = first + text.count("\n", at, row.start()), row.start()
        rows.append(Line(first, " ".join(row[1].split())))
    return rows


def is_matrix(lines: Sequence[Line]) -> bool:
    """Whether most of the first lines are mostly 0 and 1."""
    rows = [cells for line in lines[:20] if any(cells := _cells(line.text))]
    return 2 * sum(map(_is_mostly_binary, rows)) >= len(rows) > 0


def read_matrix(lines: Sequence[Line], name: str) -> GameMap:
    """Reads rows of 0 for floor and 1 for walls, without any titles, headings or row numbers round them."""
    lines = [line for line in lines[: 4 * MAX_SIDE] if any(_cells(line.text))]
    rows = [_cells(line.text) for line in lines]
    top = next((index for index, row in enumerate(rows) if not _is_title(row) and not _is_heading(row)), 0)
    has_corner = top > 0 and not rows[top - 1][0]
    lines, rows = lines[top:], rows[top:]
    margin = min(next(index for index, cell in enumerate(row) if cell) for row in rows)
    rows = [row[margin:] for row in rows]
    if top and _counts_up([row[0] for row in rows]) and (len(rows) > 2 or has_corner):
        rows = [row[1:] for row in rows]
    walls = []
    for line, row in zip(lines, rows, strict=True):
        with at_line(line.number):
            check_size(len(rows), len(row))
            walls.append([_is_wall(cell) for cell in row])
            if None in walls[-1]:
                col = walls[-1].index(None)
                raise ValueError(f"unknown cell {quoted(row[col])} at {len(walls) - 1, col}. {FORMATS}")
            if len(row) != len(rows[0]):
                raise ValueError(f"ragged row: it has {len(row)} cells, and the map is {len(rows[0])} wide")
    return build_map(lines, lambda field, key: None, walls=walls, name=name)


def _cells(text: str) -> list[str]:
    """A line's cells, without quotes, brackets, or blank cells at its end."""
    text = text.lower().translate(_NO_PUNCTUATION).strip(" \t")
    delimiter = next((mark for mark in ";|\t," if mark in text), None)
    cells = [cell.strip() for cell in text.rstrip(f"{delimiter or ''} ").split(delimiter)]
    return list(cells[0]) if len(cells) == 1 and not delimiter and cells[0].isdigit() else cells


def _is_wall(cell: str) -> bool | None:
    if cell not in _WORDS and (number := _ZERO_OR_ONE.fullmatch(cell)):
        cell = number[1]
    return _WORDS.get(cell)


def _is_mostly_binary(cells: list[str]) -> bool:
    return 2 * sum(_is_wall(cell) is not None for cell in cells) >= sum(map(bool, cells))


def _is_title(cells: list[str]) -> bool:
    """Whether it has words, and is no row of 0 and 1 with a mistake in it."""
    has_words = any(re.search(r"[^\W\d]", cell) and _is_wall(cell) is None for cell in cells)
    return has_words and sum(_is_wall(cell) is not None for cell in cells) < min(2, len(cells) / 2)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1))


def _is_heading(cells: list[str]) -> bool:
    """Whether they are the numbers that pandas gives to columns, after a blank over any row numbers."""
    return len(cells) > 2 and _counts_up(cells[not cells[0] :])


def read_picture(file: Path) -> GameMap | None:
    """Each pixel is a cell: black for a wall, and white or clear for floor. None if it is no picture."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    with prefixed_errors(file):
        try:
            with Image.open(file, formats=_PICTURES) as picture:
                check_size(picture.height, picture.width)
                upright = ImageOps.exif_transpose(picture)
                if upright.mode.startswith("I"):  # Pillow would clip 16-bit greys at 255, and not scale them.
                    upright = Image.fromarray(np.asarray(upright) // 257)
                upright = upright.convert("RGBA")
        except UnidentifiedImageError:
            return None
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            if getattr(error, "filename", None):  # The file cannot be opened at all.
                return None
            raise ValueError(f"cannot read the picture: {error}") from None
        pixels = np.asarray(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright))[..., :3]
        grey = (pixels.max(axis=2) > _TOLERANCE) & (pixels.min(axis=2) < 255 - _TOLERANCE)
        if grey.any():
            first = divmod(int(grey.argmax()), grey.shape[1])
            fault = f"{grey.sum():,} of {grey.size:,} pixels are neither black nor white, first at {first}"
            if grey.mean() > _MOST_GREY:
                raise ValueError(f"{fault}: paint the walls black and the floor white. {FORMATS}")
            warnings.warn(printable(f"{file}: {fault}: the darker ones are walls"), stacklevel=3)
        return GameMap(pixels.mean(axis=2) < 128, name=file.stem)
