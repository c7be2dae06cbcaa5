"""What all the house's seekers do: choose a spot, walk to it and check it.

`checked` holds, for each spot, the member's count of checks when it last checked it, or 0.
"""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline
from hideseek_env.view import TeamView

from .base import HousePlayer, begin_turn, draw, opponent_in_sight
from .paths import FAR, distance, head_for, offset, place, stop_of, walk
from .plans import NOWHERE, SPOT, plans_of


class HouseSeeker(HousePlayer):
    roles = ("seeker",)

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        memory = super().new_memory(view)
        spots = plans_of(view.maps).spots.shape[1]
        return {**memory, "checked": np.zeros((view.num_envs, view.size, spots), np.int32)}

    def members(self, view: TeamView) -> dict[str, Any]:
        return {**super().members(view), "ticks": view.ticks}


@inline
def begin_search(team: KernelArgs, e: int, m: int) -> bool:
    """`begin_turn`, for a seeker."""
    fresh = begin_turn(team, e, m)
    if fresh:
        team.minds[e, m].checks = 0
        for index in range(team.checked.shape[2]):
            team.checked[e, m, index] = 0
    return fresh


@helper
def go_on(team: KernelArgs, e: int, m: int, speed: int) -> None:
    """Checks its goal if it can, and else walks. Where seeing a hider is not yet a catch, it gives chase."""
    mind, hider = team.minds[e, m], opponent_in_sight(team, e, m)
    if hider != NOWHERE:
        head_for(team, e, m, hider)
    if mind.goal == NOWHERE:
        return
    if team.house.ground[team.maps[e], mind.goal] & SPOT:
        if _check(team, e, m, mind.goal):
            mind.goal = NOWHERE
    elif mind.goal == place(team, e, m):
        mind.goal = NOWHERE
    walk(team, e, m, team.top_speed if hider != NOWHERE else speed)


@inline
def _check(team: KernelArgs, e: int, m: int, spot: int) -> bool:
    (down, right), reach = offset(team, place(team, e, m), spot), len(team.target_index) // 2
    if max(abs(down), abs(right)) > reach or team.target_index[down + reach, right + reach] < 0:
        return False
    use = team.first_spot_use + team.target_index[down + reach, right + reach]
    if not team.masks[e, m, team.part_starts[team.use_part] + use]:
        return False
    team.actions[e, m, team.use_part] = use
    team.minds[e, m].checks += 1
    for index in range(team.house.plans[team.maps[e]].spots):
        if team.house.spots[team.maps[e], index] == spot:
            team.checked[e, m, index] = team.minds[e, m].checks
    return True


# The choices below follow a search of the whole house, and give NOWHERE if it met no such spot.


@helper
def random_spot(team: KernelArgs, e: int, m: int) -> int:
    """Any but the one that it has just checked, unless there is no other."""
    latest, chosen, found = team.minds[e, m].checks, NOWHERE, 0
    for index in range(team.house.plans[team.maps[e]].spots):
        spot = team.house.spots[team.maps[e], index]
        if distance(team, spot) != FAR and not 0 < team.checked[e, m, index] == latest:
            found += 1
            chosen = chosen if draw(team, e, m, found) else spot
    return chosen if found else stalest_spot(team, e, m)


@helper
def stalest_spot(team: KernelArgs, e: int, m: int) -> int:
    """The nearest that it has never checked, or else the one that it checked longest ago."""
    chosen, best = NOWHERE, (FAR, FAR)
    for index in range(team.house.plans[team.maps[e]].spots):
        spot = team.house.spots[team.maps[e], index]
        order = (team.checked[e, m, index] + 0, distance(team, spot))
        if order[1] != FAR and order < best:
            chosen, best = spot, order
    return chosen


@helper
def next_spot_of_room(team: KernelArgs, e: int, m: int) -> int:
    """The nearest in the room that it is searching, of those not checked since it turned to that room."""
    mind, chosen, least = team.minds[e, m], NOWHERE, FAR
    for index in range(team.house.plans[team.maps[e]].spots):
        spot = team.house.spots[team.maps[e], index]
        due = stop_of(team, e, spot) == mind.stop and team.checked[e, m, index] <= mind.began
        if due and distance(team, spot) < least:
            chosen, least = spot, distance(team, spot)
    return chosen
