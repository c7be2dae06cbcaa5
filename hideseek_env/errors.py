"""Checks and error messages for bad input, shared by many modules."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

# Control characters, line separators, marks that reverse the text after them, and what UTF-8 or XML forbid.
# `str.isprintable` also refuses joiners, no-break spaces, and any character newer than Python's tables.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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


def file_error(path: object, cause: object) -> ValueError:
    """The error for a file or folder. Like any traceback, it may reach a terminal, so it has no escapes."""
    return ValueError(f"{printable(path)}: {printable_lines(str(cause))}")


@contextmanager
def prefixed_errors(prefix: object) -> Iterator[None]:
    """Puts `prefix`, such as a file's path or a player's name, before the message of any ValueError."""
    try:
        yield
    except ValueError as error:
        raise file_error(prefix, error) from error


@contextmanager
def needs_extra(feature: str, extra: str) -> Iterator[None]:
    """If an import in the block finds no module, its error names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{error}: {feature} needs hideseek's extra {extra!r}"
        raise ModuleNotFoundError(message, name=error.name) from error


def printable(name: object) -> str:
    """Replaces control characters, so that a name from a user or a file is safe to print in a terminal."""
    return _UNSAFE.sub("?", str(name))


def printable_lines(value: Any) -> Any:
    """`printable` for text that may have several lines and tabs. Any other value is returned as it is."""
    if type(value) is not str:  # Jinja's subclass for markup must stay markup.
        return value
    return _UNSAFE.sub(lambda found: found[0] if found[0] in "\n\t" else "?", value.replace("\r\n", "\n"))
