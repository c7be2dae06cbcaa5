"""Checks early that an output file can be written, and writes it atomically, and leaves nothing behind."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import psutil

from hideseek_env.errors import file_error

_RETRY_SECONDS, _PAUSE_SECONDS = 3.0, 0.02
# A temporary name says which machine and process made it, so that a later process can tell a leftover.
_PREFIX = f".hideseek-{zlib.crc32(os.fsencode(socket.gethostname())):x}"
_REMOVE_AT_END_OF_INPUT = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Returns the path if a file can be written there, and raises a `ValueError` if not."""
    file = Path(path).expanduser()
    with os_errors_as_value_errors(path):
        if file.is_dir():
            raise file_error(path, "cannot write the file: it is a folder")
        if file.exists() and not os.access(file, os.W_OK):
            raise file_error(path, "cannot write the file: it is read-only")
        if not file.parent.is_dir():
            raise file_error(path, f"cannot write the file: there is no folder {file.parent}")
        if not _is_stream(file):
            _remove_leftovers_once(file.resolve().parent)
            # Not `tempfile`, which on Windows tries billions of names in a folder that denies access.
            (probe := _temporary_beside(file)).touch(exist_ok=False)
            probe.unlink()
    return file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Opens a temporary file, which replaces the one at `path` if the block raises nothing."""
    file = check_writable(path)
    with os_errors_as_value_errors(path):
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


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """Makes a hidden folder. It is removed when the block ends, or by a small process after a kill."""
    _remove_leftovers(parent)
    folder = _temporary_beside(parent / "folder")
    command = [sys.executable, "-I", "-S", "-c", _REMOVE_AT_END_OF_INPUT, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as remover:
        try:
            folder.mkdir()
            yield folder
        finally:
            remover.kill()  # A forked process may hold its pipe open.
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def independent_outputs() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Yields `attempt`, a context in which to write one output. A failure is raised after all the others."""
    faults: list[Exception] = []

    @contextmanager
    def attempt() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            faults.append(error)

    yield attempt
    if len(faults) > 1 and all(isinstance(fault, ValueError | OSError) for fault in faults):
        raise ValueError("; ".join(map(str, faults)))
    if faults:
        raise faults[0]


def _temporary_beside(file: Path) -> Path:
    return file.resolve().with_name(f"{_PREFIX}-{os.getpid()}-{secrets.token_hex(8)}.part")


def _remove_leftovers(folder: Path) -> None:
    """Removes the temporary files and folders of this machine's processes that have ended."""
    for path in folder.glob(f"{_PREFIX}-*-*.part"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(path.name.split("-")[2])):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


_remove_leftovers_once = cache(_remove_leftovers)  # A folder may get many thousands of recordings.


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
def os_errors_as_value_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise file_error(path, f"cannot write the file: {error.strerror or error}") from None
