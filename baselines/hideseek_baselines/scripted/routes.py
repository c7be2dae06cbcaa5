"""Shortest routes over a chart, with ties broken at random, and walking them."""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline, random_below, random_word

from .charts import GOAL, NOWHERE, beside, place, row_col
from .search import begin, end, next_ring

ROUTE_CELLS = 64  # A longer route is planned again when these have been walked.


@helper
def plan_route(team: KernelArgs, e: int, m: int, target: int, luck: Any) -> None:
    """Plans the way to a target cell, or with NOWHERE to the nearest cell that is marked as a goal."""
    marks, search = team.marks[e, m], team.search
    head, tail, goals, goal = 0, begin(search, place(team, e, m), 0), 0, NOWHERE
    while head < tail:
        if target == NOWHERE:
            for i in range(head, tail):
                if marks[search.queue[i]] & GOAL:
                    goals += 1
                    goal = goal if random_below(random_word(luck, -goals), goals) else search.queue[i] + 0
        elif search.rings[target]:
            goal = target
        if goal != NOWHERE:
            break
        head, tail = tail, next_ring(search, team.exits[e, m], head, tail)
    trace_route(team, e, m, goal, 0, luck)
    end(search, tail)


@helper
def trace_route(team: KernelArgs, e: int, m: int, goal: int, ways: int, luck: Any) -> None:
    """Takes a shortest route to a cell of the team's search, if given `ways` one that begins with them."""
    mind, search, cell = team.minds[e, m], team.search, goal
    length = 0 if goal == NOWHERE else search.rings[goal] + 0
    mind.goal, mind.walked, mind.planned = goal, 0, min(length, ROUTE_CELLS)
    for distance in range(length - 1, 0, -1):
        if distance < ROUTE_CELLS:
            team.routes[e, m, distance] = cell
        nearer = 0
        for step in range(8):
            near = team.choices[nearer] = beside(team, cell, team.exits[e, m, cell], step)
            nearer += (search.rings[near] == distance) & ((ways == 0) | (search.ways[near] & ways != 0))
        cell = team.choices[random_below(random_word(luck, distance), nearer)] + 0
    team.routes[e, m, 0] = place(team, e, m)


@inline
def on_route(team: KernelArgs, e: int, m: int) -> bool:
    """Whether the member stands where its route has it, with enough of the route ahead for a whole move."""
    mind = team.minds[e, m]
    if not mind.planned or team.routes[e, m, mind.walked] != place(team, e, m):
        return False
    return mind.walked + team.top_speed < mind.planned or team.routes[e, m, mind.planned - 1] == mind.goal


@helper
def walk_route(team: KernelArgs, e: int, m: int) -> None:
    """Moves as far along the route as the mask allows, facing the way of the last step."""
    mind, route = team.minds[e, m], team.routes[e, m]
    for at in range(min(mind.walked + team.top_speed, mind.planned - 1), mind.walked, -1):
        move = move_between(team, route[mind.walked], route[at])
        if team.masks[e, m, move]:
            team.actions[e, m, 0] = move
            face(team, e, m, move_between(team, route[at - 1], route[at]))
            mind.walked = at
            return
    if mind.walked + 1 < mind.planned:  # It cannot move, but may still look that way.
        face(team, e, m, move_between(team, route[mind.walked], route[mind.walked + 1]))


@inline
def move_between(team: KernelArgs, start: int, stop: int) -> int:
    (row, col), (end_row, end_col) = row_col(team, start), row_col(team, stop)
    return team.move_index[end_row - row + team.top_speed, end_col - col + team.top_speed] + 0


@inline
def face(team: KernelArgs, e: int, m: int, way: int) -> None:
    if team.turn_part and team.masks[e, m, team.part_starts[team.turn_part] + way]:
        team.actions[e, m, team.turn_part] = way


@inline
def use(team: KernelArgs, e: int, m: int, choice: int) -> bool:
    """Makes a choice of the part `use`, if it is unmasked."""
    if not team.masks[e, m, team.part_starts[team.use_part] + choice]:
        return False
    team.actions[e, m, team.use_part] = choice
    return True


@inline
def use_spot(team: KernelArgs, e: int, m: int, spot: int) -> bool:
    """Checks a spot, or hides an object there, if the mask allows it."""
    (row, col), reach = row_col(team, spot), len(team.target_index) // 2
    row, col = row - team.places[e, m, 0] + reach, col - team.places[e, m, 1] + reach
    if min(row, col) < 0 or max(row, col) > 2 * reach or team.target_index[row, col] < 0:
        return False
    return use(team, e, m, team.first_spot_use + team.target_index[row, col])
