"""`evader`, a hider that tracks the seekers, breaks their sight and keeps a loop at hand."""

import math
from typing import Any, ClassVar

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline
from hideseek_env.view import TeamView

from .charts import chart_shape, update_chart
from .flight import evade
from .objects import hide_objects, object_members
from .search import new_search
from .tracking import tracking_members, tracking_memory
from .walker import Walker, begin_turn, has_choice, luck_of

# The model of a seeker: the odds of staying, and of a step toward or away from the hider, against 1.
GAIT = {"stay": 0.3, "stay_in_spot": 0.3, "toward": 8.0, "away": 0.4}
# The cost of a cell in a seeker's sight, and the same where sight catches or is paid.
_IF_SEEN, _IF_SIGHT_COUNTS = 0.5, 20.0


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            fresh = begin_turn(team, e, m)
            if fresh or has_choice(team, e, m):
                take_turn(team, e, m, fresh, look_at_chart(team, e, m))


@inline
def look_at_chart(team: KernelArgs, e: int, m: int) -> bool:
    redrawn = update_chart(team, e, m)
    team.loops_charted[e, m] &= not redrawn
    return redrawn


@inline
def take_turn(team: KernelArgs, e: int, m: int, fresh: bool, redrawn: bool) -> None:
    if not team.objects:
        evade(team, e, m, fresh, luck_of(team, e, m))
    elif has_choice(team, e, m):
        hide_objects(team, e, m, redrawn, luck_of(team, e, m))


class Evader(Walker):
    """Tracks the seekers, breaks their sight and keeps a loop at hand.

    Each member goes by what it alone perceives, unless the rules share the team's sight.
    """

    roles = ("hider",)
    kernel = _hide
    senses: ClassVar[tuple[str, ...]] = ("acting", "places", "sightings", "flares")

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        each = (view.num_envs, view.size)
        return {
            **tracking_memory(view, view.signals.shape[1]),
            **super().new_memory(view),
            "depths": np.zeros((*each, math.prod(chart_shape(view.maps))), np.uint8),
            "loops_charted": np.zeros(each, bool),
        }

    def members(self, view: TeamView) -> dict[str, Any]:
        rules, (rows, width) = view.rules, chart_shape(view.maps)
        rooms = np.zeros((len(view.maps) * rules.signals, rows, width), np.int32)
        for layer, each in zip(rooms, view.maps, strict=False):
            layer[: each.shape[0], : each.shape[1]] = each.rooms
        lead = rules.turns == "simultaneous"  # Seekers then move twice before it has seen one move.
        reach = rules.seeker_speed * (1 + lead) + (rules.capture == "adjacent")
        by_sight = rules.capture == "sight" or rules.reward == "sight"
        return {
            **super().members(view),
            **tracking_members(view),
            **object_members(view),
            "gait": KernelArgs(**GAIT, barred=0),
            "exposure": _IF_SIGHT_COUNTS if by_sight else _IF_SEEN,
            "ticks": view.ticks,
            "signals": view.signals,
            "rooms": rooms.reshape(-1, rows * width),
            "lead": lead,
            "braces": False,
            "reach": reach,
            "nearby_range": reach + 3 + rules.seeker_vision * by_sight,
            "seeker_top_speed": rules.seeker_speed * (2 if rules.sprint else 1),
            "hider_speed": rules.hider_speed,
            "seeker_speed": rules.seeker_speed,
            "seeker_vision": rules.seeker_vision,
            "other": new_search(rows, width),
            "nearby": new_search(rows, width),
            "escapes": np.zeros(9),
            "room": np.zeros(9),
        }
