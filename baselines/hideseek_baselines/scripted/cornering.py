"""`belief` without its weakness at close quarters. As an opponent of the suite, `belief` itself is frozen."""

import numpy as np

from hideseek_env.policy_kit import offsets
from hideseek_env.view import TeamView

from .belief import Belief

_STEPS = offsets(1)


class Cornering(Belief):
    """As `belief`, but steps straight at a hider two cells away, which drives it to a wall.

    `belief` may step to its side, and a hider that steps the other way each time is then never caught.
    """

    def act(self, view: TeamView) -> np.ndarray:
        actions = super().act(view)
        moves = actions.reshape(view.num_envs, view.size, -1)[..., 0]
        sightings = view.sightings
        gaps = np.where(sightings >= 0, sightings - view.places[:, :, None], 1000)
        nearest = (gaps**2).sum(axis=-1).argmin(axis=-1)
        gap = np.take_along_axis(gaps, nearest[..., None, None], axis=2)
        left = np.where(view.masks[..., :9], ((gap - _STEPS) ** 2).sum(axis=-1), np.inf)
        close = (np.abs(gap).max(axis=(2, 3)) == 2) & (moves > 0) & (moves < 9)
        close &= left.min(axis=-1) <= 2  # A mate may see a hider that is behind a wall from here.
        moves[close] = left.argmin(axis=-1)[close]
        return actions
