"""Flares: hiders give away roughly where they are, to everyone."""

from .board import distance_key, is_free, place
from .bundle import Bundle, as_usual
from .chance import draw
from .heat import heat_from_flares
from .jit import helper, inline
from .state import FLARE_RANGE
from .words import count, has, pop, scratch

_TAKEN = 1 << 62


@inline
def may_shoot(world: Bundle, e: int, a: int) -> bool:
    """Whether a hider's last flare will have burnt out when this tick ends."""
    game = world.games[e]
    return not game.preparation and world.agents[e, a].flare_ends <= game.tick + 1


@inline
def tend_flares(world: Bundle, e: int, chosen: int) -> None:
    """Once the clock has advanced, sends up the timed flares, or those of the set of hiders that chose to."""
    game = world.games[e]
    if world.rules.chosen_flares:
        _replace_flares(world, e, chosen & game.present)
    elif game.tick >= game.next_flares:
        game.next_flares = game.tick + world.rules.flare_interval
        _replace_flares(world, e, game.present)


@helper
def _replace_flares(world: Bundle, e: int, shooters: int) -> None:
    if world.usual:
        _burn_out_and_shoot(as_usual(world, 1), e, shooters)
    else:
        _burn_out_and_shoot(world, e, shooters)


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
        rest = shooters
        while rest:
            hider, rest = pop(rest)
            _land(world, e, first + hider)
        heat_from_flares(world, e, shooters)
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
            return


@inline
def _list_nearest(world: Bundle, e: int) -> None:
    """Each agent picks the flares that it will observe. Hiders that have left the map see none."""
    rules, game = world.rules, world.games[e]
    rows, cols, keys = scratch(), scratch(), scratch()
    burning, rest = count(game.burning), game.burning
    for i in range(burning):
        hider, rest = pop(rest)
        shooter = world.agents[e, rules.seekers + hider]
        rows[i], cols[i] = shooter.flare_row, shooter.flare_col
    for a in range(rules.agents):
        if a >= rules.seekers and not has(game.present, a - rules.seekers):
            continue
        (row, col), listed = place(world, e, a), world.agents[e, a].flares
        for i in range(burning):
            keys[i] = distance_key(rows[i] - row, cols[i] - col) << 6 | i
        for slot in range(0, 3 * rules.nearest, 3):
            listed[slot] = listed[slot + 1] = listed[slot + 2] = 0
            if slot < 3 * burning:
                best = _TAKEN
                for i in range(burning):
                    best = min(best, keys[i])
                keys[best & 63] = _TAKEN
                listed[slot], listed[slot + 1], listed[slot + 2] = 1, rows[best & 63], cols[best & 63]
