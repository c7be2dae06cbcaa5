"""One turn of a team, as flat arrays with a row for each member that is to choose."""

from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np

from hideseek_env.policy_kit import random_word
from hideseek_env.view import TeamView

from ..choices import move_offsets, spot_offsets
from .compass import WAYS, points

NEVER = -(2**40)  # The step of what has not happened.
NOBODY = -1
NOWHERE = -1 - 1j


class Turn:
    def __init__(self, view: TeamView) -> None:
        self.view, self.rules, self.seeks = view, view.rules, view.role == "seeker"
        self.hunted = not (self.seeks or self.rules.objects)
        self.envs, self.members = np.nonzero(view.alive & view.acting[:, None])
        self.rows = np.arange(len(self.envs))
        self.seed, self.step = view.seeds[self.envs], view.steps[self.envs].astype(np.int64)

    def own(self, array: np.ndarray) -> np.ndarray:
        """The rows of an array of [envs, members, ...]."""
        return array[self.envs, self.members]

    def ticks(self, seconds: Any) -> Any:
        """The nearest number of ticks, but at least one for any time at all."""
        return np.maximum(np.rint(seconds / self.rules.tick_seconds), seconds > 0).astype(np.int64)

    def chance(self, purpose: str, held: int = 1) -> np.ndarray:
        """Between 0 and 1, from the episode's seed alone. It changes once in `held` ticks."""
        draws: Any = self.step // held * self.view.size + self.members
        luck = random_word(self.seed, draws)
        luck = random_word(luck, np.full_like(luck, crc32(purpose.encode())))
        return ((luck >> np.uint64(32)) + 0.5) / 2**32

    def happens(self, purpose: str, every: float) -> np.ndarray:
        """Whether an event falls in this tick, if the mean wait for it is so many seconds."""
        return self.chance(purpose) * every < self.rules.tick_seconds

    def legal(self, part: str) -> np.ndarray:
        """bool[rows, choices]. A part that the game lacks has only the choice 0."""
        index, starts = self.view.layout.part_index(part), self.view.layout.part_starts
        if index is None:
            return np.ones((len(self.rows), 1), bool)
        return self._masks[:, starts[index] : starts[index + 1]]

    @cached_property
    def _masks(self) -> np.ndarray:
        return self.own(self.view.masks).astype(bool)

    @cached_property
    def place(self) -> np.ndarray:
        return points(self.own(self.view.places))

    @cached_property
    def facing(self) -> np.ndarray:
        """0 without the rule."""
        return WAYS[self.own(self.view.facings)]

    @cached_property
    def moves(self) -> np.ndarray:
        return points(move_offsets(self.view))

    @cached_property
    def spot_uses(self) -> np.ndarray:
        return points(spot_offsets(self.view))

    @cached_property
    def opponents(self) -> np.ndarray:
        """[rows, opponents]: the cell of each one in sight, and otherwise NaN."""
        sightings = self.own(self.view.sightings)
        return np.where(sightings[..., 0] >= 0, points(sightings), np.nan)

    @cached_property
    def engaged(self) -> np.ndarray:
        """Whether an opponent is in sight."""
        return ~np.isnan(self.opponents).all(axis=1)

    @cached_property
    def onto_opponent(self) -> np.ndarray:
        """bool[rows, moves]: which moves end on an opponent in sight."""
        return (self.moves[:, None] == (self.opponents - self.place[:, None])[:, None]).any(axis=2)
