"""The thesis's seekers that are modelled on how its 14 players searched (section 5.2.3)."""

import math
from typing import Any, ClassVar, NamedTuple

from hideseek_env.errors import whole_number
from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline
from hideseek_env.view import TeamView

from .base import draw
from .paths import end_search, head_for, place, search_house, set_route, stop_of
from .plans import NOWHERE
from .searching import HouseSeeker, begin_search, go_on, next_spot_of_room, random_spot

PAUSE_SECONDS = 2
COUNTER_CLOCKWISE_PERCENT = 71
SUDDEN_MOVE_PERCENT = 20
ROOMS_RUN_THROUGH = 2
MOST_LAPS = 5  # None of the thesis's players circled the house more often (section 4.2).


class Habits(NamedTuple):
    """Chances in percent."""

    look_outside: int = 0  # Once, before going in.
    turn_clockwise: int = 0  # After each room, from the second lap on.
    rush: int = 0  # Once: it runs to the far side of the house, and begins there.


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            mind = team.minds[e, m]
            if begin_search(team, e, m):
                _make_up_mind(team, e, m)
            if team.ticks[e] < team.pause:
                continue
            if mind.rush and stop_of(team, e, place(team, e, m)) == mind.stop:
                mind.rush -= 1
                if mind.rush:
                    mind.goal, mind.stop = NOWHERE, (mind.stop + 1) % team.house.plans[team.maps[e]].stops
            if mind.goal == NOWHERE:
                search_house(team, e, m, NOWHERE)
                set_route(team, e, m, _next_spot(team, e, m))
                end_search(team)
            go_on(team, e, m, team.top_speed if mind.rush else team.speed)


class _Humanlike(HouseSeeker):
    """After `laps` fruitless laps it roams, as `humanlike-hard` does. With None it circles for ever."""

    kernel = _seek
    needs = ("spots", "doorways")
    habits: ClassVar[Habits]

    def __init__(self, laps: int | None = MOST_LAPS) -> None:
        self.laps = None if laps is None else whole_number(laps, "laps", 0, 10**6)

    def members(self, view: TeamView) -> dict[str, Any]:
        return {
            **super().members(view),
            **self.habits._asdict(),
            "pause": round(min(PAUSE_SECONDS / view.rules.tick_seconds, 2**31)),
            "laps": 2**31 if self.laps is None else self.laps,
        }


class HumanlikeEasy(_Humanlike):
    """May look round the corner of the house, and then searches room after room, one way round."""

    name, habits = "humanlike-easy", Habits(look_outside=15)


class HumanlikeMedium(_Humanlike):
    """Searches room after room, and after a lap counter-clockwise is apt to turn back."""

    name, habits = "humanlike-medium", Habits(turn_clockwise=25)


class HumanlikeHard(_Humanlike):
    """May run to the far side first. Searches rooms at random, and makes sudden moves to any spot."""

    name, habits = "humanlike-hard", Habits(rush=21)

    def __init__(self) -> None:
        super().__init__(laps=0)


@inline
def _happens(team: KernelArgs, e: int, m: int, percent: int) -> bool:
    return draw(team, e, m, 100) < percent


@inline
def _roams(team: KernelArgs, e: int, m: int) -> bool:
    return team.minds[e, m].searched >= team.laps * team.house.plans[team.maps[e]].stops


@helper
def _make_up_mind(team: KernelArgs, e: int, m: int) -> None:
    mind, plan = team.minds[e, m], team.house.plans[team.maps[e]]
    mind.began = mind.searched = 0
    mind.rush = ROOMS_RUN_THROUGH + 1 if _happens(team, e, m, team.rush) else 0
    mind.way = 1 if mind.rush or _happens(team, e, m, COUNTER_CLOCKWISE_PERCENT) else -1
    mind.stop = (
        draw(team, e, m, plan.stops) if _roams(team, e, m) and not mind.rush else _first_stop(team, e, m)
    )
    if plan.corner != NOWHERE and _happens(team, e, m, team.look_outside):
        head_for(team, e, m, plan.corner)


@inline
def _first_stop(team: KernelArgs, e: int, m: int) -> int:
    """The room that it stands in, or else the first of the round that lies its way."""
    plan, here = team.house.plans[team.maps[e]], team.places[e, m]
    if stop_of(team, e, place(team, e, m)) != NOWHERE:
        return stop_of(team, e, place(team, e, m))
    bearing, behind = math.atan2(plan.centre_row - here[0], here[1] - plan.centre_col), 0
    for stop in range(plan.stops):
        behind += team.house.bearings[team.maps[e], stop] < bearing
    return (behind - (team.minds[e, m].way < 0)) % plan.stops


@helper
def _next_spot(team: KernelArgs, e: int, m: int) -> int:
    mind = team.minds[e, m]
    if mind.checks and _roams(team, e, m) and _happens(team, e, m, SUDDEN_MOVE_PERCENT):
        spot = random_spot(team, e, m)
        if spot != NOWHERE and stop_of(team, e, spot) != mind.stop:
            mind.stop, mind.began = stop_of(team, e, spot), mind.checks
        return spot
    spot = next_spot_of_room(team, e, m)
    if spot == NOWHERE:  # If the next room is shut off, it tries another in its next turn.
        _turn_to_next_room(team, e, m)
        spot = next_spot_of_room(team, e, m)
    return spot


@inline
def _turn_to_next_room(team: KernelArgs, e: int, m: int) -> None:
    mind, stops = team.minds[e, m], team.house.plans[team.maps[e]].stops
    mind.searched, mind.began, mind.rush = mind.searched + 1, mind.checks, 0
    if mind.searched > stops and _happens(team, e, m, team.turn_clockwise):
        mind.way = -1
    mind.stop = (mind.stop + (1 + draw(team, e, m, stops - 1) if _roams(team, e, m) else mind.way)) % stops
