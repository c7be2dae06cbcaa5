"""A random stream that never changes between versions, so that a seed always gives the same map."""

import random
from collections.abc import Iterator

import numpy as np

from hideseek_env.errors import whole_number
from hideseek_env.maps.checks import Cell


def check_seed(seed: int) -> int:
    return whole_number(seed, "a map seed", 0, 2**64 - 1)


class RandomStream:
    """Uses only `Random.random` and `RandomState`, the two sources that Python and NumPy keep frozen.

    Streams of one seed and different `purpose` are unrelated.
    """

    def __init__(self, seed: int, purpose: int = 0) -> None:
        self.uniform = random.Random(purpose << 64 | check_seed(seed)).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self.uniform() * (high - low + 1))

    def seed(self) -> int:
        return self.between(0, 2**53 - 1)

    def uniforms(self, *shape: int) -> np.ndarray:
        return np.random.RandomState(divmod(self.seed(), 2**32)).random_sample(shape)

    def cells(self, mask: np.ndarray) -> Iterator[Cell]:
        """The true cells in random order, shuffled only as far as they are read."""
        flat = np.flatnonzero(mask)
        for last in range(len(flat) - 1, -1, -1):
            pick = self.between(0, last)
            yield divmod(int(flat[pick]), mask.shape[1])
            flat[pick] = flat[last]
