"""Flares: hiders give away roughly where they are, to everyone."""

from .board import awake, distance_key, is_free, members, mind, place
from .bundle import Bundle
from .chance import draw
from .heat import heat_from_flare
from .jit import helper, inline
from .state import FLARE_RANGE, HIDERS, SEEKERS
from .words import pop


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
        for team in (SEEKERS, HIDERS):
            _watch(world, e, team, shooters)


@inline
def _land(world: Bundle, e: int, a: int) -> None:
    game, agent = world.games[e], world.agents[e, a]
    row, col = place(world, e, a)
    agent.flare_ends = game.tick + world.rules.flare_interval
    while True:  # The hider's own cell is free, so this ends.
        cell = draw(game, (2 * FLARE_RANGE + 1) ** 2)
        agent.flare_row = row - FLARE_RANGE + cell // (2 * FLARE_RANGE + 1)
        agent.flare_col = col - FLARE_RANGE + cell % (2 * FLARE_RANGE + 1)
        if is_free(world, e, agent.flare_row + 0, agent.flare_col + 0):
            return


@inline
def _watch(world: Bundle, e: int, team: int, shooters: int) -> None:
    """The team takes the new flares into its heat, and each member picks the nearest to observe."""
    first, hiders = members(world, team)[0], world.rules.seekers
    watchers = awake(world, e, team)
    new = shooters
    while watchers:
        member, watchers = pop(watchers)
        a = first + member
        while new:
            hider, new = pop(new)
            shooter = world.agents[e, hiders + hider]
            heat_from_flare(
                world, e, team, mind(world, team, a), shooter.flare_row + 0, shooter.flare_col + 0
            )
        if not world.rules.shared_sight:
            new = shooters
        row, col = place(world, e, a)
        unlisted = world.games[e].burning
        for slot in range(world.rules.nearest):
            best, rest = 1 << 62, unlisted
            while rest:
                hider, rest = pop(rest)
                shooter = world.agents[e, hiders + hider]
                best = min(best, distance_key(shooter.flare_row - row, shooter.flare_col - col) << 6 | hider)
            world.agents[e, a].flares[slot] = best & 63
            unlisted &= ~(1 << (best & 63))
