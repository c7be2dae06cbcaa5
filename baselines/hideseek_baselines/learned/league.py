"""Several policies in one seat, and how often each is drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hideseek_env.engine.chance import scramble
from hideseek_env.policy import Policy
from hideseek_env.view import TeamView

_EASIEST = 0.1  # How often the easiest opponent is drawn, against 1 for the hardest: none is forgotten.
_DRAW = 2**40  # Apart from the words that players make from the same seed, which count steps.


def hardness(returns: Sequence[float]) -> np.ndarray:
    """The odds of meeting each opponent, from what the learner last got against each."""
    shortfalls = np.max(returns) - np.asarray(returns, float)
    weights = _EASIEST + (1 - _EASIEST) * shortfalls / (shortfalls.max() or 1)
    return weights / weights.sum()


class League:
    """Each episode is played whole by one member, drawn from the episode's seed."""

    def __init__(self, members: Sequence[Policy], odds: np.ndarray) -> None:
        self._members, self._bounds = members, np.cumsum(odds)[:-1]

    def start(self, view: TeamView, seed: int) -> None:
        self._shares: list[Any] = [_Share(view) for _ in self._members]
        for member, share in zip(self._members, self._shares, strict=True):
            member.start(share, seed)

    def act(self, view: TeamView) -> np.ndarray:
        luck = scramble(view.seeds, np.full(view.num_envs, _DRAW))  # type: ignore[arg-type]
        drawn, acting = np.searchsorted(self._bounds, luck / 2.0**64, "right"), view.acting
        actions = np.zeros(view.action_shape, np.int64)
        for index in np.unique(drawn[acting]):
            share = self._shares[index]
            share.acting = acting & (drawn == index)
            actions[share.acting] = np.asarray(self._members[index].act(share))[share.acting]
        return actions


class _Share:
    """The team's view, acting only in one member's envs: so the league costs about as much as one player."""

    just_reset = TeamView.just_reset  # So that it goes by this `acting`.

    def __init__(self, view: TeamView) -> None:
        self._view, self.acting = view, view.acting

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)
