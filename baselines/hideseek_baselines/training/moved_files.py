"""Finds a run's files again after the folder that holds them has moved."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from hideseek_env.errors import printable


def relocated(stored: Any, folder: Path, given: Any) -> Any:
    """`stored`, with each absolute path in it replaced by the place where that file is now.

    That is a path of the same name in `given`, if the stored one is gone or `given` names a copy that moved
    with the run. Otherwise a path that is gone is looked for above `folder`, and from the current folder.
    """
    if isinstance(stored, dict):
        return {relocated(key, folder, given): relocated(each, folder, given) for key, each in stored.items()}
    if isinstance(stored, list):
        return [relocated(each, folder, given) for each in stored]
    if not _is_absolute(stored):
        return stored
    parts = PureWindowsPath(stored).parts  # It splits the paths of either system.
    roots = [*folder.resolve().parents, Path.cwd()]
    endings = (root.joinpath(*parts[start:]) for root in roots for start in range(1, len(parts)))
    found = next((str(path.resolve()) for path in endings if os.path.exists(path)), None)  # noqa: PTH110
    named = [path for path in _paths_in(given) if Path(path).name == parts[-1]]
    if os.path.exists(stored):  # noqa: PTH110
        now = found if found in named and stored not in named else stored
    else:
        now = named[0] if len(named) == 1 else found or stored
    if now != stored:
        logging.getLogger(__name__).warning(printable(f"Using {now} in place of {stored}"))
    return now


def _is_absolute(value: Any) -> bool:
    return isinstance(value, str) and bool(PureWindowsPath(value).root)


def _paths_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _paths_in(each)
    elif _is_absolute(value):
        yield value
