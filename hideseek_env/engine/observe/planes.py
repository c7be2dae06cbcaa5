"""The planes of an observation: a window round the agent, or the whole map.

Rows are written eight cells at a time, in order. What spills past a row's end is overwritten by the
next row, the next plane, and at last the vector.
"""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import (
    add_bytes,
    fill,
    load_word,
    max_bytes,
    min_bytes,
    pop,
    repeated,
    signed,
    spread,
    store_word,
)
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import bits, members, memory_owner, place
from hideseek_env.engine.state import (
    HEAT_PLANE,
    HIDERS,
    MATE_PLANE,
    OBSERVED_HEAT,
    OPPONENT_PLANE,
    SIGHT_PLANE,
    SPOTS,
    WALL_PLANE,
    WALLS,
)

Area = tuple[int, int, int, int]  # Top, left, height, width.


@helper
def write_planes(
    world: KernelArgs,
    e: int,
    team: int,
    a: int,
    area: Area,
    seen: Any,
    radius: int,
    opponents: int,
    mates: int,
) -> None:
    """`seen` is a frame of this radius round the agent. With a radius of -1, the caller marks sight."""
    top, left, height, width = area
    if 8 < width <= 16:  # A copy in which the compiler knows that a row is two words.
        _write_planes(world, e, team, a, (top, left, height, min(width, 16)), seen, radius, opponents, mates)
    else:
        _write_planes(world, e, team, a, area, seen, radius, opponents, mates)


@inline
def _write_planes(
    world: KernelArgs,
    e: int,
    team: int,
    a: int,
    area: Area,
    seen: Any,
    radius: int,
    opponents: int,
    mates: int,
) -> None:
    top, left, height, width = area
    cells = height * width
    _write_layer(world, e, a, WALL_PLANE, area, world.terrain, world.games[e].map, WALLS)
    if radius >= 0:
        skip = radius - height // 2
        for i in range(height):
            for j in range(0, width, 8):
                store_word(
                    world.obs, (e, a, SIGHT_PLANE * cells + i * width + j), spread(seen[skip + i] >> skip + j)
                )
    else:
        fill(world.obs, (e, a, SIGHT_PLANE * cells), cells, 0)
    fill(world.obs, (e, a, OPPONENT_PLANE * cells), 2 * cells, 0)
    _mark_team(world, e, a, OPPONENT_PLANE, area, 1 - team, opponents)
    _mark_team(world, e, a, MATE_PLANE, area, team, mates)
    owner = memory_owner(world, team, a)
    for i in range(height):
        for j in range(0, width, 8):
            heat = load_word(world.heat, (e, owner, top + i, left + j))
            heat = min_bytes(max_bytes(heat, repeated(-OBSERVED_HEAT)), repeated(OBSERVED_HEAT))
            store_word(
                world.obs,
                (e, a, HEAT_PLANE * cells + i * width + j),
                add_bytes(heat, repeated(OBSERVED_HEAT)),
            )
    if world.rules.boxes:
        _write_layer(world, e, a, world.rules.boxes_plane, area, world.box_cells, e, 1 + owner)
    if world.rules.spots:
        _write_layer(world, e, a, world.rules.spots_plane, area, world.terrain, world.games[e].map, SPOTS)
    if world.rules.locks_plane | world.rules.objects_plane:
        write_marks(world, e, team, a, area)


@inline
def _write_layer(
    world: KernelArgs, e: int, a: int, plane: int, area: Area, layers: Any, owner: int, layer: int
) -> None:
    top, left, height, width = area
    for i in range(height):
        for j in range(0, width, 8):
            cells = bits(layers, owner, layer, top + i, left + j, min(width, 8))
            store_word(world.obs, (e, a, (plane * height + i) * width + j), spread(cells))


@inline
def mark(world: KernelArgs, e: int, a: int, plane: int, area: Area, row: int, col: int, value: int) -> None:
    top, left, height, width = area
    if 0 <= row - top < height and 0 <= col - left < width:
        world.obs[e, a, (plane * height + row - top) * width + col - left] = value


@inline
def _mark_team(world: KernelArgs, e: int, a: int, plane: int, area: Area, team: int, marked: int) -> None:
    while marked:
        member, marked = pop(marked)
        row, col = place(world, e, members(world, team)[0] + member)
        mark(world, e, a, plane, area, row, col, 1)


@helper
def write_marks(world: KernelArgs, e: int, team: int, a: int, area: Area) -> None:
    rules, cells = world.rules, area[2] * area[3]
    if rules.locks_plane:
        fill(world.obs, (e, a, rules.locks_plane * cells), cells, 0)
        for lock, value in ((1 + team, 1), (2 - team, 2)):  # Where memories overlap, the other team's shows.
            for index in range(rules.boxes):
                box = world.boxes[e, 1 + memory_owner(world, team, a), index]
                if box.lock == lock:
                    for row in range(box.top, box.top + box.height):
                        for col in range(box.left, box.left + box.width):
                            mark(world, e, a, rules.locks_plane, area, row, col, value)
    if rules.objects_plane:
        fill(world.obs, (e, a, rules.objects_plane * cells), cells, 0)
        for index in range(world.games[e].objects):
            hidden = world.objects[e, index]
            if hidden.found or (team == HIDERS and world.games[e].preparation):
                mark(world, e, a, rules.objects_plane, area, hidden.row, hidden.col, 1)


@helper
def write_map_planes(
    world: KernelArgs, e: int, team: int, a: int, observers: int, opponents: int, mates: int
) -> None:
    """The whole map as the agent knows it, with the sight of a set of its team's members."""
    rules = world.rules
    area = (rules.margin, rules.margin, rules.rows, rules.cols)
    write_planes(world, e, team, a, area, world.sight[e, a], -1, opponents, mates)
    while observers:
        member, observers = pop(observers)
        observer = members(world, team)[0] + member
        row, col = place(world, e, observer)
        for i in range(2 * rules.radius + 1):
            seen = signed(world.sight[e, observer, i])
            while seen:
                j, seen = pop(seen)
                mark(world, e, a, SIGHT_PLANE, area, row - rules.radius + i, col - rules.radius + j, 1)
    row, col = place(world, e, a)
    fill(world.obs, (e, a, rules.self_plane * rules.rows * rules.cols), rules.rows * rules.cols, 0)
    mark(world, e, a, rules.self_plane, area, row, col, 1)
