"""`perceive` where sight and window fit the 7 by 7 square that is one word.

It goes over the agents three times. The second pass, which does most of the work, takes each agent to be
alone and makes no calls, so that its constants stay in registers. The third mends the few that are not.
"""

from typing import Any

from .board import alone, awake, members, near, place, square
from .boxes import remember_boxes
from .bundle import Bundle
from .heat import heat_from_opponents, note_warmed
from .jit import helper, inline
from .masks import write_mask, write_step_mask
from .perceive import perceive_nothing
from .planes import (
    FIRST_OPTIONAL_PLANE,
    HEAT_PLANE,
    MATE_PLANE,
    OPPONENT_PLANE,
    SIGHT_PLANE,
    WALL_PLANE,
    write_marks,
)
from .sight import look_at_square
from .squares import SQUARE_RADIUS, SQUARE_SIDE, add_and_copy, store_square
from .state import HEAT_TILE, HIDERS, SEEKERS, SPOTS, TRUTH
from .vector import list_opponents, shared_entries, write_vector
from .words import count, fill, has, pop, prefetch, scratch

_CELLS = SQUARE_SIDE * SQUARE_SIDE


@inline
def perceive_squares(world: Bundle, e: int, following: int) -> None:
    """`following` is the env that comes next, and has already moved."""
    rules, game = world.rules, world.games[e]
    turn, game_map = game.turn, game.map
    lookers, sights, walls = scratch(), scratch(), scratch()
    looking = _list_lookers(world, e, lookers)
    for i in range(looking):
        a = lookers[i]
        sights[i], walls[i] = look_at_square(world, e, int(a >= rules.seekers), a)

    entries = shared_entries(world, e)
    for i in range(looking):
        a = lookers[i]
        _prefetch(world, following, a)
        team = int(a >= rules.seekers)
        (row, col), seen, on_turn = place(world, e, a), sights[i], has(turn, team)
        blocked = believed = walls[i]
        known_boxes = spots = 0
        if rules.boxes:
            blocked |= square(world.box_cells, e, TRUTH, row, col)
            known_boxes = square(world.box_cells, e, 1 + a, row, col)
            if rules.movable_boxes and on_turn and (blocked ^ believed | known_boxes) & seen:
                remember_boxes(world, e, a, 1 + a)
                known_boxes = square(world.box_cells, e, 1 + a, row, col)
            believed |= known_boxes
        if rules.spots:
            spots = square(world.terrain, game_map, SPOTS, row, col)

        store_square(world.obs, (e, a, WALL_PLANE * _CELLS), walls[i])
        store_square(world.obs, (e, a, SIGHT_PLANE * _CELLS), seen)
        fill(world.obs, (e, a, OPPONENT_PLANE * _CELLS), 2 * _CELLS, 0)
        note_warmed(world, e, a, row, col)
        empty = seen & ~(blocked | (spots if team == SEEKERS else 0))
        _warm_and_observe(world, e, a, empty * on_turn, -1 if team == SEEKERS else 1)
        if rules.boxes:
            store_square(world.obs, (e, a, FIRST_OPTIONAL_PLANE * _CELLS), known_boxes)
        if rules.spots:
            store_square(world.obs, (e, a, rules.spot_plane * _CELLS), spots)
        if rules.lock_plane or rules.object_plane:
            write_marks(world, e, team, a, _window(world, e, a))
        write_vector(world, e, team, a, entries[1] if team else entries[0])
        if world.masks.shape[2] > 9 or rules.yard:
            write_mask(world, e, team, a, on_turn > 0)
        else:
            moving = on_turn and (rules.hider_speed if team else rules.seeker_speed)
            write_step_mask(world, e, a, believed, moving > 0)
        world.agents[e, a].sees = 0

    for i in range(looking):
        a = lookers[i]
        team = int(a >= rules.seekers)
        vision = rules.hider_vision if team else rules.seeker_vision
        if rules.agents > 8 or not alone(world, e, a, vision):
            row, col = place(world, e, a)
            seekers = near(world, e, SEEKERS, row, col, vision)
            hiders = near(world, e, HIDERS, row, col, vision)
            if count(seekers) + count(hiders) > 1:
                _add_others(world, e, team, a, sights[i], seekers, hiders & game.exposed)
    for i in range(looking, rules.agents):
        a = lookers[i]
        _prefetch(world, following, a)
        caught = a >= rules.seekers and not has(game.free, a - rules.seekers)
        if caught and not world.sight[e, a, SQUARE_RADIUS]:
            fill(world.obs, (e, a, 0), world.obs.shape[2], 0)  # Caught earlier: its mask is as it should be.
        else:
            perceive_nothing(world, e, int(a >= rules.seekers), a)


@inline
def open_pages(world: Bundle, e: int) -> None:
    """Touches the pages of all agents' views and heat at once, so that the processor finds them together."""
    for a in range(world.rules.agents):
        row, col = place(world, e, a)
        prefetch(world.views, (world.games[e].map, row, col, 0))
        if world.rules.tiled_heat:
            prefetch(world.heat, (e, a, row - SQUARE_RADIUS, col))
            prefetch(world.heat, (e, a, row + SQUARE_RADIUS, col))
            prefetch(world.warmed, (e, a, row // HEAT_TILE, col // HEAT_TILE))
    if not world.rules.tiled_heat:
        prefetch(world.heat, (e, 0, 0, 0))
        prefetch(world.heat, (e, world.rules.agents - 1, 0, 0))


@inline
def _prefetch(world: Bundle, e: int, a: int) -> None:
    """A batch's heat does not fit the nearer caches. One agent at a time: a burst would be dropped."""
    if world.rules.agents > 4:  # In place of a caught hider's, ask for what is there already.
        a *= a < world.rules.seekers or has(world.games[e].present, (a - world.rules.seekers) & 63)
        prefetch(world.agents, (e, a))
    row, col = place(world, e, a)
    for i in range(-SQUARE_RADIUS, SQUARE_RADIUS + 1):
        prefetch(world.heat, (e, a, row + i, col + i))  # From corner to corner.


@inline
def _list_lookers(world: Bundle, e: int, agents: Any) -> int:
    """Lists all agents, those that can see first, and counts those. It has no branch to mispredict."""
    seekers, hiders = awake(world, e, SEEKERS), awake(world, e, HIDERS)
    looking, last = 0, world.rules.agents - 1
    for a in range(world.rules.agents):
        looks = has(seekers, a) if a < world.rules.seekers else has(hiders, a - world.rules.seekers)
        agents[last if not looks else looking] = a
        looking, last = looking + looks, last - 1 + looks
    return looking


@inline
def _window(world: Bundle, e: int, a: int) -> tuple[int, int, int, int]:
    row, col = place(world, e, a)
    return row - SQUARE_RADIUS, col - SQUARE_RADIUS, SQUARE_SIDE, SQUARE_SIDE


@inline
def _warm_and_observe(world: Bundle, e: int, a: int, cells: int, amount: int) -> None:
    top, left, _, _ = _window(world, e, a)
    add_and_copy(world.heat, (e, a, top, left), world.obs, (e, a, HEAT_PLANE * _CELLS), cells, amount)


@helper
def _add_others(world: Bundle, e: int, team: int, a: int, seen: int, seekers: int, hiders: int) -> None:
    """Marks those in sight, of the sets of seekers and hiders that are in the open nearby."""
    opponents, mates = (hiders, seekers) if team == SEEKERS else (seekers, hiders)
    _mark_seen(world, e, a, seen, MATE_PLANE, team, mates & ~(1 << (a - members(world, team)[0])))
    opponents = world.agents[e, a].sees = _mark_seen(world, e, a, seen, OPPONENT_PLANE, 1 - team, opponents)
    if opponents:
        list_opponents(world, e, team, a, opponents)
        if has(world.games[e].turn, team):
            heat_from_opponents(world, e, team, a, opponents)
            _warm_and_observe(world, e, a, 0, 0)


@inline
def _mark_seen(world: Bundle, e: int, a: int, seen: int, plane: int, team: int, nearby: int) -> int:
    """Gives the set of those that it marks."""
    top, left, _, _ = _window(world, e, a)
    marked = 0
    while nearby:
        member, nearby = pop(nearby)
        row, col = place(world, e, members(world, team)[0] + member)
        in_sight = has(seen, 8 * (row - top) + col - left)
        world.obs[e, a, plane * _CELLS + SQUARE_SIDE * (row - top) + col - left] = in_sight
        marked |= in_sight << member
    return marked
