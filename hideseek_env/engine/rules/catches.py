"""Catches, and what they pay."""

import numpy as np

from hideseek_env.engine.grid import in_frame, members, mind, near, place
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.observe.heat import note_warmed
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.observe.masks import close_mask
from hideseek_env.engine.rules.moves import flood
from hideseek_env.engine.compiler.cell_simd import eight_among
from hideseek_env.engine.rules.spawning import draw_return
from hideseek_env.engine.observe.sight import look, members_in_sight
from hideseek_env.engine.rules.spots import update_exposed
from hideseek_env.engine.state import BY_ADJACENCY, BY_SIGHT, BY_TOUCH, HEAT_OF_CATCH, HIDERS, SEEKERS, TRUTH
from hideseek_env.engine.compiler.intrinsics import count, has, pop, scratch


@inline
def catch(world: Bundle, e: int) -> None:
    """Takes out the hiders that any seeker now catches."""
    if world.rules.capture == BY_TOUCH and not _any_touch(world, e):
        return
    caught = 0
    for a in range(members(world, SEEKERS)[1]):
        row, col = place(world, e, a)
        hiders = near(world, e, HIDERS, row, col, 0)
        if world.rules.capture != BY_TOUCH:
            hiders |= _caught_from_afar(world, e, a)
        caught |= hiders
        while hiders:
            hider, hiders = pop(hiders)
            world.agents[e, world.rules.seekers + hider].caught_by |= 1 << a
    if caught:
        take_out(world, e, caught)


@inline
def _any_touch(world: Bundle, e: int) -> bool:
    """A quick test, seldom true in vain. For a few agents, a wide read would wait for their moves."""
    seekers, touching = members(world, SEEKERS)[1], 0
    if world.rules.agents <= 4:
        for a in range(seekers):
            for other in range(seekers, world.rules.agents):
                touching |= world.cells[e, a] == world.cells[e, other]
        return touching != 0
    for first in range(seekers, world.rules.agents, 8):
        touching |= eight_among(world.cells, (e, first), (e, 0), seekers) << (first - seekers)
    return (touching & world.games[e].present) != 0


@helper
def _caught_from_afar(world: Bundle, e: int, a: int) -> int:
    row, col = place(world, e, a)
    radius = 1 if world.rules.capture == BY_ADJACENCY else world.rules.radius
    nearby = near(world, e, HIDERS, row, col, radius) & world.games[e].exposed
    if nearby and world.rules.capture == BY_SIGHT:
        look(world, e, SEEKERS, a, radius)
        return members_in_sight(world, e, a, HIDERS, radius)
    caught = 0
    if nearby:
        adjacent = scratch()
        flood(world, e, SEEKERS, TRUTH, row, col, 1, adjacent)
        while nearby:
            hider, nearby = pop(nearby)
            hider_row, hider_col = place(world, e, world.rules.seekers + hider)
            caught |= in_frame(adjacent, 1, hider_row - row, hider_col - col) << hider
    return caught


@helper
def take_out(world: Bundle, e: int, caught: int) -> None:
    rules, game = world.rules, world.games[e]
    if not rules.respawn:
        game.free &= ~caught
        game.present &= ~caught
        game.exposed &= ~caught
    game.found += count(caught)
    game.caught_any = game.has_catches = True
    if not rules.sight_reward:
        pay_seekers(world, e, rules.catch_reward * count(caught))
    while caught:
        hider, caught = pop(caught)
        world.rewards[e, rules.seekers + hider] -= 1.0 if rules.sight_reward else rules.catch_reward
        row, col = place(world, e, rules.seekers + hider)
        for a in range(rules.seekers):
            note_warmed(world, e, mind(world, SEEKERS, a), row, col)
            world.heat[e, mind(world, SEEKERS, a), row, col] = HEAT_OF_CATCH
        if rules.respawn:
            _bring_back(world, e, rules.seekers + hider)


@helper
def _bring_back(world: Bundle, e: int, a: int) -> None:
    """What the hider had chosen to do was for another place, so it is masked."""
    draw_return(world, e, a)
    close_mask(world, e, a)
    update_exposed(world, e)


@inline
def pay_seekers(world: Bundle, e: int, amount: float) -> None:
    world.games[e].score += amount
    for a in range(world.rules.seekers):
        world.rewards[e, a] += amount


@inline
def pay(world: Bundle, e: int, amount: float) -> None:
    """Pays each seeker an amount, and each free hider the opposite."""
    seekers, free, paid = members(world, SEEKERS)[1], world.games[e].free, np.float32(amount)
    world.games[e].score += amount
    for a in range(seekers):
        world.rewards[e, a] += paid
    for hider in range(world.rules.agents - seekers):
        world.rewards[e, seekers + hider] -= paid * np.float32(has(free, hider))


@helper
def any_hider_seen(world: Bundle, e: int) -> bool:
    """Whether a hider is in a seeker's sight, or was caught in this tick."""
    for a in range(world.rules.seekers):
        look(world, e, SEEKERS, a, world.rules.radius)
        if members_in_sight(world, e, a, HIDERS, world.rules.radius):
            return True
    return world.games[e].caught_any
