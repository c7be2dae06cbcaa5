"""Flares: hiders give away roughly where they are, to everyone."""

from typing import Any

from hideseek_env.engine.grid import is_free, place
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.rng import draw
from hideseek_env.engine.observe.heat import expect_flare, heat_from_flare
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.state import FLARE_RANGE, WALLS
from hideseek_env.engine.compiler.intrinsics import count, has, lowest, pop, prefetch, scratch, signed, store_word

_NONE = 1 << 62


@inline
def may_shoot(world: Bundle, e: int, a: int) -> bool:
    """Whether a hider's last flare will have burnt out when this tick ends."""
    game = world.games[e]
    return not game.preparation and world.agents[e, a].flare_ends <= game.tick + 1


@inline
def call_for_flares(world: Bundle, e: int, chosen: int) -> tuple[bool, int]:
    """Once the clock has advanced: whether any flare may change, and the set of hiders that shoot."""
    game = world.games[e]
    if world.rules.chosen_flares:
        return True, chosen & game.present
    if game.tick < game.next_flares:
        return False, 0
    game.next_flares = game.tick + world.rules.flare_interval
    return True, game.present


@inline
def tend_flares(world: Bundle, first: int, envs: int, shooters: Any) -> None:
    """For a block of envs, each with its set of `shooters`. Each pass asks for the memory of the next."""
    rest = envs
    while rest:
        i, rest = pop(rest)
        for a in range(world.rules.seekers, world.rules.agents):
            row, col = place(world, first + i, a)
            prefetch(world.agents, (first + i, a))
            prefetch(world.terrain, (world.games[first + i].map, WALLS, row, col >> 3))
    rest = envs
    while rest:
        i, rest = pop(rest)
        _burn_out_and_shoot(world, first + i, shooters[i])
    while envs:
        i, envs = pop(envs)
        rest = shooters[lowest(envs)] if envs else 0
        while rest:  # Again for the next env, as a whole block's heat outgrows the nearest cache.
            hider, rest = pop(rest)
            row, col = _flare_of(world, first + lowest(envs), hider)
            expect_flare(world, first + lowest(envs), row, col)
        rest = shooters[i]
        while rest:
            hider, rest = pop(rest)
            row, col = _flare_of(world, first + i, hider)
            heat_from_flare(world, first + i, row, col)


@inline
def _flare_of(world: Bundle, e: int, hider: int) -> tuple[int, int]:
    shooter = world.agents[e, world.rules.seekers + hider]
    return signed(shooter.flare_row), signed(shooter.flare_col)


@inline
def _burn_out_and_shoot(world: Bundle, e: int, shooters: int) -> None:
    game, first = world.games[e], world.rules.seekers
    before = rest = game.burning
    while rest:
        hider, rest = pop(rest)
        if world.agents[e, first + hider].flare_ends <= game.tick:
            game.burning ^= 1 << hider
    if shooters or game.burning != before:
        game.burning |= shooters
        while shooters:
            hider, shooters = pop(shooters)
            _land(world, e, first + hider)
        _list_nearest(world, e)


@inline
def _land(world: Bundle, e: int, a: int) -> None:
    game, agent = world.games[e], world.agents[e, a]
    row, col = place(world, e, a)
    agent.flare_ends = game.tick + world.rules.flare_interval
    while True:  # The hider's own cell is free, so this ends.
        cell = draw(game, (2 * FLARE_RANGE + 1) ** 2)
        agent.flare_row = row - FLARE_RANGE + cell // (2 * FLARE_RANGE + 1)
        agent.flare_col = col - FLARE_RANGE + cell % (2 * FLARE_RANGE + 1)
        if is_free(world, e, agent.flare_row, agent.flare_col):
            expect_flare(world, e, agent.flare_row, agent.flare_col)
            return


@inline
def _list_nearest(world: Bundle, e: int) -> None:
    """Each agent picks the flares that it will observe. Hiders that have left the map see none."""
    rules, game = world.rules, world.games[e]
    rows, cols, nearest = scratch(), scratch(), scratch()
    burning, rest = count(game.burning), game.burning
    for i in range(burning):
        hider, rest = pop(rest)
        rows[i], cols[i] = _flare_of(world, e, hider)
    for a in range(rules.agents):
        if a >= rules.seekers and not has(game.present, a - rules.seekers):
            continue
        row, col = place(world, e, a)
        for slot in range(rules.nearest):
            nearest[slot] = _NONE
        for i in range(burning):
            key = _key((rows[i] - row) ** 2 + (cols[i] - col) ** 2, rows[i], cols[i])
            for slot in range(rules.nearest):
                nearest[slot], key = min(nearest[slot], key), max(nearest[slot], key)
        for slot in range(rules.nearest):
            store_word(world.listed_flares, (e, a, 3 * slot), _as_listed(nearest[slot]))


@inline
def _key(distance: int, row: int, col: int) -> int:
    """Sorts flares by distance, then from the top left, and still says where each is."""
    return (distance << 32) | (row << 16) | col


@inline
def _as_listed(key: int) -> int:
    """The 16-bit (1, row, col) of a key, or zeros for `_NONE`."""
    return (key != _NONE) | (key & 0xFFFF0000) | ((key & 0xFFFF) << 32)
