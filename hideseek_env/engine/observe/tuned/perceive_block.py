"""`perceive` for a block of envs, where sight and window fit the square of 7 by 7 cells.

It first writes each active agent's observation as if no other agent were in sight, in a loop that has no
calls and prefetches for the agents ahead. `visible_pairs` then adds the agents that see each other.
"""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.intrinsics import any_set, fill, on_the_stack, pop, prefetch, signed
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.compiler.square_simd import (
    SQUARE_CELLS,
    SQUARE_RADIUS,
    SQUARE_SIDE,
    add_and_copy_heat,
    store_first_planes,
    store_rows,
    store_square,
    surroundings,
)
from hideseek_env.engine.grid import unpack
from hideseek_env.engine.observe.heat import mark_dirty
from hideseek_env.engine.observe.masks import write_mask
from hideseek_env.engine.observe.perceive import perceive_nothing
from hideseek_env.engine.observe.planes import write_marks
from hideseek_env.engine.observe.tuned.active_agents import (
    FROZEN,
    ON_TURN,
    SQUARES_AHEAD,
    cell_of,
    list_active_agents,
    new_agent_list,
    new_places,
)
from hideseek_env.engine.observe.tuned.packed_entries import write_packed_vector, write_step_mask
from hideseek_env.engine.observe.tuned.square_sight import cast_square, shares_of, square, square_shadows
from hideseek_env.engine.observe.tuned.visible_pairs import add_visible_pairs
from hideseek_env.engine.rules.boxes import remember_boxes
from hideseek_env.engine.state import HEAT_PLANE, HIDERS, REAL, SEEKERS, SPOTS

_HEAT_AHEAD = 8  # How many agents ahead heat is prefetched.

_MODE = np.dtype(
    [
        ("cone", "i8"),  # The square that it would see on an empty map, facing nowhere.
        ("moving", "i4"),  # All bits are set if it may move, and else none.
        ("heat_change", "i1"),  # What its sight adds to heat.
        ("team", "u1"),
        ("on_turn", "?"),
    ],
    align=True,
)
_modes = on_the_stack(_MODE, FROZEN + 1)


@inline
def perceive_block(world: KernelArgs, first: int, envs: int) -> None:
    agents, places, modes = new_agent_list(), new_places(), _modes()
    _fill_modes(world, modes)
    listed, most, with_absent = list_active_agents(world, first, envs, agents, places)
    for i in range(listed if world.rules.lazy_squares else 0):
        cast_square(world, agents[i].e, agents[i].a, agents[i].square)
    for i in range(SQUARES_AHEAD):
        agents[listed + i].corner = agents[listed + i].square = 0
        prefetch(world.squares, agents[i].square)
    for i in range(_HEAT_AHEAD):
        _prefetch_heat(world, agents[i].corner)
    while with_absent:  # This runs while the first prefetches are under way.
        i, with_absent = pop(with_absent)
        _observe_absent_hiders(world, first + i)
    for i in range(listed):
        prefetch(world.squares, agents[i + SQUARES_AHEAD].square)
        _prefetch_heat(world, agents[i + _HEAT_AHEAD].corner)
        _observe_alone(world, agents[i], cell_of(places[i]), modes[agents[i].mode])
    for i in range(listed if world.rules.tiled_heat else 0):
        row, col = unpack(cell_of(places[i]))
        mark_dirty(world, agents[i].e, agents[i].a, row, col)
    add_visible_pairs(world, agents, places, listed, most)


@inline
def _prefetch_heat(world: KernelArgs, corner: int) -> None:
    """Prefetches the heat of a square. It goes down a diagonal, as a row may span two cache lines."""
    stride = world.heat.strides[2]
    for row in range(SQUARE_SIDE):
        prefetch(world.flat_heat, corner + row * stride + 7 * row // 6)


@inline
def _fill_modes(world: KernelArgs, modes: Any) -> None:
    for i in range(FROZEN + 1):
        mode, team, on_turn = modes[i], i & 1, (i & ON_TURN) // ON_TURN
        speed = world.rules.hider_speed if team == HIDERS else world.rules.seeker_speed
        mode.team, mode.on_turn = team, on_turn > 0
        mode.cone = 0 if i == FROZEN else world.square_cones[team, 0]
        mode.heat_change = on_turn if team == HIDERS else -on_turn
        mode.moving = -on_turn if speed else 0


@inline
def _observe_alone(world: KernelArgs, agent: Any, cell: int, mode: Any) -> None:
    """The planes are written in their order, as some spill into the next."""
    rules, e, a = world.rules, signed(agent.e), signed(agent.a)
    team, (row, col), stored = signed(mode.team), unpack(cell), world.squares[agent.square]
    walls = believed = stored.walls
    entries = agent.entries | shares_of(stored)
    in_view = mode.cone & (world.square_cones[team, world.agents[e, a].facing] if rules.turn_part else -1)
    boxes = square(world.box_cells, e, REAL, row, col) if rules.boxes else 0
    if boxes:
        in_view &= ~square_shadows(world.quarter_shadows, walls | boxes)
    seen, around = stored.sight & in_view, surroundings(world.squares, agent.square, in_view)
    store_rows(world.sight, (e, a, 0), around)

    known_boxes = square(world.box_cells, e, 1 + a, row, col) if rules.boxes else 0
    if rules.movable_boxes and mode.on_turn and (boxes | known_boxes) & seen:
        remember_boxes(world, e, a, 1 + a)
        known_boxes = square(world.box_cells, e, 1 + a, row, col)
    believed |= known_boxes
    spots = square(world.terrain, world.games[e].map, SPOTS, row, col) if rules.spots else 0

    store_first_planes(world.obs, (e, a, 0), around)
    unchanged, at = boxes | (spots if team == SEEKERS else 0), (e, a, HEAT_PLANE * SQUARE_CELLS)
    add_and_copy_heat(
        world.flat_heat,
        agent.corner,
        world.obs,
        at,
        world.heat.strides[2],
        around,
        unchanged,
        mode.heat_change,
    )
    if rules.boxes:
        store_square(world.obs, (e, a, rules.boxes_plane * SQUARE_CELLS), known_boxes)
    if rules.spots:
        store_square(world.obs, (e, a, rules.spots_plane * SQUARE_CELLS), spots)
    if rules.locks_plane or rules.objects_plane:
        write_marks(world, e, team, a, (row - SQUARE_RADIUS, col - SQUARE_RADIUS, SQUARE_SIDE, SQUARE_SIDE))
    write_packed_vector(world, e, team, a, cell, entries)
    if world.masks.shape[2] > 9 or rules.yard:
        write_mask(world, e, team, a, mode.on_turn)
    else:
        write_step_mask(world, e, a, believed, mode.moving)


@inline
def _observe_absent_hiders(world: KernelArgs, e: int) -> None:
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
