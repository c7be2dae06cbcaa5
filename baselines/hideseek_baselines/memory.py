"""Refuses work that would not fit in memory, before any of it is taken."""

import psutil


def require_memory(needed: int, work: str, advice: str) -> None:
    if needed > (memory := psutil.virtual_memory().total):
        sizes = f"{needed / 2**30:,.1f} GiB, and this machine has {memory / 2**30:,.1f} GiB"
        raise ValueError(f"{work} needs {sizes}: {advice}")
