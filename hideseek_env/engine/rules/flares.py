"""Flares: hiders give away roughly where they are, to everyone."""

from hideseek_env.engine.compiler.intrinsics import (
    count,
    has,
    pop,
    scratch,
    signed,
    store_word,
)
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import is_free, place
from hideseek_env.engine.observe.heat import heat_from_flare
from hideseek_env.engine.rng import draw
from hideseek_env.engine.state import FLARE_RANGE

_NONE = 1 << 62


@inline
def may_shoot(world: KernelArgs, e: int, a: int) -> bool:
    """Whether a hider's last flare will have burnt out when this tick ends."""
    game = world.games[e]
    return not game.preparation and world.agents[e, a].flare_ends <= game.tick + 1


@inline
def flare_shooters(world: KernelArgs, e: int, chosen: int) -> tuple[bool, int]:
    """Once the clock has advanced: whether any flare may change, and the set of hiders that shoot."""
    game = world.games[e]
    if world.rules.chosen_flares:
        return True, chosen & game.present
    if game.tick < game.next_flares:
        return False, 0
    game.next_flares = game.tick + world.rules.flare_interval
    return True, game.present


@inline
def add_flare_heat(world: KernelArgs, e: int, shooters: int) -> None:
    """Everyone's heat takes in the flares that these hiders have just shot."""
    while shooters:
        hider, shooters = pop(shooters)
        row, col = flare_of(world, e, hider)
        heat_from_flare(world, e, row, col)


@inline
def flare_of(world: KernelArgs, e: int, hider: int) -> tuple[int, int]:
    shooter = world.agents[e, world.rules.seekers + hider]
    return signed(shooter.flare_row), signed(shooter.flare_col)


@inline
def burn_out_and_shoot(world: KernelArgs, e: int, shooters: int) -> None:
    """Old flares go out, and each of the shooters' lands on a free cell near it."""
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
def _land(world: KernelArgs, e: int, a: int) -> None:
    game, agent = world.games[e], world.agents[e, a]
    row, col = place(world, e, a)
    agent.flare_ends = game.tick + world.rules.flare_interval
    while True:  # The hider's own cell is free, so this ends.
        cell = draw(game, (2 * FLARE_RANGE + 1) ** 2)
        agent.flare_row = row - FLARE_RANGE + cell // (2 * FLARE_RANGE + 1)
        agent.flare_col = col - FLARE_RANGE + cell % (2 * FLARE_RANGE + 1)
        if is_free(world, e, agent.flare_row, agent.flare_col):
            return


@inline
def _list_nearest(world: KernelArgs, e: int) -> None:
    """Each agent picks the flares that it will observe. Hiders that have left the map see none."""
    rules, game = world.rules, world.games[e]
    rows, cols, nearest = scratch(), scratch(), scratch()
    burning, rest = count(game.burning), game.burning
    for i in range(burning):
        hider, rest = pop(rest)
        rows[i], cols[i] = flare_of(world, e, hider)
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
    """A number that sorts flares by distance and then from the top left, and that holds the flare's cell."""
    return (distance << 32) | (row << 16) | col


@inline
def _as_listed(key: int) -> int:
    """The 16-bit (1, row, col) of a key, or zeros for `_NONE`."""
    return (key != _NONE) | (key & 0xFFFF0000) | ((key & 0xFFFF) << 32)
