"""The thesis's seekers that are modelled on how its 14 players searched (section 5.2.3)."""

import math
from typing import Any, ClassVar, NamedTuple

from hideseek_env.errors import whole_number
from hideseek_env.policy_kit import Kernel, KernelArgs, helper, inline
from hideseek_env.view import TeamView

from ..navigation import NOWHERE, own_cell
from .house_player import next_random
from .house_routes import circuit_index, head_for
from .house_seeker import (
    HouseSeeker,
    begin_seeker_turn,
    check_or_walk,
    head_for_random_spot,
    head_for_spot_of_room,
)

PAUSE_SECONDS = 2
COUNTER_CLOCKWISE_PERCENT = 71
SUDDEN_MOVE_PERCENT = 20
ROOMS_RUN_THROUGH = 2
MAX_LAPS = 5  # None of the thesis's players circled the house more often (section 4.2).


class Habits(NamedTuple):
    """The chance of each habit, in percent."""

    look_outside: int = 0  # Once, before going in.
    turn_clockwise: int = 0  # After each room, from the second lap on.
    rush: int = 0  # Once: it runs to the far side of the house, and begins there.


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            member = team.members[e, m]
            if begin_seeker_turn(team, e, m):
                _choose_opening(team, e, m)
            if team.ticks[e] < team.pause:
                continue
            if member.rush_rooms and circuit_index(team, e, own_cell(team, e, m)) == member.target_room:
                member.rush_rooms -= 1
                if member.rush_rooms:
                    rooms = team.house.plans[team.maps[e]].circuit_length
                    member.goal, member.target_room = NOWHERE, (member.target_room + 1) % rooms
            if member.goal == NOWHERE:
                _head_for_next_spot(team, e, m)
            check_or_walk(team, e, m, team.top_speed if member.rush_rooms else team.speed)


class _Humanlike(HouseSeeker):
    """After `laps` fruitless laps it roams, as `humanlike-hard` does. With None it circles for ever."""

    kernel = _seek
    needs = ("spots", "doorways")
    habits: ClassVar[Habits]
    member_fields = (
        *HouseSeeker.member_fields,
        "target_room",  # The room that it is searching, by its index in the circuit.
        "checks_before_room",  # `checks` when it chose that room.
        "direction",  # 1 for counter-clockwise, -1 for clockwise.
        "rooms_searched",
        "rush_rooms",  # The rooms that it has yet to run into before it begins to search.
    )

    def __init__(self, laps: int | None = MAX_LAPS) -> None:
        self.laps = None if laps is None else whole_number(laps, "laps", 0, 10**6)

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        return {
            **super().kernel_args(view),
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
    return next_random(team, e, m, 100) < percent


@inline
def _roams(team: KernelArgs, e: int, m: int) -> bool:
    return team.members[e, m].rooms_searched >= team.laps * team.house.plans[team.maps[e]].circuit_length


@helper
def _choose_opening(team: KernelArgs, e: int, m: int) -> None:
    member, plan = team.members[e, m], team.house.plans[team.maps[e]]
    member.checks_before_room = member.rooms_searched = 0
    member.rush_rooms = ROOMS_RUN_THROUGH + 1 if _happens(team, e, m, team.rush) else 0
    member.direction = 1 if member.rush_rooms or _happens(team, e, m, COUNTER_CLOCKWISE_PERCENT) else -1
    if _roams(team, e, m) and not member.rush_rooms:
        member.target_room = next_random(team, e, m, plan.circuit_length)
    else:
        member.target_room = _first_room(team, e, m)
    if plan.corner != NOWHERE and _happens(team, e, m, team.look_outside):
        head_for(team, e, m, plan.corner)


@inline
def _first_room(team: KernelArgs, e: int, m: int) -> int:
    """The room that the member stands in, or else the first of the circuit in its direction."""
    plan, here = team.house.plans[team.maps[e]], team.places[e, m]
    if circuit_index(team, e, own_cell(team, e, m)) != NOWHERE:
        return circuit_index(team, e, own_cell(team, e, m))
    bearing, behind = math.atan2(plan.centre_row - here[0], here[1] - plan.centre_col), 0
    for index in range(plan.circuit_length):
        behind += team.house.bearings[team.maps[e], index] < bearing
    return (behind - (team.members[e, m].direction < 0)) % plan.circuit_length


@helper
def _head_for_next_spot(team: KernelArgs, e: int, m: int) -> None:
    member = team.members[e, m]
    if member.checks and _roams(team, e, m) and _happens(team, e, m, SUDDEN_MOVE_PERCENT):
        head_for_random_spot(team, e, m)
        if member.goal != NOWHERE and circuit_index(team, e, member.goal) != member.target_room:
            member.target_room, member.checks_before_room = circuit_index(team, e, member.goal), member.checks
        return
    head_for_spot_of_room(team, e, m)
    if member.goal == NOWHERE:  # If the next room is shut off, it tries another in its next turn.
        _turn_to_next_room(team, e, m)
        head_for_spot_of_room(team, e, m)


@inline
def _turn_to_next_room(team: KernelArgs, e: int, m: int) -> None:
    member, circuit_length = team.members[e, m], team.house.plans[team.maps[e]].circuit_length
    member.rooms_searched += 1
    member.checks_before_room, member.rush_rooms = member.checks, 0
    if member.rooms_searched > circuit_length and _happens(team, e, m, team.turn_clockwise):
        member.direction = -1
    onward = 1 + next_random(team, e, m, circuit_length - 1) if _roams(team, e, m) else member.direction
    member.target_room = (member.target_room + onward) % circuit_length
