"""Loads and saves map files, whose formats are told apart by content."""

import os
import re
from pathlib import Path

from hideseek_env.documents import read_text
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.map_text import LineError, lines_of
from hideseek_env.maps.other_formats import MOVING_AI_KEYS, read_digit_matrix, read_grid_game, read_moving_ai
from hideseek_env.maps.own_format import FORMAT, format_map, is_own_format, read_own_format
from hideseek_env.output_files import replacing

# A key with its "=", a table's heading, or a scenario's usual first key with its "=" forgotten.
_TOML_LINE = re.compile(
    r"""^[ \t]*(["']?[A-Za-z_][\w.\-"']*[ \t]*=|\[+[ \t"']*[a-z]|(version|base)\b)""", re.M
)


def load_map(path: str | os.PathLike[str]) -> GameMap:
    """Reads a map in our own format, the grid game's, Moving AI's or a digit matrix. It adds no starts."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a map's path must be a str or a Path, not {type(path).__name__}")
    file = Path(path)
    return _parse(read_text(file), str(file), file.stem)


def parse_map(text: str, name: str = "map") -> GameMap:
    """Reads a map from text in any format that `load_map` takes. Messages call it `name`."""
    return _parse(text, name, name)


def save_map(game_map: GameMap, path: str | os.PathLike[str]) -> None:
    """Writes the map in our own format."""
    with replacing(path) as file:
        file.write(format_map(game_map).encode())


def is_scenario_text(text: str) -> bool:
    """Whether the text looks like TOML, valid or not, and is not a map in our own format."""
    text = _normalised_newlines(text)
    return _TOML_LINE.search(text) is not None and not is_own_format(text)


def _normalised_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _parse(text: str, source: str, name: str) -> GameMap:
    try:
        return _read(_normalised_newlines(text), name)
    except LineError as error:
        raise ValueError(f"{source}, {error}") from None


def _read(text: str, name: str) -> GameMap:
    if is_own_format(text):
        return read_own_format(text, name)
    lines = lines_of(text)
    if not lines:
        raise LineError(1, "the file is empty")
    if found := _TOML_LINE.search(text):
        number = text.count("\n", 0, found.start()) + 1
        raise LineError(number, f'this looks like a scenario: a map in TOML has format = "{FORMAT}"')
    first, *others = lines[0].text.split(maxsplit=1)
    if first.lower() in MOVING_AI_KEYS:
        return read_moving_ai(lines, name)
    if others and first.lstrip("+-").isdigit():
        return read_digit_matrix(lines, name)
    return read_grid_game(lines, name)
