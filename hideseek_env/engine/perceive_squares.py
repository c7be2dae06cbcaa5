"""`perceive` for a block of envs, where sight and window fit the 7 by 7 square that is one word.

It lists the agents that can see, and then goes down the list as if each were alone. In the usual games that
loop makes no calls, and asks for each agent's memory some places ahead. `encounters` adds the others.
"""

from typing import Any

import numpy as np

from .board import MOST_IN_A_BLOCK, awake, square, turn, unpack
from .boxes import remember_boxes
from .bundle import Bundle
from .encounters import add_encounters
from .heat import expect_square, note_warmed, square_corner
from .jit import inline
from .masks import write_mask, write_step_mask
from .perceive import perceive_nothing
from .planes import FIRST_OPTIONAL_PLANE, HEAT_PLANE, write_marks
from .sight import cast_square, shares_of, square_shadows
from .squares import (
    SQUARE_CELLS,
    SQUARE_RADIUS,
    SQUARE_SIDE,
    add_and_copy_heat,
    store_first_planes,
    store_rows,
    store_square,
    surroundings,
)
from .state import HIDERS, SEEKERS, SPOTS, TRUTH
from .vector import shared_entries, write_vector
from .words import count, fill, has, on_the_stack, pop, prefetch, signed

_HEAT_AHEAD, _SQUARES_AHEAD = 6, 24  # Lookers.

_LOOKER = np.dtype(
    [
        ("square", "i8"),  # Its place in `world.squares`.
        ("corner", "i8"),  # Its frame's in `world.flat_heat`.
        ("entries", "i8"),  # Of the vector: those that its team shares.
        ("e", "u4"),
        ("cell", "u4"),
        ("a", "u1"),
        ("stance", "u1"),  # An index of the four: by team, and by whether it is its turn.
    ],
    align=True,
)
_STANCE = np.dtype(
    [
        ("cone", "i8"),  # The square that it would see on an empty map, facing nowhere.
        ("moving", "i4"),  # All bits, or none.
        ("warming", "i1"),  # What its sight adds to heat.
        ("team", "u1"),
        ("on_turn", "?"),
    ],
    align=True,
)
_lookers, _stances = on_the_stack(_LOOKER, MOST_IN_A_BLOCK + _SQUARES_AHEAD), on_the_stack(_STANCE, 4)


@inline
def perceive_squares(world: Bundle, first: int, envs: int) -> None:
    lookers, stances = _lookers(), _stances()
    _fill_stances(world, stances)
    looking, with_blind = _list_lookers(world, first, envs, lookers)
    for i in range(looking if world.rules.lazy_squares else 0):
        cast_square(world, lookers[i].e, lookers[i].a, lookers[i].square)
    for i in range(_SQUARES_AHEAD):
        lookers[looking + i].corner = lookers[looking + i].square = 0
        prefetch(world.squares, lookers[i].square)
    for i in range(_HEAT_AHEAD):
        expect_square(world, lookers[i].corner)
    for i in range(looking):
        prefetch(world.squares, lookers[i + _SQUARES_AHEAD].square)
        expect_square(world, lookers[i + _HEAT_AHEAD].corner)
        _observe_alone(world, lookers[i], stances[lookers[i].stance])
    for i in range(looking if world.rules.tiled_heat else 0):
        row, col = unpack(lookers[i].cell)
        note_warmed(world, lookers[i].e, lookers[i].a, row, col)
    while with_blind:
        i, with_blind = pop(with_blind)
        _tend_the_blind(world, first + i)
    add_encounters(world, first, envs)


@inline
def _fill_stances(world: Bundle, stances: Any) -> None:
    for team in range(2):
        speed = world.rules.hider_speed if team == HIDERS else world.rules.seeker_speed
        for on_turn in range(2):
            stance = stances[team + 2 * on_turn]
            stance.team, stance.on_turn, stance.cone = team, on_turn > 0, world.square_cones[team, 0]
            stance.warming = on_turn if team == HIDERS else -on_turn
            stance.moving = -on_turn if speed else 0


@inline
def _list_lookers(world: Bundle, first: int, envs: int, lookers: Any) -> tuple[int, int]:
    """Gives how many it lists, and the set of envs where it leaves someone out."""
    rules, size = world.rules, world.heat.strides[1]
    looking = with_blind = 0
    while envs:
        i, envs = pop(envs)
        e = first + i
        seekers, hiders = awake(world, e, SEEKERS), awake(world, e, HIDERS)
        with_blind |= (count(seekers) + count(hiders) < rules.agents) << i
        (of_seekers, of_hiders), acting = shared_entries(world, e), turn(world, e)
        game_map = world.games[e].map
        fill(world.sees, (e, 0), world.sees.strides[0], 0)
        for a in range(rules.agents):  # One that cannot see is overwritten by the next.
            looker, cell, team = lookers[looking], world.cells[e, a], int(a >= rules.seekers)
            corner = square_corner(world, cell)
            looker.square, looker.corner = game_map * size + corner, (e * rules.agents + a) * size + corner
            looker.e, looker.a, looker.cell = e, a, cell
            looker.entries, looker.stance = of_hiders if team else of_seekers, team + 2 * has(acting, team)
            looking += has(hiders, a - rules.seekers) if team else has(seekers, a)
    return looking, with_blind


@inline
def _observe_alone(world: Bundle, looker: Any, stance: Any) -> None:
    """The planes are written in their order, as some spill into the next."""
    rules, e, a, cell = world.rules, signed(looker.e), signed(looker.a), signed(looker.cell)
    team, (row, col), stored = signed(stance.team), unpack(cell), world.squares[looker.square]
    walls = believed = stored.walls
    entries = looker.entries | shares_of(stored)
    in_view = world.square_cones[team, world.agents[e, a].facing] if rules.turn_part else stance.cone
    boxes = square(world.box_cells, e, TRUTH, row, col) if rules.boxes else 0
    if boxes:
        in_view &= ~square_shadows(world.quarter_shadows, walls | boxes)
    seen, around = stored.sight & in_view, surroundings(world.squares, looker.square, in_view)
    store_rows(world.sight, (e, a, 0), around)

    known_boxes = square(world.box_cells, e, 1 + a, row, col) if rules.boxes else 0
    if rules.movable_boxes and stance.on_turn and (boxes | known_boxes) & seen:
        remember_boxes(world, e, a, 1 + a)
        known_boxes = square(world.box_cells, e, 1 + a, row, col)
    believed |= known_boxes
    spots = square(world.terrain, world.games[e].map, SPOTS, row, col) if rules.spots else 0

    store_first_planes(world.obs, (e, a, 0), around)
    spared, at = boxes | (spots if team == SEEKERS else 0), (e, a, HEAT_PLANE * SQUARE_CELLS)
    add_and_copy_heat(
        world.flat_heat, looker.corner, world.obs, at, world.heat.strides[2], around, spared, stance.warming
    )
    if rules.boxes:
        store_square(world.obs, (e, a, FIRST_OPTIONAL_PLANE * SQUARE_CELLS), known_boxes)
    if rules.spots:
        store_square(world.obs, (e, a, rules.spot_plane * SQUARE_CELLS), spots)
    if rules.lock_plane or rules.object_plane:
        write_marks(world, e, team, a, (row - SQUARE_RADIUS, col - SQUARE_RADIUS, SQUARE_SIDE, SQUARE_SIDE))
    write_vector(world, e, team, a, cell, entries)
    if world.masks.shape[2] > 9 or rules.yard:
        write_mask(world, e, team, a, stance.on_turn)
    else:
        write_step_mask(world, e, a, believed, stance.moving)


@inline
def _tend_the_blind(world: Bundle, e: int) -> None:
    rules, game = world.rules, world.games[e]
    for a in range(0 if awake(world, e, SEEKERS) else rules.seekers):
        perceive_nothing(world, e, SEEKERS, a)
    gone = rules.all_hiders & ~game.present
    while gone:
        hider, gone = pop(gone)
        a = rules.seekers + hider
        saw_last_step = world.sight[e, a, SQUARE_RADIUS]  # The row of its own cell.
        if has(game.free, hider) or saw_last_step:
            perceive_nothing(world, e, HIDERS, a)
        else:  # Caught earlier: its sight and mask are as they should be.
            fill(world.obs, (e, a, 0), world.obs.shape[2], 0)
