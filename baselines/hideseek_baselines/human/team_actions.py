"""A team's actions for one turn, with their masks, and conversion between facings and yaw angles."""

import math

import numpy as np

from hideseek_env.policy_kit import move_offsets
from hideseek_env.view import TeamView

_FACINGS = np.array([3, 4, 5, 6, 7, 8, 1, 2])  # Clockwise from east.


def facing_of(yaw: float | np.ndarray) -> np.ndarray:
    return _FACINGS[np.rint(np.divide(yaw, math.pi / 4)).astype(int) % 8]


def yaw_of(facing: int) -> float:
    return math.atan2(*move_offsets(1)[facing])


class TeamActions:
    """Holds the actions to fill in, [envs, members, parts], and the masks of moves and spots."""

    def __init__(self, view: TeamView) -> None:
        layout = view.layout
        self.actions = np.zeros((view.num_envs, view.size, len(layout.parts)), np.int64)
        self.moves, self.spot_offsets = layout.moves, layout.spot_offsets
        self.move_masks = view.masks[..., : len(self.moves)]
        self.turn_part, self.use_part = layout.part_index("turn"), layout.part_index("use") or 0
        first = layout.part_starts[self.use_part] + layout.first_spot_use
        self.spot_masks = view.masks[..., first : first + len(self.spot_offsets)]
        # Whether a member is free to act: not caught, frozen or gone from the map.
        preparing, seeks = view.preparation > 0, view.role == "seeker"
        playing = ~preparing if seeks else preparing | (not view.rules.objects)
        self.can_act = view.alive & (view.acting & playing)[:, None]
