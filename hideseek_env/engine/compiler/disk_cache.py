"""Keeps compiled kernels in Numba's disk cache, under our own keys and with checksums.

Numba drops a function from its cache when the function's own file changes, and at no other time. Here the key
is part of the function's name, and the file is one that never changes. Each signature has its own key,
because two processes that store different signatures under one name can swap them.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.errors import NumbaError

_ANCHOR = str(Path(__file__).with_name("cache_anchor.py"))


def load_or_compile(
    function: Any, key: str, options: dict[str, Any], compile_kernel: Callable[[Any], Any]
) -> tuple[Any, Any] | None:
    """Returns a dispatcher and its machine code, or None if the function must be compiled without a cache."""
    code = function.__code__.replace(co_filename=_ANCHOR, co_firstlineno=1)
    renamed = FunctionType(code, function.__globals__)
    renamed.__module__, renamed.__qualname__ = __name__, key  # Numba imports the module when it loads.
    try:
        dispatcher = numba.jit(renamed, cache=True, **options)
        folder = Path(dispatcher.stats.cache_path)
        _delete_if_damaged(folder, key)
    except (RuntimeError, OSError):  # No folder is writable.
        return None
    try:
        machine_code = compile_kernel(dispatcher)
    except NumbaError:  # Compiled under its own file's name, the function's error will show the right lines.
        return None
    except OSError:  # The disk is full or the folder is gone, but the code is compiled.
        return (dispatcher, compile_kernel(dispatcher)) if dispatcher.signatures else None
    if dispatcher.stats.cache_misses:
        with suppress(OSError):
            (folder / f"{key}.sha256").write_bytes(_checksum(_files(folder, key)))
    return dispatcher, machine_code


def _delete_if_damaged(folder: Path, key: str) -> None:
    """Numba would run damaged machine code, and crash."""
    files = _files(folder, key)
    with suppress(OSError):
        if (folder / f"{key}.sha256").read_bytes() == _checksum(files):
            return
    for file in files:
        file.unlink(missing_ok=True)


def _files(folder: Path, key: str) -> list[Path]:
    return sorted(folder.glob(f"*{key}*.nb[ic]"))


def _checksum(files: list[Path]) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest().encode()
