"""Refuses work that would not fit in this machine's memory, before any of it is taken."""

from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

# For cgroups of version 2, and the memory controller of version 1: the folder, and the file of the limit.
_LIMIT_FILES = {
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


@cache
def machine_memory() -> int:
    """The bytes that this process may use: the machine's, or fewer in a container or a cluster's job."""
    return min([psutil.virtual_memory().total, *cgroup_limits(Path("/"))])


def cgroup_limits(root: Path) -> list[int]:
    """The memory limits of this process's Linux control groups, and of the groups above them."""
    limits = []
    with suppress(OSError):  # Other systems have no such file.
        for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _LIMIT_FILES:
                (folder, name), own = _LIMIT_FILES[controller], PurePosixPath(group.lstrip("/"))
                for each in (own, *own.parents):
                    with suppress(OSError, ValueError):  # A group may be hidden, or say "max" for no limit.
                        limits.append(int((root / folder / each / name).read_bytes()))
    return limits


def require_memory(needed: int, work: str, advice: str) -> None:
    """Raises a ValueError that names the `work` and gives the `advice`, unless so many bytes fit."""
    if needed > machine_memory():
        sizes = (
            f"{needed / 2**30:,.1f} GiB of memory, and this machine has {machine_memory() / 2**30:,.1f} GiB"
        )
        raise ValueError(f"{work} needs {sizes}: {advice}")
