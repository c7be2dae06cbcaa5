"""How the default module picks its goals and walks to them, and backs off when it is stuck."""

from typing import Any

import numpy as np

from ..navigation import BOX, SPOT, WALL
from .directions import DIRECTIONS, cosine, nearest_legal, rotated, step_length, unit
from .numpy_policy import Memory
from .padded_maps import UNREACHABLE, PaddedMaps, distances, escape_vector, index_of, values_at, visible_cells
from .team_turn import NEVER, NOWHERE, Turn

# A goal's score is in units of steps walked.
_HEAT_WEIGHT = 20.0  # Multiplies the square root of a cell's heat.
_TRIP_LENGTH = 8  # Preferred distance to a goal.
_WANDER_RADIUS = 6.0  # Goals are drawn to a random point on a circle of this radius, ahead of the member.
_SPOT_BONUS = 500.0  # Only for a hider.
_SAFE_DISTANCE = 14  # A cell farther than this from the seekers is no safer.
_COVER_BONUS = 8.0  # For a cell that the seekers cannot see.

_SEEN_ENOUGH = 3  # A goal counts as seen once its heat has changed by this much.
_LOOK_AHEAD = (3, 6)  # It looks between the cells that are this many steps ahead.
_BACK_OFF_SECONDS = 0.4  # How long rays steer it once it is stuck.


def initial_route(maps: PaddedMaps) -> dict[str, Any]:
    return {
        "goal": NOWHERE,
        "goal_heat": 0,  # The goal's heat when it was chosen.
        "steps_left": np.full(maps.shape, UNREACHABLE, np.int16),  # From each cell to the goal.
        "course": 0j,
        "stuck_at": NEVER,
    }


def head_for(turn: Turn, maps: PaddedMaps, memory: Memory, rows: np.ndarray, goals: np.ndarray) -> None:
    new = goals != memory.goal[rows]
    if len(rows := rows[new]):
        memory.goal[rows] = goals[new]
        memory.steps_left[rows] = distances(maps.grids(turn, rows) & maps.blocking > 0, goals[new])
        memory.goal_heat[rows] = heat_at(turn, memory.goal)[rows]


def heat_at(turn: Turn, places: np.ndarray) -> np.ndarray:
    heat = turn.view.heat
    _, row, col = index_of(heat[0], places - (1 + 1j))  # Heat has no border, so undo its offset.
    envs, members = (each.reshape(-1, *[1] * (places.ndim - 1)) for each in (turn.envs, turn.members))
    return heat[envs, members, row, col].astype(np.int64)


def roam(turn: Turn, maps: PaddedMaps, memory: Memory, free: np.ndarray) -> None:
    """Once its goal is reached or well seen, a member picks a nearby cell that it has seen little of.

    A seeker also prefers flares and unchecked spots, because they have heat. A hider goes to a spot.
    """
    there = memory.goal == turn.place
    done = there | (abs(heat_at(turn, memory.goal) - memory.goal_heat) >= _SEEN_ENOUGH)
    if not turn.seeks:  # It stays in a spot, unless it only came to hide an object.
        done = np.where(maps.marks(turn, memory.goal) & SPOT, there & bool(turn.rules.objects), done)
    if not len(rows := np.flatnonzero(free & (done | (memory.goal == NOWHERE)))):
        return
    grids = maps.grids(turn, rows)
    steps = distances(grids & maps.blocking > 0, turn.place[rows])
    heat = np.zeros(grids.shape, np.float32)
    heat[:, 1:-1, 1:-1] = turn.view.heat[turn.envs[rows], turn.members[rows]]
    heat = np.minimum(heat, 1) if turn.seeks else -heat
    random_direction = rotated(DIRECTIONS[1], 360 * turn.uniform("whim"))
    attractor = turn.place + _WANDER_RADIUS * (unit(memory.course) + random_direction)
    score = _HEAT_WEIGHT * np.sign(heat) * np.sqrt(abs(heat)) - abs(steps - _TRIP_LENGTH)
    score = score - abs(maps.cells - attractor[rows, None, None]) / 2
    score += _SPOT_BONUS * (grids & SPOT > 0) * (not turn.seeks)
    score -= UNREACHABLE * ((steps == 0) + 2.0 * (steps >= UNREACHABLE))
    memory.goal[rows] = NOWHERE
    head_for(turn, maps, memory, rows, _best_cell(maps, score))


def dodge(turn: Turn, maps: PaddedMaps, memory: Memory, rows: np.ndarray, threats: np.ndarray) -> None:
    """Heads for a near cell that it reaches before the seekers, far from them and out of their sight."""
    grids, (grid, label) = maps.grids(turn, rows), np.nonzero(threats[rows])
    seekers = memory.last_place[rows[grid], label]
    own = distances(grids & maps.blocking > 0, turn.place[rows])
    theirs = distances(grids & (WALL | BOX) > 0, seekers, grid)
    covered = ~visible_cells(grids, seekers, grid, turn.rules.seeker_vision) | (grids & SPOT > 0)
    score = np.minimum(theirs, _SAFE_DISTANCE) + _COVER_BONUS * covered - own / 2
    score = np.where((own < UNREACHABLE) & (own < theirs), score, -1.0 * own - UNREACHABLE)
    head_for(turn, maps, memory, rows, _best_cell(maps, score))


def _best_cell(maps: PaddedMaps, score: np.ndarray) -> np.ndarray:
    return maps.cells.ravel()[score.reshape(len(score), -1).argmax(axis=1)]


def walk(turn: Turn, maps: PaddedMaps, memory: Memory) -> np.ndarray:
    """Returns the move that gets nearest to the goal, preferring straight ones.

    If none gets nearer, because a box has been moved into its way, it backs off and picks another goal.
    """
    legal, ends = turn.legal("move"), turn.place[:, None] + turn.moves
    left = np.where(legal, values_at(memory.steps_left, ends), UNREACHABLE + 1)
    straight_distance = abs(ends - memory.goal[:, None]) / turn.rules.top_speed / 8
    cost = left + straight_distance - cosine(turn.moves, memory.course[:, None]) / 8
    if turn.hunted:  # Any cell is better than one that a seeker in sight can move to.
        gaps = step_length(ends[..., None] - turn.opponents[:, None])
        cost += 100.0 * (gaps <= turn.rules.seeker_speed).any(axis=2) + 100.0 * (gaps == 0).any(axis=2)
    moves = np.where(legal, cost.round(6), np.inf).argmin(axis=1)

    stuck = (left[:, 0] > 0) & (left.min(axis=1) == left[:, 0]) & legal[:, 1:].any(axis=1)
    backing_off = turn.ticks(_BACK_OFF_SECONDS)
    stuck &= turn.step - memory.stuck_at >= backing_off
    memory.stuck_at[stuck] = turn.step[stuck]
    if len(rows := np.flatnonzero(turn.step - memory.stuck_at < backing_off)):
        away = escape_vector(maps.grids(turn, rows) & maps.blocking > 0, turn.place[rows])
        away += rotated(DIRECTIONS[1], 360 * turn.uniform("way out")[rows]) / 4
        clear = legal & (turn.seeks | ~turn.onto_opponent)
        moves[rows], memory.goal[rows] = nearest_legal(unit(away), turn.moves, clear[rows]), NOWHERE
    memory.course = np.where(moves, turn.moves[moves], memory.course)
    return moves


def point_ahead(turn: Turn, memory: Memory) -> np.ndarray:
    """Returns the midpoint of two cells ahead on its route, so that it looks round corners early."""
    route, steps = [turn.place], DIRECTIONS[[0, 1, 3, 5, 7, 2, 4, 6, 8]]  # At a tie, the shortest step.
    for _ in range(_LOOK_AHEAD[1]):
        left = values_at(memory.steps_left, route[-1][:, None] + steps)
        route.append(route[-1] + steps[left.argmin(axis=1)])
    return (route[_LOOK_AHEAD[0]] + route[_LOOK_AHEAD[1]]) / 2
