"""A hider's part in the objects game: it hides them under random spots, and walks back to its start."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import FARTHEST_OFFSET, KernelArgs, helper, inline, random_word
from hideseek_env.view import TeamView

from .charts import NOWHERE, REACHABLE, SPOT, any_cell, cell_at, place
from .routes import on_route, plan_route, use_spot, walk_route


def object_members(view: TeamView) -> dict[str, Any]:
    """What `hide_objects` reads: live windows on two fields of the observations."""
    if not view.rules.objects:
        nothing = view.masks[..., :0].view(np.uint8)
        return {"objects": 0, "carried": nothing, "start_offsets": nothing}
    fields = view.layout.split(view.observations)
    return {"objects": view.rules.objects, "carried": fields["carried"], "start_offsets": fields["start"]}


@helper
def hide_objects(team: KernelArgs, e: int, m: int, redrawn: bool, luck: Any) -> None:
    mind, marks = team.minds[e, m], team.marks[e, m]
    target = _home(team, e, m)
    if team.carried[e, m, 0]:
        if mind.errand == NOWHERE or not marks[mind.errand] & REACHABLE:
            mind.errand = any_cell(marks, SPOT | REACHABLE, random_word(luck, 0))
        if mind.errand != NOWHERE:
            target = mind.errand + 0
            if use_spot(team, e, m, target) or target == place(team, e, m):  # Done, or already taken.
                mind.errand = NOWHERE
                return
    elif not marks[target] & REACHABLE:  # Its guess was wrong: from elsewhere it can make another.
        target = mind.goal + 0
        if redrawn or not on_route(team, e, m) or target == place(team, e, m):
            target = any_cell(marks, REACHABLE, random_word(luck, 0))
    if redrawn or target != mind.goal or not on_route(team, e, m):
        plan_route(team, e, m, target, luck)
    walk_route(team, e, m)


@inline
def _home(team: KernelArgs, e: int, m: int) -> int:
    """Its start. Taking over a hider that is far from there, it has only a guess until it comes nearer."""
    mind, (row, col) = team.minds[e, m], (team.places[e, m, 0], team.places[e, m, 1])
    if mind.home_row == NOWHERE:
        mind.home_row, mind.home_col = row, col
    mind.home_row = _corrected(mind.home_row, row, team.start_offsets[e, m, 1])
    mind.home_col = _corrected(mind.home_col, col, team.start_offsets[e, m, 2])
    return cell_at(team, mind.home_row, mind.home_col)


@inline
def _corrected(guess: int, here: int, observed: int) -> int:
    """The guess, unless the observed offset, which is clipped, speaks against it."""
    offset = observed - FARTHEST_OFFSET
    return guess if min(max(guess - here, -FARTHEST_OFFSET), FARTHEST_OFFSET) == offset else here + offset
