"""Which maps of the pool new episodes are drawn from, and how often. The engine reads the arrays."""

from reprlib import repr as brief
from typing import Any

import numpy as np

_ROOM_FOR_REPEATS = 4  # How many times longer than needed the arrays are made.


class MapDraws:
    def __init__(self, pool_size: int) -> None:
        self.pool_size = pool_size
        self.choices, self.totals = np.zeros(0, np.uint32), np.zeros(0)
        self.counts = np.zeros(2, np.int64)  # How many choices there are, and how many of them have weights.
        self.change(None, None)

    @property
    def tables(self) -> dict[str, np.ndarray]:
        return {"map_choices": self.choices, "map_totals": self.totals, "map_counts": self.counts}

    def change(self, maps: Any, weights: Any) -> None:
        """The arrays are replaced only if they are too short. A refusal changes nothing."""
        if maps is None:
            choices = np.arange(self.pool_size, dtype=np.uint32)
        elif not len(choices := pool_indices(maps, 0, self.pool_size).ravel()):
            raise ValueError("maps must list at least one map")
        count = len(choices)
        shares = None if weights is None else _scaled_weights(weights, count)
        if count > len(self.choices):
            room = _ROOM_FOR_REPEATS * count
            self.choices, self.totals = np.zeros(room, np.uint32), np.zeros(room)
        self.choices[:count], self.counts[:] = choices, (count, 0 if shares is None else count)
        if shares is not None:
            np.cumsum(shares, out=self.totals[:count])

    def __getstate__(self) -> tuple[Any, ...]:
        return self.pool_size, self.choices[: self.counts[0]], self.totals[: self.counts[1]]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        pool_size, choices, totals = state
        self.__init__(pool_size)  # type: ignore[misc]
        self.change(choices, None)
        self.totals[: len(totals)], self.counts[1] = totals, len(totals)


def pool_indices(maps: Any, least: int, pool_size: int, name: str = "maps") -> np.ndarray:
    indices = np.asarray(maps)
    if indices.size and (
        indices.dtype.kind not in "iu" or indices.min() < least or indices.max() >= pool_size
    ):
        raise ValueError(f"{name} must be whole numbers from {least} to {pool_size - 1}, not {brief(maps)}")
    return indices


def _scaled_weights(weights: Any, count: int) -> np.ndarray:
    """The largest becomes 1, so that their sum neither overflows nor vanishes."""
    given = np.asarray(weights)
    if given.dtype.kind not in "biuf" or given.shape != (count,):
        raise ValueError(f"weights must be {count:,} numbers, one for each map, not {brief(weights)}")
    if not (given.min() >= 0 and 0 < (largest := float(given.max())) < np.inf):
        raise ValueError(f"weights must be finite, none below 0, and some above, not {brief(weights)}")
    return np.divide(given, largest, dtype=np.float64)
