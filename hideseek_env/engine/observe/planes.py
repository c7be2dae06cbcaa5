"""The planes of an observation: a window round the agent, or the whole map.

They are written in their order. What spills past a plane's end is overwritten by the next, or by the vector.
"""

from typing import Any

from hideseek_env.engine.compiler.frame_simd import add_and_copy_heat, copy_heat, store_window
from hideseek_env.engine.compiler.intrinsics import fill, load_word, pop, signed, store_word
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import members, memory_owner, on_map, place, spread_layer
from hideseek_env.engine.observe.sight import Sensed, load_frame, new_frame
from hideseek_env.engine.shortcuts import observes_heat_at_once
from hideseek_env.engine.state import HIDERS, OPPONENT_PLANE, SIGHT_PLANE, SPOTS, WALL_PLANE, WALLS

Area = tuple[int, int, int, int]  # Top, left, height, width.


@inline
def write_planes(
    world: KernelArgs, e: int, team: int, a: int, corner: int, heat_change: int, sensed: Sensed
) -> None:
    """Writes all planes, with no other agent in them. The frame begins at `world.flat_heat[corner]`."""
    rules, (frames, at, known_boxes, heated) = world.rules, sensed
    if rules.self_plane:  # Only `observation="map"` has that plane.
        _write_map(world, e, team, a)
    else:
        cells, stride, skip = rules.window**2, world.heat.strides[2], rules.radius - rules.window // 2
        _write_window(world, e, a, WALL_PLANE, frames, at)
        _write_window(world, e, a, SIGHT_PLANE, frames, at + rules.frame_words)
        fill(world.obs, (e, a, OPPONENT_PLANE * cells), 2 * cells, 0)
        index, corner = (e, a, rules.heat_plane * cells), corner + skip * (stride + 1)
        if observes_heat_at_once(world):
            add_and_copy_heat(world.obs, index, world.flat_heat, corner, stride, heated[0], heat_change)
        elif rules.heat:
            copy_heat(world.obs, index, world.flat_heat, corner, stride, rules.window, rules.window)
        if rules.boxes:
            _write_window(world, e, a, rules.boxes_plane, known_boxes, 0)
        if rules.spots:
            (row, col), spots = place(world, e, a), new_frame()
            load_frame(world, world.terrain, world.games[e].map, SPOTS, row, col, spots)
            _write_window(world, e, a, rules.spots_plane, spots, 0)
    if rules.locks_plane or rules.objects_plane:
        _write_locks_and_objects(world, e, team, a)


@inline
def _write_window(world: KernelArgs, e: int, a: int, plane: int, frames: Any, at: int) -> None:
    rules, index = world.rules, (e, a, plane * world.rules.window**2)
    store_window(world.obs, index, frames, at, rules.row_bytes, 2 * rules.radius + 1, rules.window)


@inline
def rewrite_heat(world: KernelArgs, e: int, team: int, a: int) -> None:
    """Writes the heat plane, and leaves the entries after it as they are."""
    top, left, height, width = _area(world, e, a)
    at, corner = world.rules.heat_plane * height * width, (e, memory_owner(world, team, a), top, left)
    following = load_word(world.obs, (e, a, at + height * width))
    copy_heat(world.obs, (e, a, at), world.heat, corner, world.heat.strides[2], height, width)
    store_word(world.obs, (e, a, at + height * width), following)


@helper
def _write_map(world: KernelArgs, e: int, team: int, a: int) -> None:
    """The whole map as the agent knows it."""
    rules, area, game_map = world.rules, _area(world, e, a), world.games[e].map
    cells, owner, first = rules.rows * rules.cols, memory_owner(world, team, a), members(world, team)[0]
    obs = world.obs[e]
    spread_layer(world, world.terrain, game_map, WALLS, obs, a, WALL_PLANE * cells)
    fill(obs, (a, SIGHT_PLANE * cells), 3 * cells, 0)
    if rules.heat:
        rewrite_heat(world, e, team, a)
    if rules.boxes:
        spread_layer(world, world.box_cells, e, 1 + owner, obs, a, rules.boxes_plane * cells)
    if rules.spots:
        spread_layer(world, world.terrain, game_map, SPOTS, obs, a, rules.spots_plane * cells)
    observers = on_map(world, e, team) if rules.shared_sight else 1 << (a - first)
    while observers:
        member, observers = pop(observers)
        row, col = place(world, e, first + member)
        for i in range(2 * rules.radius + 1):
            seen = signed(world.sight[e, first + member, i])
            while seen:
                j, seen = pop(seen)
                _mark(world, e, a, SIGHT_PLANE, area, row - rules.radius + i, col - rules.radius + j, 1)
    row, col = place(world, e, a)
    fill(obs, (a, rules.self_plane * cells), cells, 0)
    _mark(world, e, a, rules.self_plane, area, row, col, 1)


@inline
def _area(world: KernelArgs, e: int, a: int) -> Area:
    rules, (row, col) = world.rules, place(world, e, a)
    if rules.self_plane:
        return rules.margin, rules.margin, rules.rows, rules.cols
    return row - rules.window // 2, col - rules.window // 2, rules.window, rules.window


@inline
def _mark(world: KernelArgs, e: int, a: int, plane: int, area: Area, row: int, col: int, value: int) -> None:
    top, left, height, width = area
    if 0 <= row - top < height and 0 <= col - left < width:
        world.obs[e, a, (plane * height + row - top) * width + col - left] = value


@inline
def mark_at_offset(world: KernelArgs, e: int, a: int, plane: int, down: int, right: int, value: int) -> None:
    """Raises an entry of a plane to `value`, which is 0 or 1."""
    (row, col), (top, left, height, width) = place(world, e, a), _area(world, e, a)
    row, col = row + down - top, col + right - left
    if 0 <= row < height and 0 <= col < width:
        world.obs[e, a, (plane * height + row) * width + col] |= value


@inline
def mark_team(world: KernelArgs, e: int, a: int, plane: int, team: int, marked: int) -> None:
    """Marks a set of a team's members in one of the agent's planes."""
    while marked:
        member, marked = pop(marked)
        row, col = place(world, e, members(world, team)[0] + member)
        _mark(world, e, a, plane, _area(world, e, a), row, col, 1)


@helper
def _write_locks_and_objects(world: KernelArgs, e: int, team: int, a: int) -> None:
    rules, area = world.rules, _area(world, e, a)
    cells = area[2] * area[3]
    if rules.locks_plane:
        fill(world.obs, (e, a, rules.locks_plane * cells), cells, 0)
        for lock, value in ((1 + team, 1), (2 - team, 2)):  # Where memories overlap, the other team's shows.
            for index in range(rules.boxes):
                box = world.boxes[e, 1 + memory_owner(world, team, a), index]
                if box.lock == lock:
                    for row in range(box.top, box.top + box.height):
                        for col in range(box.left, box.left + box.width):
                            _mark(world, e, a, rules.locks_plane, area, row, col, value)
    if rules.objects_plane:
        fill(world.obs, (e, a, rules.objects_plane * cells), cells, 0)
        for index in range(world.games[e].objects):
            hidden = world.objects[e, index]
            if hidden.found or (team == HIDERS and world.games[e].preparation):
                _mark(world, e, a, rules.objects_plane, area, hidden.row, hidden.col, 1)
