"""The thesis's three hiders (sections 3.1.4, 3.2.2 and 4.3)."""

import math
from typing import Any, ClassVar

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline
from hideseek_env.view import TeamView

from .base import HousePlayer, begin_turn, draw, opponent_in_sight
from .paths import (
    FAR,
    distance,
    end_search,
    face,
    head_for,
    is_signalled,
    place,
    room_of,
    search,
    search_from,
    set_route,
    stop_of,
    walk,
)
from .plans import NOWHERE, SPOT, WALL, plans_of

NO_WAY, COUNTER_CLOCKWISE, EITHER_WAY = range(3)

# What a hider has heard of a seeker: its room, the room before, and the step at which it went through.
HEARD = np.dtype([("room", "i4"), ("before", "i4"), ("step", "i4")])


@Kernel
def _hide(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            fresh = begin_turn(team, e, m)
            if team.alive[e, m]:
                if team.flees == NO_WAY:
                    _go_behind_the_counter(team, e, m)
                else:
                    _keep_away(team, e, m, _listen(team, e, m, fresh))
                walk(team, e, m, team.speed)
                _look_out(team, e, m)


class _HouseHider(HousePlayer):
    roles = ("hider",)
    kernel = _hide
    senses = (*HousePlayer.senses, "alive")
    flees: ClassVar[int]

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        memory = super().new_memory(view)
        if view.rules.objects:
            raise ValueError(f"{self.name} hides itself, not objects: it needs the rule objects=0")
        if self.flees and not view.rules.signals:
            raise ValueError(f"{self.name} needs the rule signals=true")
        return {**memory, "heard": np.zeros((view.num_envs, view.size, view.signals.shape[1]), HEARD)}

    def members(self, view: TeamView) -> dict[str, Any]:
        return {
            **super().members(view),
            "flees": self.flees,
            "seeker_speed": view.rules.seeker_speed,
            "arrivals": np.zeros(plans_of(view.maps).stops.shape[1], np.int64),
        }


class HouseEasy(_HouseHider):
    """Stays behind the kitchen counter; in a house without a kitchen, in the nearest spot."""

    name, flees = "house-easy", NO_WAY


class HouseMedium(_HouseHider):
    """Flees counter-clockwise from a seeker who enters the next room, unless leaving would expose it."""

    name, flees, needs = "house-medium", COUNTER_CLOCKWISE, ("spots", "doorways")


class HouseHard(_HouseHider):
    """Flees either way from a seeker who enters the next room, unless leaving would expose it."""

    name, flees, needs = "house-hard", EITHER_WAY, ("spots", "doorways")


@inline
def _go_behind_the_counter(team: KernelArgs, e: int, m: int) -> None:
    mind, counter = team.minds[e, m], team.house.plans[team.maps[e]].counter
    if mind.goal == NOWHERE and counter != NOWHERE:
        head_for(team, e, m, counter)
    if mind.goal == NOWHERE:
        _take_cover(team, e, m)


@inline
def _listen(team: KernelArgs, e: int, m: int, fresh: bool) -> bool:
    """Notes the signals, and says whether any is new."""
    news = fresh
    for seeker in range(team.signals.shape[1]):
        heard = team.heard[e, m, seeker]
        if fresh or heard.room != team.signals[e, seeker]:
            heard.before = 0 if fresh else heard.room
            heard.room, heard.step, news = team.signals[e, seeker], team.steps[e], True
    return news


@inline
def _keep_away(team: KernelArgs, e: int, m: int, news: bool) -> None:
    """Once on its way it goes on, unless it meets a seeker. Only from a spot does it weigh fleeing."""
    mind, here = team.minds[e, m], place(team, e, m)
    watched = opponent_in_sight(team, e, m) != NOWHERE
    if news:
        mind.settled = False
    if mind.goal == NOWHERE or (mind.goal != here and (watched or (news and _is_cut_off(team, e, m)))):
        _take_cover(team, e, m)
    if mind.goal == here and not mind.settled and not watched:
        mind.settled = not _flee(team, e, m)


@helper
def _is_cut_off(team: KernelArgs, e: int, m: int) -> bool:
    """By a seeker in a room ahead, or by one in its own room unless the way out is nearer than any cover."""
    mind, route = team.minds[e, m], team.routes[e, m]
    room, way_out = room_of(team, e, place(team, e, m)), mind.walked + 0
    while way_out < mind.planned and room_of(team, e, route[way_out]) == room:
        way_out += 1
    for at in range(way_out, mind.planned):
        if is_signalled(team, e, room_of(team, e, route[at])):
            return True
    if not is_signalled(team, e, room):
        return False
    cover = _search_for_cover(team, e, m, True)
    cut_off = cover != NOWHERE and distance(team, cover) <= way_out - mind.walked
    end_search(team)
    return cut_off


@helper
def _take_cover(team: KernelArgs, e: int, m: int) -> None:
    """Heads for the nearest spot, and through a seeker's room only if there is no other way."""
    for attempt in range(2):
        cover = _search_for_cover(team, e, m, attempt == 0)
        set_route(team, e, m, cover)
        end_search(team)
        if cover != NOWHERE:
            return


@helper
def _search_for_cover(team: KernelArgs, e: int, m: int, wary: bool) -> int:
    """The nearest spot, or NOWHERE. The caller ends the search."""
    search_from(team, place(team, e, m))
    search(team, e, m, team.barred, NOWHERE, 0, wary)
    for i in range(team.met[0]):
        if team.house.ground[team.maps[e], team.queue[i]] & SPOT:
            return team.queue[i] + 0
    return NOWHERE


@helper
def _flee(team: KernelArgs, e: int, m: int) -> bool:
    """Sets out for a room next door, if a seeker is next door and it can be gone before that one comes in."""
    here = place(team, e, m)
    room = room_of(team, e, here)
    if is_signalled(team, e, room):
        return False
    _expect_seekers(team, e, m)
    if team.arrivals[room] == FAR:
        return False
    search_from(team, here)
    search(team, e, m, team.barred, NOWHERE, room, True)
    refuge, found = here, 0
    for index in range(team.house.plans[team.maps[e]].spots):
        spot = team.house.spots[team.maps[e], index]
        if team.house.handy[team.maps[e], index] and _is_refuge(team, e, here, spot):
            found += 1
            refuge = refuge if draw(team, e, m, found) else spot
    set_route(team, e, m, refuge)
    end_search(team)
    return found > 0


@inline
def _is_refuge(team: KernelArgs, e: int, here: int, spot: int) -> bool:
    room = room_of(team, e, here)
    if distance(team, spot) == FAR or team.arrivals[room_of(team, e, spot)] <= team.arrivals[room]:
        return False
    bearings = team.house.bearings[team.maps[e]]
    turn = bearings[stop_of(team, e, spot)] - bearings[stop_of(team, e, here)]
    if team.flees == COUNTER_CLOCKWISE and math.sin(turn) < 0:
        return False
    way_out = spot
    while room_of(team, e, team.came_from[way_out]) != room:
        way_out = team.came_from[way_out] + 0
    return team.steps[e] + _ticks(distance(team, way_out), team.speed) <= team.arrivals[room]


@helper
def _expect_seekers(team: KernelArgs, e: int, m: int) -> None:
    """Fills `arrivals`: for each room next door to a seeker, the first step at which it could walk in."""
    for room in range(len(team.arrivals)):
        team.arrivals[room] = FAR
    for seeker in range(team.signals.shape[1]):
        heard = team.heard[e, m, seeker]
        if not heard.room:
            continue
        _search_from_doorways(team, e, heard.room, heard.before)
        if not team.met[0]:
            _search_from_doorways(team, e, heard.room, heard.room)
        search(team, e, m, WALL, NOWHERE, heard.room, False)
        for i in range(team.met[0]):
            cell = team.queue[i]
            arrival = heard.step + _ticks(distance(team, cell) - 1, team.seeker_speed)  # It is one step in.
            team.arrivals[room_of(team, e, cell)] = min(team.arrivals[room_of(team, e, cell)], arrival)
        end_search(team)


@helper
def _search_from_doorways(team: KernelArgs, e: int, room: int, other: int) -> None:
    for index in range(team.house.plans[team.maps[e]].doorways):
        doorway = team.house.doorways[team.maps[e], index]
        if other and _touches(team, e, doorway, room) and _touches(team, e, doorway, other):
            search_from(team, doorway)


@inline
def _touches(team: KernelArgs, e: int, cell: int, room: int) -> bool:
    touches = False
    for i in range(9):
        touches |= room_of(team, e, cell + (i // 3 - 1) * team.house.width + i % 3 - 1) == room
    return touches


@inline
def _ticks(steps: int, speed: int) -> int:
    return (steps + speed - 1) // speed if speed else FAR


@inline
def _look_out(team: KernelArgs, e: int, m: int) -> None:
    """It backs into its spot, so as to watch the room."""
    mind, route = team.minds[e, m], team.routes[e, m]
    if team.actions[e, m, 0] and route[mind.walked] == mind.goal:
        face(team, e, m, route[mind.walked], route[mind.walked - 1])
