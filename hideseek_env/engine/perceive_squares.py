"""`perceive` where sight and window fit the 7 by 7 square that is one word.

It goes over the agents three times. The second pass, which does most of the work, takes each agent to be
alone and makes no calls, so that its constants stay in registers. The third mends the few that are not.
"""

from .board import alone, awake, place, square
from .boxes import remember_boxes
from .bundle import Bundle
from .heat import heat_from_opponents, note_warmed
from .jit import helper, inline
from .masks import write_mask, write_step_mask
from .perceive import perceive_nothing
from .planes import (
    FIRST_OPTIONAL_PLANE,
    HEAT_PLANE,
    OPPONENT_PLANE,
    SIGHT_PLANE,
    WALL_PLANE,
    mark_agents,
    write_marks,
)
from .sight import look_at_square, members_in_sight
from .squares import SQUARE_RADIUS, SQUARE_SIDE, add_and_copy, store_square
from .state import HEAT_TILE, HIDERS, SEEKERS, SPOTS, TRUTH
from .vector import list_opponents, shared_entries, write_vector
from .words import fill, has, prefetch, scratch

_CELLS = SQUARE_SIDE * SQUARE_SIDE


@inline
def prepare_squares(world: Bundle, e: int) -> None:
    """Asks for the memory that will be wanted: a batch's heat does not fit the nearer caches."""
    for a in range(world.rules.agents):
        row, col = place(world, e, a)
        prefetch(world.views, (world.games[e].map, row, col, 0))
        if world.rules.tiled_heat:
            prefetch(world.warmed, (e, a, row // HEAT_TILE, col // HEAT_TILE))
        for i in range(-SQUARE_RADIUS, SQUARE_RADIUS + 1):
            prefetch(world.heat, (e, a, row + i, col))


@inline
def perceive_squares(world: Bundle, e: int) -> None:
    rules, game = world.rules, world.games[e]
    turn, game_map = game.turn, game.map
    sights, walls = scratch(), scratch()
    for a in range(rules.agents):
        sights[a], walls[a] = look_at_square(world, e, int(a >= rules.seekers), a)
    everyone_looks = not game.preparation and game.present == rules.all_hiders
    if not everyone_looks:
        for a in range(rules.agents):
            sights[a] *= _is_awake(world, e, a)

    entries = shared_entries(world, e)
    for a in range(rules.agents):
        team = int(a >= rules.seekers)
        (row, col), seen, on_turn = place(world, e, a), sights[a], has(turn, team)
        blocked = believed = walls[a]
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

        store_square(world.obs, (e, a, WALL_PLANE * _CELLS), walls[a])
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

    for a in range(rules.agents):
        if not everyone_looks and not _is_awake(world, e, a):
            perceive_nothing(world, e, int(a >= rules.seekers), a)
        elif not alone(world, e, a, SQUARE_RADIUS):
            _add_others(world, e, int(a >= rules.seekers), a)


@inline
def _is_awake(world: Bundle, e: int, a: int) -> int:
    seekers = world.rules.seekers
    return has(awake(world, e, SEEKERS), a) if a < seekers else has(awake(world, e, HIDERS), a - seekers)


@inline
def _window(world: Bundle, e: int, a: int) -> tuple[int, int, int, int]:
    row, col = place(world, e, a)
    return row - SQUARE_RADIUS, col - SQUARE_RADIUS, SQUARE_SIDE, SQUARE_SIDE


@inline
def _warm_and_observe(world: Bundle, e: int, a: int, cells: int, amount: int) -> None:
    top, left, _, _ = _window(world, e, a)
    add_and_copy(world.heat, (e, a, top, left), world.obs, (e, a, HEAT_PLANE * _CELLS), cells, amount)


@helper
def _add_others(world: Bundle, e: int, team: int, a: int) -> None:
    opponents = world.agents[e, a].sees = members_in_sight(world, e, a, 1 - team, SQUARE_RADIUS)
    mates = members_in_sight(world, e, a, team, SQUARE_RADIUS)
    mark_agents(world, e, team, a, _window(world, e, a), opponents, mates)
    if opponents:
        list_opponents(world, e, team, a, opponents)
        if has(world.games[e].turn, team):
            heat_from_opponents(world, e, team, a, opponents)
            _warm_and_observe(world, e, a, 0, 0)
