"""What every learned player shares: it turns observations into logits, and draws its choices from them."""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np

from hideseek_env.policy_kit import random_word
from hideseek_env.view import TeamView

from ..choices import drawn


class Sampler(ABC):
    """Chance comes from the view, so an env plays the same in any batch.

    It plays as it learned: among the unmasked choices if `masked`, and else a masked choice does nothing.
    """

    masked: bool
    memory_size: int

    @abstractmethod
    def logits(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """From uint8 observations, with the parts of an action side by side. Updates `memory` in place."""

    def start(self, view: TeamView, seed: int) -> None:
        self._layout = view.layout
        self._memory = np.zeros((view.num_envs, view.size, self.memory_size), np.float32)

    def act(self, view: TeamView) -> np.ndarray:
        (envs, members), logits, allowed = self._think(view)
        luck = random_word(view.seeds[envs], view.steps[envs].astype(np.int64) * view.size + members)
        actions = np.zeros((view.num_envs, view.size, len(view.layout.parts)), np.int64)
        for part, (first, end) in enumerate(pairwise(view.layout.part_starts)):
            chosen = drawn(_odds(logits[:, first:end]), random_word(luck, np.full_like(luck, part)))
            actions[envs, members, part] = chosen * allowed[np.arange(len(chosen)), first + chosen]
        return actions.reshape(view.action_shape)

    def move_odds(self, view: TeamView) -> np.ndarray:
        """[envs, members, moves], in place of `act`: so a learned player can be an anchor."""
        asked, logits, allowed = self._think(view)
        moves = view.layout.parts[0].size
        odds = np.zeros((view.num_envs, view.size, moves))
        weights = _odds(logits[:, :moves])
        odds[asked] = allowed[:, :moves] * weights / weights.sum(axis=1, keepdims=True)
        odds[..., 0] = np.maximum(1 - odds[..., 1:].sum(axis=-1), 0)
        return odds

    def _think(self, view: TeamView) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
        """The envs and members that are to choose, their logits and their masks."""
        asked = (view.alive & view.acting[:, None]).nonzero()
        allowed = view.masks[asked] != 0
        if not len(allowed):
            return asked, np.zeros(allowed.shape), allowed
        self._memory[view.just_reset] = 0
        memory = self._memory[asked]
        logits = self.logits(view.observations[asked], memory)
        self._memory[asked] = memory
        return asked, np.where(allowed, logits, -np.inf) if self.masked else logits, allowed


def _odds(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - logits.max(axis=1, keepdims=True))
