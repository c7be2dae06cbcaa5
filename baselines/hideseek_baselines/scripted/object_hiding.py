"""A hider's part in the objects game: it hides them under random spots, and walks back to its start."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import FARTHEST_OFFSET, KernelArgs, helper, inline, random_word
from hideseek_env.view import TeamView

from ..navigation import (
    NOWHERE,
    REACHABLE,
    SPOT,
    cell_at,
    on_route,
    own_cell,
    plan_route,
    random_cell,
    use_spot,
    walk_route,
)

# The member's fields: the spot that it is carrying an object to, and its best guess of its start.
OBJECT_FIELDS = ("destination", "home_row", "home_col")


def object_args(view: TeamView) -> dict[str, Any]:
    """The kernel arguments of `hide_objects`, with live views of two fields of the observations."""
    if not view.rules.objects:
        nothing = view.masks[..., :0].view(np.uint8)
        return {"objects": 0, "carried": nothing, "start_offsets": nothing}
    fields = view.layout.split(view.observations)
    return {"objects": view.rules.objects, "carried": fields["carried"], "start_offsets": fields["start"]}


@inline
def reset_object_fields(member: Any) -> None:
    member.destination = member.home_row = NOWHERE


@helper
def hide_objects(team: KernelArgs, e: int, m: int, map_changed: bool, random_bits: Any) -> None:
    member, marks = team.members[e, m], team.marks[e, m]
    target = _home(team, e, m)
    if team.carried[e, m, 0]:
        if member.destination == NOWHERE or not marks[member.destination] & REACHABLE:
            member.destination = random_cell(marks, SPOT | REACHABLE, random_word(random_bits, 0))
        if member.destination != NOWHERE:
            target = member.destination + 0
            if use_spot(team, e, m, target) or target == own_cell(team, e, m):  # Hidden, or spot taken.
                member.destination = NOWHERE
                return
    elif not marks[target] & REACHABLE:  # It guessed its start wrongly, and wanders for a better guess.
        target = member.goal + 0
        if map_changed or not on_route(team, e, m) or target == own_cell(team, e, m):
            target = random_cell(marks, REACHABLE, random_word(random_bits, 0))
    if map_changed or target != member.goal or not on_route(team, e, m):
        plan_route(team, e, m, target, random_bits)
    walk_route(team, e, m)


@inline
def _home(team: KernelArgs, e: int, m: int) -> int:
    """The member's start. A policy that takes over far from there has only a guess until it comes nearer."""
    member, (row, col) = team.members[e, m], (team.places[e, m, 0], team.places[e, m, 1])
    if member.home_row == NOWHERE:
        member.home_row, member.home_col = row, col
    member.home_row = _corrected(member.home_row, row, team.start_offsets[e, m, 1])
    member.home_col = _corrected(member.home_col, col, team.start_offsets[e, m, 2])
    return cell_at(team, member.home_row, member.home_col)


@inline
def _corrected(guess: int, here: int, observed: int) -> int:
    """Returns the guess if it agrees with the observed offset, which is clipped, and else a new guess."""
    offset = observed - FARTHEST_OFFSET
    return guess if min(max(guess - here, -FARTHEST_OFFSET), FARTHEST_OFFSET) == offset else here + offset
