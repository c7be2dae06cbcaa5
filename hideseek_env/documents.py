"""Helpers for reading the project's files: finding them, decoding them, and checking their version."""

import os
import re
import tomllib
from collections.abc import Container, Iterable
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from hideseek_env.errors import printable, unknown
from hideseek_env.limits import MAX_SIDE

_MAX_TEXT_BYTES = 16 * MAX_SIDE**2  # Room for the largest map.


class NotUtf8Error(ValueError):
    """The file is binary, or text in another encoding."""


def read_text(file: Path) -> str:
    """Reads UTF-8 text. Its errors name the file, unlike those of the three functions below."""
    name = printable(file)
    try:
        if file.stat().st_size > _MAX_TEXT_BYTES:
            raise ValueError(f"{name}: too large: the limit is {_MAX_TEXT_BYTES >> 20} MiB")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"{name}: cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise NotUtf8Error(f"{name}, line {number}: not UTF-8 text: save the file as UTF-8") from None


def toml_table(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1].strip(" \t\r") if found else ""
        advice = ", which has a no-break space: type a plain one" * ("\xa0" in line)
        raise ValueError(f"{error}{line and f', in {brief(line)}'}{advice}") from None
    except RecursionError:
        raise ValueError("its lists or tables are nested too deeply") from None


def versioned_table(text: str, newest: int) -> dict[str, Any]:
    """Parses TOML, and checks and removes its optional key `version`."""
    table = toml_table(text)
    check_version(table.pop("version", newest), newest)
    return table


def check_version(version: Any, newest: int) -> None:
    if type(version) is not int:
        raise ValueError(f"version should be a whole number, without quotes, not {brief(version)}")
    if not 1 <= version <= newest:
        advice = ": upgrade hideseek" if version > newest else ""
        raise ValueError(
            f"version {brief(version)} is not one that this release reads, up to {newest}{advice}"
        )


def is_bare_name(entry: str) -> bool:
    """Whether the entry looks like a name rather than a path: it has no folder and no suffix."""
    return os.path.basename(entry) == entry and not Path(entry).suffix  # noqa: PTH119


def resolve_path(entry: str, folder: Path, names: Container[str] = (), even_missing: bool = False) -> str:
    """The absolute path of the file that `entry` names, relative to `folder`.

    An entry that is one of `names`, or names no file, is returned unchanged. With `even_missing`, one that
    looks like a path, and not like `module:name`, is resolved even if the file does not exist yet.
    """
    path = folder / os.path.expanduser(entry)  # noqa: PTH111
    may_be_missing = even_missing and not is_bare_name(entry) and ("/" in entry or ":" not in entry)
    is_file = entry and entry not in names and (may_be_missing or os.path.exists(path))  # noqa: PTH110
    return os.path.realpath(path) if is_file else entry


def find_file(name: str | os.PathLike[str], folder: Path, kind: str, known: Iterable[str]) -> Path:
    """The path of a file, relative to `folder`. A bare word that is no file counts as a misspelt name."""
    path = folder / os.path.expanduser(name)  # noqa: PTH111
    if is_bare_name(os.fspath(name)) and not os.path.isfile(path):  # noqa: PTH113
        raise unknown(kind, os.fspath(name), known)
    return path
