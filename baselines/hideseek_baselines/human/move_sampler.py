"""The base class of the players that give each move a probability, and then draw one."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from hideseek_env.policy_kit import random_word
from hideseek_env.view import TeamView

from ..choices import sample_choice
from .team_actions import TeamActions


class MoveSampler(ABC):
    """Each member takes at most one step, and faces the way that it steps."""

    def act(self, view: TeamView) -> np.ndarray:
        team = TeamActions(view)
        probs = self._move_probs(view, team)[..., :9]
        draw_index: Any = view.steps[:, None].astype(np.int64) * view.size + np.arange(view.size)
        team.actions[..., 0] = sample_choice(probs, random_word(view.seeds[:, None], draw_index))
        if team.turn_part:
            team.actions[..., team.turn_part] = team.actions[..., 0]
        return team.actions.reshape(view.action_shape)

    def move_odds(self, view: TeamView) -> np.ndarray:
        """Returns float32[envs, members, moves] of probabilities. Call it instead of `act`, every turn."""
        return self._move_probs(view, TeamActions(view))

    @abstractmethod
    def _move_probs(self, view: TeamView, team: TeamActions) -> np.ndarray:
        """Updates the memory, writes any use of a spot into `team`, and returns the moves' probabilities."""
