"""Draws a solution as text or as a picture: each start of the hider, coloured by how long it lasts."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.color import Color
from rich.style import Style
from rich.text import Text

from hideseek_env.maps.checks import Cell
from hideseek_env.render.colours import BACKGROUND, INK, TEAMS, WHITE, Colour

_WALL, _ESCAPE, _SOON, _LATE = (56, 64, 82), (176, 210, 240), (255, 240, 170), (240, 130, 60)
_CELL_PIXELS, _MAX_PIXELS, _LEGEND_PIXELS, _MIN_WIDTH = 26, 4096, 40, 520
LEGEND = "S: the seeker. A number: ticks to a forced catch. A dot: the hider escapes."


def _cells(ticks: np.ndarray, seeker: Cell) -> list[list[tuple[str, Colour, Colour]]]:
    """Each cell's label, text colour and background colour."""
    longest = ticks[np.isfinite(ticks)].max(initial=1)

    def appearance(value: float) -> tuple[str, Colour, Colour]:
        if np.isnan(value):
            return "#", _WALL, _WALL
        if np.isinf(value):
            return ".", BACKGROUND, _ESCAPE
        red, green, blue = (round(a + (b - a) * value / longest) for a, b in zip(_SOON, _LATE, strict=True))
        return str(int(value)), BACKGROUND, (red, green, blue)

    cells = [[appearance(value) for value in row] for row in ticks.tolist()]
    cells[seeker[0]][seeker[1]] = ("S", WHITE, TEAMS[0])
    return cells


def as_text(ticks: np.ndarray, seeker: Cell) -> Text:
    cells = _cells(ticks, seeker)
    width, text = 1 + max(len(cell[0]) for row in cells for cell in row), Text()
    for row in cells:
        for label, ink, background in row:
            style = Style(color=Color.from_rgb(*ink), bgcolor=Color.from_rgb(*background))
            text.append(label * width if label == "#" else label.rjust(width), style)
        text.append("\n")
    return text.append(LEGEND)


def as_picture(ticks: np.ndarray, seeker: Cell) -> Image.Image:
    (rows, cols), size = ticks.shape, min(_CELL_PIXELS, _MAX_PIXELS // max(ticks.shape))
    picture = Image.new("RGB", (max(cols * size, _MIN_WIDTH), rows * size + _LEGEND_PIXELS), BACKGROUND)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size / 2)
    for row, line in enumerate(_cells(ticks, seeker)):
        for col, (label, ink, background) in enumerate(line):
            pen.rectangle((col * size, row * size, (col + 1) * size - 1, (row + 1) * size - 1), background)
            if ink != background:
                pen.text(((col + 0.5) * size, (row + 0.5) * size), label, ink, font, anchor="mm")
    pen.text((10, rows * size + _LEGEND_PIXELS / 2), LEGEND, INK, ImageFont.load_default(14), anchor="lm")
    return picture
