"""`perceive` for a block of envs, where sight and window fit the 7 by 7 square that is one word.

It goes down the list of `lookers` as if each were alone. In the usual games that loop makes no calls, and
asks for each agent's memory some places ahead. `encounters` adds the others.
"""

from typing import Any

import numpy as np

from hideseek_env.engine.grid import square, unpack
from hideseek_env.engine.rules.boxes import remember_boxes
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.observe.tuned.visible_pairs import add_encounters
from hideseek_env.engine.observe.heat import expect_square, note_warmed
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.observe.tuned.active_agents import ASLEEP, ON_TURN, SQUARES_AHEAD, cell_of, list_lookers, new_lookers, new_places
from hideseek_env.engine.observe.masks import write_mask, write_step_mask
from hideseek_env.engine.observe.perceive import perceive_nothing
from hideseek_env.engine.observe.planes import FIRST_OPTIONAL_PLANE, HEAT_PLANE, write_marks
from hideseek_env.engine.observe.sight import cast_square, shares_of, square_shadows
from hideseek_env.engine.compiler.square_simd import SQUARE_CELLS, SQUARE_RADIUS, SQUARE_SIDE, add_and_copy_heat, store_first_planes, store_rows, store_square, surroundings
from hideseek_env.engine.state import HIDERS, SEEKERS, SPOTS, TRUTH
from hideseek_env.engine.observe.vector import write_vector
from hideseek_env.engine.compiler.intrinsics import any_set, fill, on_the_stack, pop, prefetch, signed

_HEAT_AHEAD = 8  # Lookers.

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
_stances = on_the_stack(_STANCE, ASLEEP + 1)


@inline
def perceive_squares(world: Bundle, first: int, envs: int) -> None:
    lookers, places, stances = new_lookers(), new_places(), _stances()
    _fill_stances(world, stances)
    looking, most, with_absent = list_lookers(world, first, envs, lookers, places)
    for i in range(looking if world.rules.lazy_squares else 0):
        cast_square(world, lookers[i].e, lookers[i].a, lookers[i].square)
    for i in range(SQUARES_AHEAD):
        lookers[looking + i].corner = lookers[looking + i].square = 0
        prefetch(world.squares, lookers[i].square)
    for i in range(_HEAT_AHEAD):
        expect_square(world, lookers[i].corner)
    while with_absent:  # While the first lookers' memory is on its way.
        i, with_absent = pop(with_absent)
        _tend_the_absent(world, first + i)
    for i in range(looking):
        prefetch(world.squares, lookers[i + SQUARES_AHEAD].square)
        expect_square(world, lookers[i + _HEAT_AHEAD].corner)
        _observe_alone(world, lookers[i], cell_of(places[i]), stances[lookers[i].stance])
    for i in range(looking if world.rules.tiled_heat else 0):
        row, col = unpack(cell_of(places[i]))
        note_warmed(world, lookers[i].e, lookers[i].a, row, col)
    add_encounters(world, lookers, places, looking, most)


@inline
def _fill_stances(world: Bundle, stances: Any) -> None:
    for i in range(ASLEEP + 1):
        stance, team, on_turn = stances[i], i & 1, (i & ON_TURN) // ON_TURN
        speed = world.rules.hider_speed if team == HIDERS else world.rules.seeker_speed
        stance.team, stance.on_turn = team, on_turn > 0
        stance.cone = 0 if i == ASLEEP else world.square_cones[team, 0]
        stance.warming = on_turn if team == HIDERS else -on_turn
        stance.moving = -on_turn if speed else 0


@inline
def _observe_alone(world: Bundle, looker: Any, cell: int, stance: Any) -> None:
    """The planes are written in their order, as some spill into the next."""
    rules, e, a = world.rules, signed(looker.e), signed(looker.a)
    team, (row, col), stored = signed(stance.team), unpack(cell), world.squares[looker.square]
    walls = believed = stored.walls
    entries = looker.entries | shares_of(stored)
    in_view = stance.cone & (world.square_cones[team, world.agents[e, a].facing] if rules.turn_part else -1)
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
def _tend_the_absent(world: Bundle, e: int) -> None:
    """A hider that was caught earlier has zeros already, unless the user has written to them."""
    rules, game = world.rules, world.games[e]
    gone = rules.all_hiders & ~game.present
    while gone:
        hider, gone = pop(gone)
        a = rules.seekers + hider
        if rules.objects or (game.has_catches and world.agents[e, a].caught_by):
            perceive_nothing(world, e, HIDERS, a)
        elif any_set(world.obs, (e, a, 0), world.obs.shape[2]):
            fill(world.obs, (e, a, 0), world.obs.shape[2], 0)
