"""`builder`, a hider that walls itself in during the preparation, and then evades."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline
from hideseek_env.view import TeamView

from ..navigation import REACHABLE, begin_turn, own_cell, turn_random_bits
from ..navigation.navigating_policy import has_choice
from .box_hauling import continue_haul, hauling_args, hauling_memory
from .builder_forts import fort_args, fort_size, plan_fort
from .evader import Evader, take_turn, update_map_and_loops
from .evader_loops import NO_LOOP, find_loops

_LARGEST_FORT = 100  # In cells, and at most a third of the region that the hider starts in.
_RETRY_TICKS = 6  # The least wait before the next plan, if this one finds no fort.


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            fresh = begin_turn(team, e, m)
            if fresh or has_choice(team, e, m):
                map_changed = update_map_and_loops(team, e, m)
                if fresh:
                    _start(team, e, m)
                if not (team.preparation[e] and team.largest_forts[e, m] and _build(team, e, m, map_changed)):
                    take_turn(team, e, m, team.building[e, m], map_changed)
                    team.building[e, m] = False


@inline
def _start(team: KernelArgs, e: int, m: int) -> None:
    """Resets the haul, and sets the size of the largest fort worth building: 0 for none."""
    haul, region = team.hauls[e, m], 0
    haul.actions_left = haul.failures = haul.retry_step = 0
    for cell in range(team.marks.shape[2]):
        region += team.marks[e, m, cell] & REACHABLE != 0
    if not team.has_locks:  # A fort that can be opened is a dead end, and worse than a loop.
        find_loops(team, e, m)
        region *= team.loop_distances[e, m, own_cell(team, e, m)] == NO_LOOP
    team.largest_forts[e, m], team.building[e, m] = min(region // 3, _LARGEST_FORT), True


@inline
def _build(team: KernelArgs, e: int, m: int, map_changed: bool) -> bool:
    """Returns whether the member spends its turn on a fort."""
    haul, random_bits = team.hauls[e, m], turn_random_bits(team, e, m)
    busy = continue_haul(team, e, m, map_changed, random_bits)
    if not busy and team.steps[e] >= haul.retry_step and not fort_size(team, e, m, own_cell(team, e, m)):
        plan_fort(team, e, m)
        busy = continue_haul(team, e, m, True, random_bits)
        if not busy:
            haul.retry_step = team.steps[e] + max(_RETRY_TICKS, team.preparation[e] // 2)
    team.building[e, m] |= busy
    return busy


class Builder(Evader):
    """Closes a fort with one or two boxes, and locks them where the rules allow."""

    kernel = _hide
    view_fields = (*Evader.view_fields, "locks")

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

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        return {
            **super().kernel_args(view),
            **hauling_args(view),
            "has_locks": view.rules.locks,
            "braces": True,
            **fort_args(),
        }
