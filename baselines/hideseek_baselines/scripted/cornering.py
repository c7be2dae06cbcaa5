"""`cornering`, a seeker that plays as `belief` but cannot be sidestepped at close quarters."""

import numpy as np

from hideseek_env.policy_kit import move_offsets
from hideseek_env.view import TeamView

from .belief import Belief

_SHORT_MOVES = move_offsets(1)


class Cornering(Belief):
    """As `belief`, but steps straight at a hider two cells away, which drives it to a wall.

    `belief` may step to its side, and a hider that steps the other way each time is then never caught.
    `belief` keeps that weakness, because it is a frozen opponent of the suite.
    """

    def act(self, view: TeamView) -> np.ndarray:
        actions = super().act(view)
        moves = actions.reshape(view.num_envs, view.size, -1)[..., 0]
        sightings = view.sightings
        seeing = np.nonzero((sightings[..., 0] >= 0).any(axis=-1))  # The few members that see a hider.
        gaps = np.where(sightings[seeing] >= 0, sightings[seeing] - view.places[seeing][:, None], 1000)
        gap = gaps[np.arange(len(gaps)), (gaps**2).sum(axis=-1).argmin(axis=-1), None]
        gaps_after = np.where(view.masks[seeing][:, :9], ((gap - _SHORT_MOVES) ** 2).sum(axis=-1), np.inf)
        close = (np.abs(gap).max(axis=(1, 2)) == 2) & (moves[seeing] > 0) & (moves[seeing] < 9)
        close &= gaps_after.min(axis=-1) <= 2  # A mate may see a hider that is behind a wall from here.
        moves[seeing] = np.where(close, gaps_after.argmin(axis=-1), moves[seeing])
        return actions
