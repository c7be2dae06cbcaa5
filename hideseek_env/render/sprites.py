"""Draws the sprites of agents, flares, spots, objects and locks: large at first, then scaled down."""

import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from hideseek_env.engine.state import SEEKERS
from hideseek_env.render import colours
from hideseek_env.render.colours import WHITE, Colour

_UNIT = 64  # A cell's side before scaling. A sprite is two cells wide, centred on its cell.
_MIN_SIZE_FOR_TEXT = 16  # Below this size in pixels, the text on an agent would be illegible.


@lru_cache(maxsize=32)
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(maxsize=1024)
def agent(size: int, team: int, mark: str, facing: int, in_spot: bool) -> Image.Image:
    """Seekers are round and hiders square, so that colour is not all that tells them apart."""
    image, draw = _blank()
    colour = colours.TEAMS[team]
    fill, edge = (WHITE, colour) if in_spot else (colour, WHITE)
    if facing:
        ahead = 45 * (facing - 1)
        draw.polygon([_at(0.9, ahead), _at(0.45, ahead - 42), _at(0.45, ahead + 42)], colour, WHITE, 2)
    if team == SEEKERS:
        draw.ellipse(_square(0.5), fill, edge, 4)
    else:
        draw.rounded_rectangle(_square(0.45), 14, fill, edge, 7 if in_spot else 4)
    if mark and size >= _MIN_SIZE_FOR_TEXT:
        draw.text(_at(0, 0), mark, edge, font(38 if len(mark) == 1 else 32), "mm", stroke_width=1)
    return _scaled(image, size)


@lru_cache(maxsize=32)
def marker(size: int, team: int) -> Image.Image:
    """An agent on a map too large for its usual sprite: a dot in a ring, through which its sight shows."""
    image, draw = _blank()
    for width, cells, colour in ((22, 1.0, WHITE), (14, 0.94, colours.TEAMS[team])):
        draw.rounded_rectangle(_square(cells), _UNIT * cells if team == SEEKERS else 24, None, colour, width)
    draw.ellipse(_square(0.2), colours.TEAMS[team])
    return _scaled(image, size)


@lru_cache(maxsize=32)
def flare(size: int) -> Image.Image:
    image, draw = _blank()
    draw.polygon([_at(0.24 if i % 2 else 0.58, 22.5 * i) for i in range(16)], colours.FLARE)
    draw.ellipse(_square(0.11), WHITE)
    return _scaled(image, size)


@lru_cache(maxsize=32)
def spot(size: int) -> Image.Image:
    image, draw = _blank()
    draw.ellipse(_square(0.28), None, colours.SPOT, 6)
    return _scaled(image, size)


@lru_cache(maxsize=32)
def hidden_object(size: int, found: bool) -> Image.Image:
    image, draw = _blank()
    fill, edge = (colours.FOUND, WHITE) if found else (colours.OBJECT, colours.BOX_EDGE)
    draw.polygon([_at(0.58, 90 * i) for i in range(4)], fill, edge, 4)
    if found:
        draw.line([_at(0.22, 270), _at(0.17, 195), _at(0.27, 55)], WHITE, 7, "curve")
    return _scaled(image, size)


@lru_cache(maxsize=32)
def padlock(size: int, colour: Colour) -> Image.Image:
    image, draw = _blank()
    draw.rounded_rectangle((_UNIT - 12, _UNIT - 22, _UNIT + 12, _UNIT + 10), 12, None, colour, 6)
    draw.rounded_rectangle((_UNIT - 18, _UNIT - 5, _UNIT + 18, _UNIT + 21), 4, colour)
    draw.circle((_UNIT, _UNIT + 7), 4, WHITE)
    return _scaled(image, size)


def _blank() -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (2 * _UNIT, 2 * _UNIT))
    return image, ImageDraw.Draw(image)


def _scaled(image: Image.Image, size: int) -> Image.Image:
    return image.resize((2 * size, 2 * size), Image.Resampling.BOX)


def _at(cells: float, degrees: float) -> tuple[float, float]:
    """The point at that distance from the sprite's centre, and that angle clockwise from north."""
    angle = math.radians(degrees)
    return _UNIT * (1 + cells * math.sin(angle)), _UNIT * (1 - cells * math.cos(angle))


def _square(cells: float) -> tuple[float, float, float, float]:
    low, high = _UNIT * (1 - cells), _UNIT * (1 + cells) - 1
    return low, low, high, high
