"""Where the default module goes, and how: its goals, its routes over the graph, and rays when stuck."""

from typing import Any

import numpy as np

from ..scripted.charts import BOX, SPOT, WALL
from .base import Mind
from .compass import WAYS, alignment, nearest_legal, span, turned, unit
from .ground import FAR, Ground, at, distances, index_of, sight_lines, way_out
from .turn import NEVER, NOWHERE, Turn

# A goal's worth is counted in steps of walking.
_PER_ROOT_OF_HEAT = 20.0
_TRIP = 8  # The steps to a goal that it likes best.
_WHIM = 6.0  # How far from the way ahead the place may lie that it is drawn to.
_SPOT_WORTH = 500.0  # To a hider.
_SAFE = 14  # Steps from a seeker beyond which a refuge is no better.
_COVER = 8.0  # The worth of a refuge that is out of sight.

_SEEN_ENOUGH = 3  # The change in a goal's heat at which it is done.
_AHEAD = (3, 6)  # The steps of its route between which it looks.
_BACKING_OFF = 0.4  # Seconds for which rays steer it.


def blank_route(ground: Ground) -> dict[str, Any]:
    return {
        "goal": NOWHERE,
        "goal_heat": 0,  # When it was chosen.
        "steps_left": np.full(ground.shape, FAR, np.int16),  # From each cell to the goal.
        "course": 0j,
        "stuck_at": NEVER,
    }


def head_for(turn: Turn, ground: Ground, mind: Mind, rows: np.ndarray, goals: np.ndarray) -> None:
    new = goals != mind.goal[rows]
    if len(rows := rows[new]):
        mind.goal[rows] = goals[new]
        mind.steps_left[rows] = distances(ground.charts(turn, rows) & ground.barred > 0, goals[new])
        mind.goal_heat[rows] = heat_at(turn, mind.goal)[rows]


def heat_at(turn: Turn, places: np.ndarray) -> np.ndarray:
    heat = turn.view.heat
    _, row, col = index_of(heat[0], places - (1 + 1j))  # It has no margin.
    envs, members = (each.reshape(-1, *[1] * (places.ndim - 1)) for each in (turn.envs, turn.members))
    return heat[envs, members, row, col].astype(np.int64)


def roam(turn: Turn, ground: Ground, mind: Mind, free: np.ndarray) -> None:
    """Once its goal is reached or well seen, a member takes a near one that it has seen little of.

    A seeker is drawn to flares and unchecked spots as well, as they are warm. A hider makes for a spot.
    """
    there = mind.goal == turn.place
    done = there | (abs(heat_at(turn, mind.goal) - mind.goal_heat) >= _SEEN_ENOUGH)
    if not turn.seeks:  # It stays in a spot, unless it only came to hide an object.
        done = np.where(ground.marks(turn, mind.goal) & SPOT, there & bool(turn.rules.objects), done)
    if not len(rows := np.flatnonzero(free & (done | (mind.goal == NOWHERE)))):
        return
    charts = ground.charts(turn, rows)
    steps = distances(charts & ground.barred > 0, turn.place[rows])
    heat = np.zeros(charts.shape, np.float32)
    heat[:, 1:-1, 1:-1] = turn.view.heat[turn.envs[rows], turn.members[rows]]
    heat = np.minimum(heat, 1) if turn.seeks else -heat
    whim = turn.place + _WHIM * (unit(mind.course) + turned(WAYS[1], 360 * turn.chance("whim")))
    worth = _PER_ROOT_OF_HEAT * np.sign(heat) * np.sqrt(abs(heat)) - abs(steps - _TRIP)
    worth = worth - abs(ground.cells - whim[rows, None, None]) / 2
    worth += _SPOT_WORTH * (charts & SPOT > 0) * (not turn.seeks)
    worth -= FAR * ((steps == 0) + 2.0 * (steps >= FAR))
    mind.goal[rows] = NOWHERE
    head_for(turn, ground, mind, rows, _best(ground, worth))


def dodge(turn: Turn, ground: Ground, mind: Mind, rows: np.ndarray, threats: np.ndarray) -> None:
    """Makes for the nearest cell that it gets to first, well away from the seekers and out of their sight."""
    charts, (chart, label) = ground.charts(turn, rows), np.nonzero(threats[rows])
    seekers = mind.last_place[rows[chart], label]
    own = distances(charts & ground.barred > 0, turn.place[rows])
    theirs = distances(charts & (WALL | BOX) > 0, seekers, chart)
    covered = ~sight_lines(charts, seekers, chart, turn.rules.seeker_vision) | (charts & SPOT > 0)
    worth = np.minimum(theirs, _SAFE) + _COVER * covered - own / 2
    worth = np.where((own < FAR) & (own < theirs), worth, -1.0 * own - FAR)
    head_for(turn, ground, mind, rows, _best(ground, worth))


def _best(ground: Ground, worth: np.ndarray) -> np.ndarray:
    return ground.cells.ravel()[worth.reshape(len(worth), -1).argmax(axis=1)]


def walk(turn: Turn, ground: Ground, mind: Mind) -> np.ndarray:
    """The move that gets nearest to the goal, and of those the straightest. Where none gets nearer, as
    a box has been moved into its way, it backs off by rays and then takes another goal."""
    legal, ends = turn.legal("move"), turn.place[:, None] + turn.moves
    left = np.where(legal, at(mind.steps_left, ends), FAR + 1)
    crooked = abs(ends - mind.goal[:, None]) / turn.rules.top_speed / 8
    cost = left + crooked - alignment(turn.moves, mind.course[:, None]) / 8
    if turn.hunted:  # Any cell is better than one that a seeker in sight can move to.
        gaps = span(ends[..., None] - turn.opponents[:, None])
        cost += 100.0 * (gaps <= turn.rules.seeker_speed).any(axis=2) + 100.0 * (gaps == 0).any(axis=2)
    moves = np.where(legal, cost.round(6), np.inf).argmin(axis=1)

    stuck = (left[:, 0] > 0) & (left.min(axis=1) == left[:, 0]) & legal[:, 1:].any(axis=1)
    backing_off = turn.ticks(_BACKING_OFF)
    mind.stuck_at = np.where(stuck & (turn.step - mind.stuck_at >= backing_off), turn.step, mind.stuck_at)
    if len(rows := np.flatnonzero(turn.step - mind.stuck_at < backing_off)):
        away = way_out(ground.charts(turn, rows) & ground.barred > 0, turn.place[rows])
        away += turned(WAYS[1], 360 * turn.chance("way out")[rows]) / 4
        clear = legal & (turn.seeks | ~turn.onto_opponent)
        moves[rows], mind.goal[rows] = nearest_legal(unit(away), turn.moves, clear[rows]), NOWHERE
    mind.course = np.where(moves, turn.moves[moves], mind.course)
    return moves


def way_ahead(turn: Turn, mind: Mind) -> np.ndarray:
    """The middle of two points farther along its route, so that it looks round a corner as it comes to it."""
    route, ways = [turn.place], WAYS[[0, 1, 3, 5, 7, 2, 4, 6, 8]]  # At a tie, the shortest step.
    for _ in range(_AHEAD[1]):
        route.append(route[-1] + ways[at(mind.steps_left, route[-1][:, None] + ways).argmin(axis=1)])
    return (route[_AHEAD[0]] + route[_AHEAD[1]]) / 2
