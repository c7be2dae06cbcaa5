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
from .words import add_bytes, fill, has, load_word, pop, prefetch, scratch, spread, store_word


@inline
def add_heat(world: Bundle, e: int, owner: int, row: int, col: int, cells: int, amount: int) -> None:
    """Adds to those of the eight cells from (row, col) on that `cells` has a bit for."""
    index = (e, owner, row, col)
    store_word(world.heat, index, add_bytes(load_word(world.heat, index), spread(cells) * (amount & 255)))


@inline
def set_heat(world: Bundle, e: int, owner: int, row: int, col: int, cells: int, value: int) -> None:
    index, chosen = (e, owner, row, col), spread(cells)
    store_word(world.heat, index, load_word(world.heat, index) & ~(chosen * 255) | chosen * (value & 255))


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
def prepare_flare(world: Bundle, e: int, row: int, col: int) -> None:
    """Asks for the heat round a flare all at once: far from an agent, it is in no cache."""
    for a in range(world.rules.agents):
        for i in range(-FLARE_RANGE, FLARE_RANGE + 1):
            prefetch(world.heat, (e, a, row + i, col))


@inline
def heat_from_flare(world: Bundle, e: int, row: int, col: int) -> None:
    """Takes a flare into every heatmap that is in use."""
    rules, top, left, side = world.rules, row - FLARE_RANGE, col - FLARE_RANGE, 2 * FLARE_RANGE + 1
    free = scratch()
    for i in range(side):
        free[i] = terrain(world, e, WALLS, top + i, left, side) ^ ((1 << side) - 1)
    for a in range(rules.agents):
        team = int(a >= rules.seekers)
        if mind(world, team, a) != a:
            continue
        if team == HIDERS and not rules.shared_sight and not has(world.games[e].present, a - rules.seekers):
            continue
        note_warmed(world, e, a, row, col)
        for i in range(side):
            cells = (
                free[i] & ~bits(world.box_cells, e, 1 + a, top + i, left, side) if rules.boxes else free[i]
            )
            if team == HIDERS:
                add_heat(world, e, a, top + i, left, cells, HEAT_OF_DANGER)
            else:
                set_heat(world, e, a, top + i, left, cells, HEAT_OF_FLARE)
