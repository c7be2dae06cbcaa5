"""Checks and error messages for bad input, shared by many modules."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from typing import Any


def unknown(kind: str, name: object, choices: Iterable[str], or_else: Iterable[str] = ()) -> ValueError:
    """The error for an unknown name. It suggests the closest known name, or else lists `choices`."""
    choices = sorted(choices)
    nearest = difflib.get_close_matches(str(name).lower(), [*choices, *or_else], n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return ValueError(f"unknown {kind} {name!r}: {advice}")


def whole_number(value: Any, name: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def printable(name: str) -> str:
    """Replaces control characters, so that a name from a user or a file is safe to print in a terminal."""
    return "".join(character if character.isprintable() else "?" for character in name)
