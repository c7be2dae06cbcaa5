"""One turn of a team, as flat arrays with a row for each member that is to choose."""

from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np

from hideseek_env.policy_kit import random_word
from hideseek_env.view import TeamView

from .directions import DIRECTIONS, to_complex

NEVER = -(2**40)  # The step of an event that has not happened.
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
        """Selects the acting members' rows from an array of [envs, members, ...]."""
        return array[self.envs, self.members]

    def ticks(self, seconds: Any) -> Any:
        """Rounds seconds to ticks. Any time above 0 is at least one tick."""
        return np.maximum(np.rint(seconds / self.rules.tick_seconds), seconds > 0).astype(np.int64)

    def uniform(self, purpose: str, held: int = 1) -> np.ndarray:
        """Returns a number in (0, 1) for each member, from the episode's seed, that lasts `held` ticks.

        `purpose` is hashed into the seed, so rewording it changes play.
        """
        draws: Any = self.step // held * self.view.size + self.members
        random_bits = random_word(self.seed, draws)
        random_bits = random_word(random_bits, np.full_like(random_bits, crc32(purpose.encode())))
        return ((random_bits >> np.uint64(32)) + 0.5) / 2**32

    def happens(self, purpose: str, every: float) -> np.ndarray:
        """Whether a random event occurs in this tick, if it does once in `every` seconds on average."""
        return self.uniform(purpose) * every < self.rules.tick_seconds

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
        return to_complex(self.own(self.view.places))

    @cached_property
    def facing(self) -> np.ndarray:
        """Each member's facing, or 0 without the rule `facing`."""
        return DIRECTIONS[self.own(self.view.facings)]

    @cached_property
    def moves(self) -> np.ndarray:
        return to_complex(self.view.layout.moves)

    @cached_property
    def spot_offsets(self) -> np.ndarray:
        return to_complex(self.view.layout.spot_offsets)

    @cached_property
    def opponents(self) -> np.ndarray:
        """[rows, opponents]: the cell of each one in sight, and otherwise NaN."""
        sightings = self.own(self.view.sightings)
        return np.where(sightings[..., 0] >= 0, to_complex(sightings), np.nan)

    @cached_property
    def sees_opponent(self) -> np.ndarray:
        """Whether an opponent is in sight."""
        return ~np.isnan(self.opponents).all(axis=1)

    @cached_property
    def onto_opponent(self) -> np.ndarray:
        """bool[rows, moves]: which moves end on an opponent in sight."""
        return (self.moves[:, None] == (self.opponents - self.place[:, None])[:, None]).any(axis=2)
