"""Each agent's heatmap: signed bytes, changed eight cells at a time."""

from hideseek_env.engine.compiler.intrinsics import (
    add_bytes,
    fill,
    in_bytes,
    load_word,
    pop,
    scratch,
    spread,
    store_word,
)
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import bits, members, on_map, place, terrain
from hideseek_env.engine.rules.moves import flood, within_a_step
from hideseek_env.engine.state import (
    FLARE_RANGE,
    HEAT_OF_DANGER,
    HEAT_OF_FLARE,
    HEAT_OF_HIDER,
    HIDERS,
    SEEKERS,
    TILE_COLS,
    TILE_ROWS,
    WALLS,
)


@inline
def add_heat(world: KernelArgs, e: int, owner: int, row: int, col: int, cells: int, amount: int) -> None:
    """Adds to those of the eight cells from (row, col) on that `cells` has a bit for."""
    index = (e, owner, row, col)
    store_word(world.heat, index, add_bytes(load_word(world.heat, index), in_bytes(spread(cells), amount)))


@inline
def set_heat(world: KernelArgs, e: int, owner: int, row: int, col: int, cells: int, value: int) -> None:
    index, chosen = (e, owner, row, col), spread(cells)
    store_word(
        world.heat, index, load_word(world.heat, index) & ~in_bytes(chosen, 255) | in_bytes(chosen, value)
    )


@inline
def mark_dirty(world: KernelArgs, e: int, owner: int, row: int, col: int) -> None:
    """Records that cells within the margin's width of this one need clearing at the next reset."""
    if world.rules.tiled_heat:
        margin = world.rules.margin
        world.dirty_tiles[e, owner, (row - margin) // TILE_ROWS] |= 1 << (col - margin) // TILE_COLS


@helper
def clear_heat(world: KernelArgs, e: int) -> None:
    if not world.rules.tiled_heat:
        fill(world.heat, (e, 0, 0, 0), world.heat[e].size, 0)
        return
    rules, margins = world.rules, 2 * world.rules.margin
    for owner in range(rules.agents):
        for band in range(world.dirty_tiles.shape[2]):
            tiles, world.dirty_tiles[e, owner, band] = world.dirty_tiles[e, owner, band], 0
            while tiles:
                tile, tiles = pop(tiles)
                top, left = band * TILE_ROWS, tile * TILE_COLS
                width = min(TILE_COLS, rules.cols - left) + margins
                for row in range(top, min(top + TILE_ROWS, rules.rows) + margins):
                    fill(world.heat, (e, owner, row, left), width, 0)


@inline
def heat_from_opponents(world: KernelArgs, e: int, team: int, owner: int, seen: int) -> None:
    first = members(world, 1 - team)[0]
    while seen:
        member, seen = pop(seen)
        row, col = place(world, e, first + member)
        mark_dirty(world, e, owner, row, col)
        if team == SEEKERS:
            world.heat[e, owner, row, col] = HEAT_OF_HIDER
        elif world.rules.seeker_speed == 1:
            reached = within_a_step(world, e, SEEKERS, 1 + owner, row, col)
            for i in range(3):
                add_heat(world, e, owner, row - 1 + i, col - 1, reached >> 3 * i & 7, HEAT_OF_DANGER)
        else:
            _warm_reach(world, e, owner, row, col)


@helper
def _warm_reach(world: KernelArgs, e: int, owner: int, row: int, col: int) -> None:
    speed, reached = world.rules.seeker_speed, scratch()
    flood(world, e, SEEKERS, 1 + owner, row, col, speed, reached)
    for i in range(2 * speed + 1):
        for j in range(0, 2 * speed + 1, 8):
            add_heat(world, e, owner, row - speed + i, col - speed + j, reached[i] >> j, HEAT_OF_DANGER)


@inline
def heat_from_flare(world: KernelArgs, e: int, row: int, col: int) -> None:
    """Takes a new flare into every heatmap that is in use."""
    rules, side, top, left = world.rules, 2 * FLARE_RANGE + 1, row - FLARE_RANGE, col - FLARE_RANGE
    free = scratch()
    for i in range(side):
        free[i] = terrain(world, e, WALLS, top + i, left, side) ^ ((1 << side) - 1)
    for team in range(2):
        first, owners = members(world, team)[0], 1 if rules.shared_sight else on_map(world, e, team)
        while owners:
            member, owners = pop(owners)
            a = first + member
            mark_dirty(world, e, a, row, col)
            for i in range(side):
                cells = free[i]
                if rules.boxes:
                    cells &= ~bits(world.box_cells, e, 1 + a, top + i, left, side)
                if team == HIDERS:
                    add_heat(world, e, a, top + i, left, cells, HEAT_OF_DANGER)
                else:
                    set_heat(world, e, a, top + i, left, cells, HEAT_OF_FLARE)
