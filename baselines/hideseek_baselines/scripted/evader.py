"""`evader`, a hider that tracks the seekers, breaks their sight and stays near a loop to run round."""

import math
from typing import Any, ClassVar

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline
from hideseek_env.view import TeamView

from ..navigation import NavigatingPolicy, begin_turn, turn_random_bits, update_known_map
from ..navigation.breadth_first import new_search
from ..navigation.known_map import grid_shape
from ..navigation.navigating_policy import has_choice
from .bayes_filter import filter_args, filter_memory
from .evader_planner import HORIZON, evade
from .object_hiding import OBJECT_FIELDS, hide_objects, object_args, reset_object_fields

# The model of a seeker: the weights of staying, and of a step toward or away from the hider. Others have 1.
MOTION_MODEL = {"stay": 0.3, "stay_in_spot": 0.3, "toward": 8.0, "away": 0.4}
# The cost of a cell in a seeker's sight: as a rule, and in games where sight catches or is rewarded.
_IF_SEEN, _IF_SIGHT_COUNTS = 0.5, 20.0


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            fresh = begin_turn(team, e, m)
            if fresh:
                reset_object_fields(team.members[e, m])
            if fresh or has_choice(team, e, m):
                take_turn(team, e, m, fresh, update_map_and_loops(team, e, m))


@inline
def update_map_and_loops(team: KernelArgs, e: int, m: int) -> bool:
    """Runs `update_known_map`. If the map changed, its loops must be found again."""
    map_changed = update_known_map(team, e, m)
    team.loops_found[e, m] &= not map_changed
    return map_changed


@inline
def take_turn(team: KernelArgs, e: int, m: int, fresh: bool, map_changed: bool) -> None:
    if not team.objects:
        evade(team, e, m, fresh, turn_random_bits(team, e, m))
    elif has_choice(team, e, m):
        hide_objects(team, e, m, map_changed, turn_random_bits(team, e, m))


class Evader(NavigatingPolicy):
    """Tracks the seekers, breaks their sight and stays near a loop to run round.

    Each member goes by what it alone perceives, unless the rules share the team's sight.
    """

    roles = ("hider",)
    kernel = _hide
    thread_safe = True
    member_fields = OBJECT_FIELDS
    view_fields: ClassVar[tuple[str, ...]] = ("acting", "places", "sightings")

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        each = (view.num_envs, view.size)
        return {
            **filter_memory(view, view.signals.shape[1]),
            **super().new_memory(view),
            "loop_distances": np.zeros((*each, math.prod(grid_shape(view.maps))), np.uint8),
            "loops_found": np.zeros(each, bool),
        }

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        rules, (rows, width) = view.rules, grid_shape(view.maps)
        rooms = np.zeros((len(view.maps) * rules.signals, rows, width), np.int32)
        for layer, each in zip(rooms, view.maps, strict=False):
            layer[: each.shape[0], : each.shape[1]] = each.rooms
        simultaneous = rules.turns == "simultaneous"  # Seekers then move twice before the hider can react.
        reach = rules.seeker_speed * (1 + simultaneous) + (rules.capture == "adjacent")
        later_ticks = np.arange(-1, rules.hider_speed + HORIZON).clip(0) // max(rules.hider_speed, 1)
        by_sight = rules.capture == "sight" or rules.reward == "sight"
        return {
            **super().kernel_args(view),
            **filter_args(view),
            **object_args(view),
            "motion": KernelArgs(**MOTION_MODEL, blocking=0),
            "exposure_cost": _IF_SIGHT_COUNTS if by_sight else _IF_SEEN,
            "ticks": view.ticks,
            "signals": view.signals,
            "rooms": rooms.reshape(-1, rows * width),
            "simultaneous": simultaneous,
            "braces": False,  # Whether it stands against the box of a fort.
            "reach": reach,
            # By a cell's distance from the hider: from how far a seeker can catch it on arrival there.
            "seekers_range": reach + later_ticks * rules.seeker_speed,
            "nearby_range": reach + 3 + rules.seeker_vision * by_sight,
            "seeker_top_speed": rules.seeker_speed * (2 if rules.sprint else 1),
            "hider_speed": rules.hider_speed,
            "seeker_speed": rules.seeker_speed,
            "seeker_vision": rules.seeker_vision,
            "other_search": new_search(rows, width),
            "nearby_search": new_search(rows, width),
            "escape_values": np.zeros(9),
            "escape_room": np.zeros(9),
        }
