"""After a step or a reset: every agent looks, remembers, and gets its observation and mask.

A team's heat and memory of boxes change only when its turn comes, so once a tick through every API.
"""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import fill, has, load_word, pop, scratch, signed, store_word
from hideseek_env.engine.compiler.kernel import helper
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import awake, bits, members, on_map, place
from hideseek_env.engine.observe.heat import heat_from_opponents, heat_from_sight
from hideseek_env.engine.observe.masks import write_mask
from hideseek_env.engine.observe.planes import write_map_planes, write_planes
from hideseek_env.engine.observe.sight import look, members_in_sight
from hideseek_env.engine.observe.vector import write_vector
from hideseek_env.engine.rules.boxes import remember_boxes
from hideseek_env.engine.state import HIDERS


@helper
def perceive(world: KernelArgs, e: int) -> None:
    for team in range(2):
        if world.rules.shared_sight:
            _perceive_together(world, e, team)
        else:
            _perceive_alone(world, e, team)


@helper
def _perceive_alone(world: KernelArgs, e: int, team: int) -> None:
    radius, (first, end) = world.rules.radius, members(world, team)
    observers, on_turn = awake(world, e, team), has(world.games[e].turn, team) > 0
    for a in range(first, end):
        if not has(observers, a - first):
            perceive_nothing(world, e, team, a)
            continue
        look(world, e, team, a, radius)
        opponents = world.sees[e, a] = members_in_sight(world, e, a, 1 - team, radius)
        mates = members_in_sight(world, e, a, team, radius)
        if on_turn:
            if world.rules.movable_boxes:
                remember_boxes(world, e, a, 1 + a)
            heat_from_sight(world, e, team, a, a, world.sight[e, a], radius)
            heat_from_opponents(world, e, team, a, opponents)
        _write_observation(world, e, team, a, world.sight[e, a], 1 << (a - first), opponents, mates)
        write_mask(world, e, team, a, on_turn)


@helper
def _write_observation(
    world: KernelArgs, e: int, team: int, a: int, seen: Any, observers: int, opponents: int, mates: int
) -> None:
    if world.rules.self_plane:
        write_map_planes(world, e, team, a, observers, opponents, mates)
    else:
        row, col = place(world, e, a)
        half = world.rules.window_radius
        area = (row - half, col - half, 2 * half + 1, 2 * half + 1)
        write_planes(world, e, team, a, area, seen, world.rules.radius, opponents, mates)
    write_vector(world, e, team, a, opponents)


@helper
def perceive_nothing(world: KernelArgs, e: int, team: int, a: int) -> None:
    """A caught hider observes zeros. Anyone else who is blind still observes what it knows."""
    world.sees[e, a] = 0
    if world.rules.vote_part:
        world.met[e, a] = 0
    fill(world.sight, (e, a, 0), world.sight.strides[1], 0)
    write_mask(world, e, team, a, False)
    if team == HIDERS and not has(world.games[e].free, a - world.rules.seekers):
        fill(world.obs, (e, a, 0), world.obs.shape[2], 0)
    else:
        _write_observation(world, e, team, a, world.sight[e, a], 0, 0, 0)


@helper
def _perceive_together(world: KernelArgs, e: int, team: int) -> None:
    """The team pools its sight in a layer of bits, so that a cell seen by several counts once."""
    radius, (first, end) = world.rules.radius, members(world, team)
    side = 2 * radius + 1
    observers, on_turn = awake(world, e, team), has(world.games[e].turn, team) > 0
    seen = scratch().view(world.sight.dtype)
    opponents, rest = 0, observers
    while rest:
        member, rest = pop(rest)
        a = first + member
        look(world, e, team, a, radius)
        world.sees[e, a] = members_in_sight(world, e, a, 1 - team, radius)
        opponents |= world.sees[e, a]
        row, col = place(world, e, a)
        top, left = row - radius, col - radius
        for i in range(side):
            seen[i] = world.sight[e, a, i] & ~bits(world.pooled_sight, e, 0, top + i, left, side)
            index = (e, 0, top + i, left >> 3)
            store_word(
                world.pooled_sight,
                index,
                load_word(world.pooled_sight, index) | signed(seen[i]) << (left & 7),
            )
        if on_turn:
            if world.rules.movable_boxes:
                remember_boxes(world, e, a, 1 + first)
            heat_from_sight(world, e, team, a, first, seen, radius)
    if on_turn:
        heat_from_opponents(world, e, team, first, opponents)

    for a in range(first, end):
        if not has(observers, a - first):
            perceive_nothing(world, e, team, a)
            continue
        row, col = place(world, e, a)
        for i in range(side):
            seen[i] = bits(world.pooled_sight, e, 0, row - radius + i, col - radius, side)
        mates = on_map(world, e, team) ^ (1 << (a - first))
        _write_observation(world, e, team, a, seen, observers, opponents, mates)
        write_mask(world, e, team, a, on_turn)

    while observers:
        member, observers = pop(observers)
        row, col = place(world, e, first + member)
        for i in range(side):
            store_word(world.pooled_sight, (e, 0, row - radius + i, (col - radius) >> 3), 0)
