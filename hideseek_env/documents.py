"""What the readers of our files share: finding one, its text, its table and its version."""

import os
import tomllib
from collections.abc import Container, Iterable
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from hideseek_env.errors import unknown
from hideseek_env.limits import MAX_SIDE

_MAX_TEXT_BYTES = 16 * MAX_SIDE**2  # Room for the largest map.


def read_text(file: Path) -> str:
    """Its messages name the file. Before those of the next three, the caller puts the name."""
    try:
        if file.stat().st_size > _MAX_TEXT_BYTES:
            raise ValueError(f"{file}: too large: the limit is {_MAX_TEXT_BYTES >> 20} MiB")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"{file}: cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{file}, line {number}: not UTF-8 text: save the file as UTF-8") from None


def toml_table(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its lists or tables are nested too deeply") from None


def versioned_table(text: str, newest: int) -> dict[str, Any]:
    """A TOML file that people write, without its key `version`, which may be left out."""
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


def is_bare(entry: str) -> bool:
    """Whether it is written as a name is, with no folder and no suffix."""
    return os.path.basename(entry) == entry and not Path(entry).suffix  # noqa: PTH119


def resolve_path(entry: str, folder: Path, names: Container[str] = (), even_missing: bool = False) -> str:
    """The whole path of the file that an entry names, from `folder`; else the entry. A name goes first.

    With `even_missing`, what is written like a path, and not like `module:name`, need not be there yet.
    """
    path = folder / os.path.expanduser(entry)  # noqa: PTH111
    is_promised = even_missing and not is_bare(entry) and ("/" in entry or ":" not in entry)
    is_file = entry and entry not in names and (is_promised or os.path.exists(path))  # noqa: PTH110
    return os.path.realpath(path) if is_file else entry


def find_file(name: str | os.PathLike[str], folder: Path, kind: str, known: Iterable[str]) -> Path:
    """The file that a name stands for. A bare word that is no file is taken for a misspelt known name."""
    path = folder / os.path.expanduser(name)  # noqa: PTH111
    if is_bare(os.fspath(name)) and not os.path.isfile(path):  # noqa: PTH113
        raise unknown(kind, os.fspath(name), known)
    return path
