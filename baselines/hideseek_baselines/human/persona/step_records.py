"""`Steps`: steps that players took, with their features, as a fit needs them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..softmax_regression import Decisions
from .step_timing import StepTimes
from .walkers import MOVE_COLUMNS, TIMING_COLUMNS


class Steps(NamedTuple):
    features: np.ndarray  # float32[steps, 8, FEATURES].
    legal: np.ndarray  # bool[steps, 8].
    taken: np.ndarray  # From 0 to 7.

    def subset(self, kept: np.ndarray) -> "Steps":
        return Steps(*(column[kept] for column in self))

    def decisions(self) -> Decisions:
        taken = (self.taken[:, None] == np.arange(8))[self.legal]
        features = np.ascontiguousarray(self.features[self.legal][:, MOVE_COLUMNS])
        return Decisions(features, self.legal.sum(axis=1), taken, np.ones(len(taken)))

    def times(self, shortest: np.ndarray, longest: np.ndarray) -> StepTimes:
        features = self.features[np.arange(len(self.taken)), self.taken][:, TIMING_COLUMNS]
        return StepTimes(features.astype(float), shortest, longest)


def concatenate_steps(parts: Sequence[Steps]) -> Steps:
    return Steps(*map(np.concatenate, zip(*parts, strict=True)))
