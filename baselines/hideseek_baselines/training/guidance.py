"""Targets for a learning team: a teacher's actions to imitate, and an anchor's move probabilities."""

from typing import Any

import numpy as np

from hideseek_env.policy import load_policy, put_actions, start_policy
from hideseek_env.view import TeamView

from .settings import Settings

_LEAST_PROB = 1e-4  # Keeps the KL term finite for a move that the anchor never makes.


class Guidance:
    """Arrays have a row for each slot: a member of a game, game by game."""

    def __init__(self, view: TeamView, settings: Settings) -> None:
        self._view, self._slots = view, view.num_envs * view.size
        self.teacher = None if settings.teacher is None else load_policy(settings.teacher, view.role)
        self.anchor: Any = None if settings.anchor is None else load_policy(settings.anchor, view.role)
        if self.anchor is not None and not hasattr(self.anchor, "move_odds"):
            raise ValueError(f"{settings.anchor!r} cannot be an anchor: it has no move_odds(view)")
        for policy in (self.teacher, self.anchor):
            if policy is not None:
                start_policy(policy, view)

    def advice(self) -> np.ndarray:
        """[slots, parts]: the teacher's action. A masked choice does nothing, so it counts as choice 0."""
        assert self.teacher is not None
        view, advice = self._view, np.zeros(self._view.action_shape, np.int64)
        put_actions(advice, self.teacher.act(view), "the teacher's actions")
        advice = advice.reshape(self._slots, -1)
        for part, choices in zip(view.layout.parts, advice.T, strict=True):
            if len(wrong := choices[(choices < 0) | (choices >= part.size)]):
                raise part.out_of_range("the teacher", wrong[0])
        masks = view.masks.reshape(self._slots, -1)
        return advice * np.take_along_axis(masks, advice + view.layout.part_starts[:-1], axis=1)

    def tell_teacher(self, played: np.ndarray) -> None:
        """Its advice may not have been taken, and a teacher that keeps track of its actions must know."""
        if overrule := getattr(self.teacher, "overrule", None):
            overrule(self._view, played)

    def anchor_log_probs(self) -> np.ndarray:
        """[slots, moves]."""
        probs = np.maximum(self.anchor.move_odds(self._view), _LEAST_PROB).reshape(self._slots, -1)
        return np.log(probs / probs.sum(axis=1, keepdims=True))
