"""Each agent's heatmap: signed bytes, changed eight cells at a time."""

from typing import Any

from .board import bits, blockers, members, mind, place, terrain
from .bundle import Bundle
from .jit import helper, inline
from .moves import flood
from .state import (
    FLARE_RANGE,
    HEAT_OF_DANGER,
    HEAT_OF_FLARE,
    HEAT_OF_HIDER,
    HEAT_TILE,
    HIDERS,
    SEEKERS,
    SPOTS,
    TRUTH,
    WALLS,
)
from .words import (
    add_bytes,
    count,
    fill,
    has,
    in_bytes,
    load_word,
    pop,
    prefetch,
    scratch,
    spread,
    store_word,
)

_PATCHES_AHEAD = 6


@inline
def add_heat(world: Bundle, e: int, owner: int, row: int, col: int, cells: int, amount: int) -> None:
    """Adds to those of the eight cells from (row, col) on that `cells` has a bit for."""
    index = (e, owner, row, col)
    store_word(world.heat, index, add_bytes(load_word(world.heat, index), in_bytes(spread(cells), amount)))


@inline
def set_heat(world: Bundle, e: int, owner: int, row: int, col: int, cells: int, value: int) -> None:
    index, chosen = (e, owner, row, col), spread(cells)
    store_word(
        world.heat, index, load_word(world.heat, index) & ~in_bytes(chosen, 255) | in_bytes(chosen, value)
    )


@inline
def note_warmed(world: Bundle, e: int, owner: int, row: int, col: int) -> None:
    """Records that cells within the margin's width of this one need clearing at the next reset."""
    if world.rules.tiled_heat:
        world.warmed[e, owner, row // HEAT_TILE, col // HEAT_TILE] = True


@helper
def level_heat(world: Bundle, e: int) -> None:
    if not world.rules.tiled_heat:
        fill(world.heat, (e, 0, 0, 0), world.heat[e].size, 0)
        return
    margin, rows, cols = world.rules.margin, world.heat.shape[2], world.heat.shape[3]
    for owner in range(world.rules.agents):
        for i in range(world.warmed.shape[2]):
            for j in range(world.warmed.shape[3]):
                if world.warmed[e, owner, i, j]:
                    world.warmed[e, owner, i, j] = False
                    left, right = max(j * HEAT_TILE - margin, 0), min((j + 1) * HEAT_TILE + margin, cols)
                    for row in range(max(i * HEAT_TILE - margin, 0), min((i + 1) * HEAT_TILE + margin, rows)):
                        fill(world.heat, (e, owner, row, left), right - left, 0)


@inline
def heat_from_sight(world: Bundle, e: int, team: int, a: int, owner: int, seen: Any, radius: int) -> None:
    """Cools for a seeker, and warms for a hider, the free cells of a frame round the agent."""
    row, col = place(world, e, a)
    top, left, side = row - radius, col - radius, 2 * radius + 1
    note_warmed(world, e, owner, row, col)
    for i in range(side):
        cells = seen[i] & ~blockers(world, e, WALLS, TRUTH, top + i, left, side)
        if team == SEEKERS and world.rules.spots:  # Sight does not show a spot to be empty.
            cells &= ~terrain(world, e, SPOTS, top + i, left, side)
        if cells or side <= 8:
            for j in range(0, side, 8):
                add_heat(world, e, owner, top + i, left + j, cells >> j, -1 if team == SEEKERS else 1)


@helper
def heat_from_opponents(world: Bundle, e: int, team: int, owner: int, seen: int) -> None:
    first = members(world, 1 - team)[0]
    reached = scratch()
    while seen:
        member, seen = pop(seen)
        row, col = place(world, e, first + member)
        note_warmed(world, e, owner, row, col)
        if team == SEEKERS:
            world.heat[e, owner, row, col] = HEAT_OF_HIDER
            continue
        speed = world.rules.seeker_speed
        flood(world, e, SEEKERS, 1 + owner, row, col, speed, reached)
        for i in range(2 * speed + 1):
            for j in range(0, 2 * speed + 1, 8):
                add_heat(world, e, owner, row - speed + i, col - speed + j, reached[i] >> j, HEAT_OF_DANGER)


@inline
def heat_from_flares(world: Bundle, e: int, shooters: int) -> None:
    """Takes the new flares of a set of hiders into every heatmap that is in use."""
    rules, side, flares = world.rules, 2 * FLARE_RANGE + 1, count(shooters)
    tops, lefts, frees = scratch(), scratch(), scratch()
    for flare in range(flares):
        hider, shooters = pop(shooters)
        shooter = world.agents[e, rules.seekers + hider]
        tops[flare], lefts[flare] = shooter.flare_row - FLARE_RANGE, shooter.flare_col - FLARE_RANGE
        frees[flare] = 0
        for i in range(side):
            walls = terrain(world, e, WALLS, tops[flare] + i, lefts[flare], side)
            frees[flare] |= (walls ^ ((1 << side) - 1)) << 8 * i
    # Far from an agent, its heat is in no cache. So it is asked for some agents ahead.
    ahead = 1 + _PATCHES_AHEAD // max(flares, 1)
    for a in range(-ahead, rules.agents):
        for flare in range(flares if a + ahead < rules.agents else 0):
            for i in range(side):
                prefetch(world.heat, (e, a + ahead, tops[flare] + i, lefts[flare]))
        team = int(a >= rules.seekers)
        gone = (
            team == HIDERS and not rules.shared_sight and not has(world.games[e].present, a - rules.seekers)
        )
        if a < 0 or gone or mind(world, team, a) != a:
            continue
        for flare in range(flares):
            top, left = tops[flare], lefts[flare]
            note_warmed(world, e, a, top + FLARE_RANGE, left + FLARE_RANGE)
            for i in range(side):
                cells = frees[flare] >> 8 * i
                if rules.boxes:
                    cells &= ~bits(world.box_cells, e, 1 + a, top + i, left, side)
                if team == HIDERS:
                    add_heat(world, e, a, top + i, left, cells, HEAT_OF_DANGER)
                else:
                    set_heat(world, e, a, top + i, left, cells, HEAT_OF_FLARE)
