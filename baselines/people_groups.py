"""Splits a data set's people into those to fit on, those to choose a design by, and those to test on."""

from collections.abc import Iterable
from hashlib import sha256

_PATTERN = ("fit", "test", "tuning", "fit", "test")


def groups_of(people: Iterable[str]) -> dict[str, str]:
    """Deals the people to the groups in turn, in the order of their ids' hashes."""
    shuffled = sorted(set(people), key=lambda who: sha256(who.encode()).digest())
    return {who: _PATTERN[rank % len(_PATTERN)] for rank, who in enumerate(shuffled)}
