"""Reads and writes our own map format: TOML with a grid of characters."""

import json
import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError

from hideseek_env.documents import check_version, toml_table
from hideseek_env.maps.checks import area, cells_of, mask_of
from hideseek_env.maps.game_map import CELL_LISTS, GameMap
from hideseek_env.maps.map_text import (
    Line,
    LineError,
    any_of,
    at_line,
    build_map,
    drawn_boxes,
    lines_of,
    read_grid,
)

FORMAT = "hideseek-map"
VERSION = 2  # It adds `odds`. A map without them is written as version 1, for earlier releases.

# Each character, and the parts of a map that its cell belongs to.
LEGEND = {
    ".": (),
    "X": ("walls",),
    "#": ("walls", "furniture"),
    "B": ("boxes",),
    "☐": ("boxes",),
    "o": ("spots",),
    "+": ("doorways",),
    "~": ("yard",),
    "S": ("seekers",),
    "H": ("hiders",),
    "s": ("seekers", "yard"),
    "h": ("hiders", "spots"),
    "&": ("seekers", "hiders"),
}
_LAYERS = ("walls", "furniture", "yard")
_LISTS = ("doorways", "spots", "boxes", "seekers", "hiders")
_TABLES = {"room_names": "rooms", "header": "header"}
_NO_CLOCK = "none"  # TOML has no null.

_Cell = tuple[StrictInt, StrictInt]


class _MapFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    format: Literal["hideseek-map"]
    version: StrictInt
    grid: str
    seekers: list[_Cell] = []
    hiders: list[_Cell] = []
    boxes: list[tuple[StrictInt, StrictInt, StrictInt, StrictInt]] = []
    spots: list[_Cell] = []
    doorways: list[_Cell] = []
    odds: list[list[StrictInt]] | None = None
    rooms: dict[str, _Cell] = {}
    header: dict[str, Any] = {}


def is_own_format(text: str) -> bool:
    return re.search(rf"""^[ \t]*["']?format["']?\s*=\s*["'“]*{FORMAT}""", text, re.M) is not None


def read_own_format(text: str, name: str) -> GameMap:
    file = _checked(text)
    rows = _grid_lines(text, file.grid)
    grid = read_grid(rows, "".join(LEGEND))
    masks = {
        part: any_of(grid, "".join(key for key, parts in LEGEND.items() if part in parts))
        for part in _LAYERS + _LISTS
    }
    drawn: dict[str, list[Any]] = {part: cells_of(masks[part]) for part in CELL_LISTS}
    drawn["boxes"] = drawn_boxes(masks["boxes"])

    def line_of(field: str, key: Any) -> int | None:
        if field in _TABLES:
            return _line_of(text, _TABLES[field], key)
        return _line_of(text, field) if key >= len(drawn.get(field, ())) else None

    return build_map(
        rows,
        line_of,
        **{part: masks[part] for part in _LAYERS},
        **{part: drawn[part] + getattr(file, part) for part in _LISTS},
        odds=file.odds,
        room_names=file.rooms,
        header={rule: None if value == _NO_CLOCK else value for rule, value in file.header.items()},
        name=name,
    )


def _checked(text: str) -> _MapFile:
    try:
        data = toml_table(text)
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        number = int(found[1]) if found else text.rstrip().count("\n") + 1
        raise LineError(number, f"not valid TOML: {error}") from None
    with at_line(_line_of(text, "version")):
        check_version(data.get("version", VERSION), VERSION)  # A missing version is reported below.
    try:
        return _MapFile.model_validate(data)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        keys = [key for key in fault["loc"] if isinstance(key, str)]
        cause = fault["msg"].lower()
        if fault["type"] == "extra_forbidden":
            cause = f"unknown key: a map has only {', '.join(_MapFile.model_fields)}"
        elif fault["type"] == "missing" and len(fault["loc"]) > 1:
            cause = "too few numbers: a cell is [row, col], and a box is [top, left, bottom, right]"
        raise LineError(_line_of(text, *keys), f"{'.'.join(keys)}: {cause}") from None


def _line_of(text: str, *keys: str) -> int:
    """The line of the innermost of these nested keys that can be found. tomllib keeps no line numbers."""
    at = 0
    for key in keys:
        pattern = rf"""^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=\].]"""
        if found := re.compile(pattern, re.M).search(text, at):
            at = found.start()
    return text.count("\n", 0, at) + 1


def _grid_lines(text: str, grid: str) -> list[Line]:
    number = _line_of(text, "grid")
    opens_alone = text.split("\n", number)[number - 1].endswith(('"""', "'''"))  # TOML drops that newline.
    rows = lines_of(grid, number + opens_alone)
    if not rows:
        raise LineError(number, "the grid is empty")
    return rows


def format_map(game_map: GameMap) -> str:
    """The map as text in our own format, from which `parse_map` makes an equal map."""
    grid, listed = _draw(game_map)
    version = 1 if game_map.odds is None else VERSION
    lines = [f'format = "{FORMAT}"', f"version = {version}", 'grid = """', *grid, '"""']
    lines += [f"{part} = {json.dumps(getattr(game_map, part))}" for part in listed]
    if game_map.odds is not None:
        lines += ["odds = [", *(f"  {row}," for row in game_map.odds.tolist()), "]"]
    for field, table in _TABLES.items():
        if entries := getattr(game_map, field):
            lines += ["", f"[{table}]", *(_entry(key, value) for key, value in entries.items())]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", key):
        key = json.dumps(key, ensure_ascii=False)
    return f"{key} = {json.dumps(_NO_CLOCK if value is None else value)}"


def _code(parts: Iterable[str]) -> int:
    """A set of parts as one byte, so that a whole grid of them can be looked up at once."""
    return sum(1 << (_LAYERS + _LISTS).index(part) for part in parts)


def _draw(game_map: GameMap) -> tuple[list[str], list[str]]:
    """The grid's rows, and the lists that it cannot show: those out of order, or with no character."""
    characters = np.full(256, "")
    for character, parts in reversed(LEGEND.items()):
        characters[_code(parts)] = character
    codes = np.zeros(game_map.shape, np.uint8)
    for part in _LAYERS:
        codes[getattr(game_map, part)] |= _code([part])
    listed = []
    for part in _LISTS:
        entries = getattr(game_map, part)
        mask = mask_of([] if part == "boxes" else entries, game_map.shape)
        for box in entries if part == "boxes" else []:
            mask[area(box)] = True
        marked = codes[mask] | _code([part])
        read_back = drawn_boxes(mask) if part == "boxes" else cells_of(mask)
        if read_back == entries and (characters[marked] != "").all():
            codes[mask] = marked
        else:
            listed.append(part)
    return characters[codes].view(f"U{game_map.shape[1]}").ravel().tolist(), listed
