"""Files are checked before long work, and replace what was there only once they are whole."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The path, if a file can be written there. Nothing is made or changed."""
    file = Path(path).expanduser()
    with _plain_faults(path):
        if file.is_dir():
            raise ValueError(f"{path}: cannot write the file: it is a folder")
        if file.exists() and not os.access(file, os.W_OK):
            raise ValueError(f"{path}: cannot write the file: it is read-only")
        if not file.parent.is_dir():
            raise ValueError(f"{path}: cannot write the file: there is no folder {file.parent}")
        if not _is_stream(file):
            tempfile.TemporaryFile(dir=file.resolve().parent).close()
    return file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """An open file that takes the path's place if the block ends well."""
    file = check_writable(path)
    with _plain_faults(path):
        if _is_stream(file):
            with file.open("wb") as stream:
                yield stream
            return
        partial = file.resolve().with_name(f".hideseek-{secrets.token_hex(8)}.part")
        try:
            with partial.open("xb") as stream:
                yield stream
            partial.replace(file.resolve())
        finally:
            partial.unlink(missing_ok=True)


def _is_stream(file: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return file.exists() and not file.is_file()


@contextmanager
def _plain_faults(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path}: cannot write the file: {error.strerror}") from None
