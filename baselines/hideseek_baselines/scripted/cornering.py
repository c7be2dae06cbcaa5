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
        gaps = np.where(sightings >= 0, sightings - view.places[:, :, None], 1000)
        nearest = (gaps**2).sum(axis=-1).argmin(axis=-1)
        gap = np.take_along_axis(gaps, nearest[..., None, None], axis=2)
        gaps_after = np.where(view.masks[..., :9], ((gap - _SHORT_MOVES) ** 2).sum(axis=-1), np.inf)
        close = (np.abs(gap).max(axis=(2, 3)) == 2) & (moves > 0) & (moves < 9)
        close &= gaps_after.min(axis=-1) <= 2  # A mate may see a hider that is behind a wall from here.
        moves[close] = gaps_after.argmin(axis=-1)[close]
        return actions
