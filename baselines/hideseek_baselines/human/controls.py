"""A team's moves, turns and uses, by where they lead."""

import math

import numpy as np

from hideseek_env.policy_kit import offsets
from hideseek_env.view import TeamView

from ..choices import move_offsets, spot_offsets

_FACINGS = np.array([3, 4, 5, 6, 7, 8, 1, 2])  # Clockwise from east.


def facing_of(yaw: float | np.ndarray) -> np.ndarray:
    return _FACINGS[np.rint(np.divide(yaw, math.pi / 4)).astype(int) % 8]


def yaw_of(facing: int) -> float:
    return math.atan2(*offsets(1)[facing])


class Controls:
    """One turn's actions, [envs, members, parts], and the masks of each part."""

    def __init__(self, view: TeamView) -> None:
        layout = view.layout
        self.actions = np.zeros((view.num_envs, view.size, len(layout.parts)), np.int64)
        self.moves, self.targets = move_offsets(view), spot_offsets(view)
        self.move_masks = view.masks[..., : len(self.moves)]
        self.turn_part, self.use_part = layout.part_index("turn"), layout.part_index("use") or 0
        self.first_spot = layout.parts[self.use_part].size - len(self.targets)
        end = layout.part_starts[self.use_part + 1]
        self.spot_masks = view.masks[..., end - len(self.targets) : end]
        # Whether a member is free to act: not caught, frozen or gone from the map.
        preparing, seeks = view.preparation > 0, view.role == "seeker"
        playing = ~preparing if seeks else preparing | (not view.rules.objects)
        self.awake = view.alive & (view.acting & playing)[:, None]
