"""Refuses work that would not fit in this machine's memory, before any of it is taken."""

from functools import cache

import psutil


@cache
def machine_memory() -> int:
    return psutil.virtual_memory().total


def require_memory(needed: int, work: str, advice: str) -> None:
    """Raises a ValueError that names the `work` and gives the `advice`, unless so many bytes fit."""
    if needed > machine_memory():
        sizes = (
            f"{needed / 2**30:,.1f} GiB of memory, and this machine has {machine_memory() / 2**30:,.1f} GiB"
        )
        raise ValueError(f"{work} needs {sizes}: {advice}")
