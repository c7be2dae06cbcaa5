"""Checks early that an output file can be written, and writes it atomically."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_RETRY_SECONDS, _PAUSE_SECONDS = 3.0, 0.02


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Returns the path if a file can be written there, and raises a `ValueError` if not."""
    file = Path(path).expanduser()
    with _os_errors_as_value_errors(path):
        if file.is_dir():
            raise ValueError(f"{path}: cannot write the file: it is a folder")
        if file.exists() and not os.access(file, os.W_OK):
            raise ValueError(f"{path}: cannot write the file: it is read-only")
        if not file.parent.is_dir():
            raise ValueError(f"{path}: cannot write the file: there is no folder {file.parent}")
        if not _is_stream(file):
            # Not `tempfile`, which on Windows tries billions of names in a folder that denies access.
            (probe := _temporary_beside(file)).touch(exist_ok=False)
            probe.unlink()
    return file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Opens a temporary file, which replaces the one at `path` if the block raises nothing."""
    file = check_writable(path)
    with _os_errors_as_value_errors(path):
        if _is_stream(file):
            with file.open("wb") as stream:
                yield stream
            return
        temporary = _temporary_beside(file)
        try:
            with temporary.open("xb") as stream:
                yield stream
            _replace_with_retries(temporary, file.resolve())
        finally:
            temporary.unlink(missing_ok=True)


def _temporary_beside(file: Path) -> Path:
    return file.resolve().with_name(f".hideseek-{secrets.token_hex(8)}.part")


def _replace_with_retries(source: Path, target: Path) -> None:
    """Windows refuses to replace a file while it is open, as a checkpoint is while a policy loads it."""
    deadline = time.monotonic() + _RETRY_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_PAUSE_SECONDS)
    source.replace(target)


def _is_stream(file: Path) -> bool:
    """Whether it is a pipe or a device, which is written to directly and never replaced."""
    return file.exists() and not file.is_file()


@contextmanager
def _os_errors_as_value_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path}: cannot write the file: {error.strerror}") from None
