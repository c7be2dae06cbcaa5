"""`builder`, a hider that walls itself in during the preparation, and then evades."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline
from hideseek_env.view import TeamView

from .charts import REACHABLE, place
from .evader import Evader, look_at_chart, take_turn
from .forts import is_fort, plan_fort
from .hauling import carry_on, hauling_members, hauling_memory
from .loops import NO_LOOP, chart_loops
from .walker import begin_turn, has_choice, luck_of

_LARGEST_FORT = 100  # In cells, and at most a third of the region that the hider starts in.
_REST = 6  # Ticks before it plans again, having found nothing.


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            fresh = begin_turn(team, e, m)
            if fresh or has_choice(team, e, m):
                redrawn = look_at_chart(team, e, m)
                if fresh:
                    _start(team, e, m)
                if not (team.preparation[e] and team.largest_forts[e, m] and _build(team, e, m, redrawn)):
                    take_turn(team, e, m, team.building[e, m], redrawn)
                    team.building[e, m] = False


@inline
def _start(team: KernelArgs, e: int, m: int) -> None:
    haul, region = team.hauls[e, m], 0
    haul.left = haul.setbacks = haul.resume = 0
    for cell in range(team.marks.shape[2]):
        region += team.marks[e, m, cell] & REACHABLE != 0
    if not team.has_locks:  # A fort that can be opened is a dead end, and worse than a loop.
        chart_loops(team, e, m)
        region *= team.depths[e, m, place(team, e, m)] == NO_LOOP
    team.largest_forts[e, m], team.building[e, m] = min(region // 3, _LARGEST_FORT), True


@inline
def _build(team: KernelArgs, e: int, m: int, redrawn: bool) -> bool:
    """Says whether the member spends its turn on a fort."""
    haul, luck = team.hauls[e, m], luck_of(team, e, m)
    busy = carry_on(team, e, m, redrawn, luck)
    if not busy and team.steps[e] >= haul.resume and not is_fort(team, e, m, place(team, e, m)):
        plan_fort(team, e, m)
        busy = carry_on(team, e, m, True, luck)
        if not busy:
            haul.resume = team.steps[e] + max(_REST, team.preparation[e] // 2)
    team.building[e, m] |= busy
    return busy


class Builder(Evader):
    """Closes a fort with one or two boxes, and locks them where the rules allow."""

    kernel = _hide
    senses = (*Evader.senses, "locks")

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        rules, each = view.rules, (view.num_envs, view.size)
        needs = {
            "boxes on the map": any(game_map.boxes for game_map in view.maps),
            "movable_boxes=true": rules.movable_boxes,
            "a preparation": rules.preparation,
            "hiders that stay in the game (objects=0)": not rules.objects,
        }
        if missing := [need for need, met in needs.items() if not met]:
            raise ValueError(f"builder needs {' and '.join(missing)}, as in level4")
        return {
            **super().new_memory(view),
            **hauling_memory(view),
            "largest_forts": np.zeros(each, np.int32),
            "building": np.zeros(each, bool),
        }

    def members(self, view: TeamView) -> dict[str, Any]:
        return {
            **super().members(view),
            **hauling_members(view),
            "has_locks": view.rules.locks,
            "braces": True,
        }
