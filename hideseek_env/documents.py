"""What the readers of our files share. Each puts its file's name before a message from here."""

import os
import tomllib
from collections.abc import Container
from pathlib import Path
from reprlib import repr as brief
from typing import Any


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


def located(entry: str, folder: Path, names: Container[str] = ()) -> str:
    """The whole path of the file that an entry names, from `folder`; else the entry. A name goes first."""
    path = folder / os.path.expanduser(entry)  # noqa: PTH111
    is_file = entry and entry not in names and os.path.exists(path)  # noqa: PTH110
    return str(path.resolve()) if is_file else entry
