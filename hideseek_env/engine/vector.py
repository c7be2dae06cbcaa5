"""The short vector that ends an observation. `Layout` names its entries, in this order."""

from .board import distance_key, members, on_map, place
from .bundle import Bundle
from .jit import helper, inline
from .state import FARTHEST_OFFSET, HIDERS, SEEKERS
from .words import count, fill, pop


@inline
def _share(part: int, whole: int) -> int:
    return 255 * max(part, 0) // max(whole, 1)


@inline
def team_entries(world: Bundle, e: int, team: int) -> tuple[int, int, int]:
    """Clock, flare timer and what is left to find: the same for a whole team."""
    rules, game = world.rules, world.games[e]
    clock = _share(rules.clock - game.tick, rules.clock) if rules.timed else 255
    flares = 0 if rules.chosen_flares else _share(game.next_flares - game.tick, rules.flare_interval)
    return (
        clock,
        min(flares, 255),
        _share(rules.to_find - game.found, rules.to_find) if team == SEEKERS else 0,
    )


@inline
def _write_offset(world: Bundle, e: int, a: int, at: int, present: int, row: int, col: int) -> None:
    world.obs[e, a, at] = present
    world.obs[e, a, at + 1] = min(max(row, -FARTHEST_OFFSET), FARTHEST_OFFSET) + FARTHEST_OFFSET
    world.obs[e, a, at + 2] = min(max(col, -FARTHEST_OFFSET), FARTHEST_OFFSET) + FARTHEST_OFFSET


@inline
def write_vector(
    world: Bundle, e: int, team: int, a: int, entries: tuple[int, int, int], opponents: int
) -> None:
    rules, at = world.rules, world.rules.vector_start
    row, col = place(world, e, a)
    world.obs[e, a, at] = world.row_shares[row]
    world.obs[e, a, at + 1] = world.col_shares[col]
    world.obs[e, a, at + 2] = team
    world.obs[e, a, at + 3], world.obs[e, a, at + 4], world.obs[e, a, at + 5] = entries
    at += 6
    fill(world.obs, (e, a, at), 6 * rules.nearest, FARTHEST_OFFSET)
    for slot in range(2 * rules.nearest):
        world.obs[e, a, at + 3 * slot] = 0
    for slot in range(min(count(world.games[e].burning), rules.nearest)):
        shooter = world.agents[e, rules.seekers + world.agents[e, a].flares[slot]]
        _write_offset(world, e, a, at + 3 * slot, 1, shooter.flare_row - row, shooter.flare_col - col)
    at += 3 * rules.nearest
    if opponents:
        _write_opponents(world, e, team, a, at, opponents)
    at += 3 * rules.nearest
    if at < world.obs.shape[2]:
        _write_optional(world, e, team, a, at)


@helper
def _write_opponents(world: Bundle, e: int, team: int, a: int, at: int, unlisted: int) -> None:
    row, col = place(world, e, a)
    first = members(world, 1 - team)[0]
    for slot in range(min(count(unlisted), world.rules.nearest)):
        best, rest = 1 << 62, unlisted
        while rest:
            member, rest = pop(rest)
            other_row, other_col = place(world, e, first + member)
            best = min(best, distance_key(other_row - row, other_col - col) << 6 | member)
        unlisted ^= 1 << (best & 63)
        other_row, other_col = place(world, e, first + (best & 63))
        _write_offset(world, e, a, at + 3 * slot, 1, other_row - row, other_col - col)


@helper
def _write_optional(world: Bundle, e: int, team: int, a: int, at: int) -> None:
    rules, game, agent = world.rules, world.games[e], world.agents[e, a]
    row, col = place(world, e, a)
    fill(world.obs, (e, a, at), world.obs.shape[2] - at, 0)
    if rules.preparation:
        world.obs[e, a, at] = (255 * game.preparation + rules.preparation - 1) // rules.preparation
        at += 1
    if rules.turn_part:
        world.obs[e, a, at] = world.offsets[agent.facing, 0] + 1
        world.obs[e, a, at + 1] = world.offsets[agent.facing, 1] + 1
        at += 2
    if rules.sprint:
        world.obs[e, a, at] = _share(agent.stamina + 0, rules.sprint)
        at += 1
    if rules.cooldown:
        world.obs[e, a, at] = _share(agent.cooldown + 0, rules.cooldown)
        at += 1
    if rules.objects:
        hiding = team == HIDERS
        world.obs[e, a, at] = _share(rules.objects - game.objects, rules.objects) if hiding else 0
        _write_offset(world, e, a, at + 1, 1, agent.start_row - row, agent.start_col - col)
        at += 4
    if rules.signals:
        _write_signals(world, e, team, a, at)
        at += 4 * rules.nearest
    if rules.messages:
        first = members(world, team)[0]
        mates = on_map(world, e, team) & ~(1 << (a - first))
        while mates:
            mate, mates = pop(mates)
            if world.agents[e, first + mate].message:
                world.obs[e, a, at + world.agents[e, first + mate].message - 1] = 1


@inline
def _write_signals(world: Bundle, e: int, team: int, a: int, at: int) -> None:
    """The nearest rooms that seekers have signalled: the offset of each middle, and whether it is this one."""
    row, col = place(world, e, a)
    game_map, last = world.games[e].map, -1
    for slot in range(at, at + 4 * world.rules.nearest, 4):
        best = 1 << 62
        room = 0
        for seeker in range(world.rules.seekers if team == HIDERS else 0):
            signal = world.agents[e, seeker].signal + 0
            key = distance_key(
                world.middles[game_map, signal, 0] - row, world.middles[game_map, signal, 1] - col
            )
            key = 2 * key + (world.rooms[game_map, row, col] != signal)  # Two rooms may have one middle.
            if signal and last < key < best:
                best, room = key, signal
        last = best
        if room:
            middle = world.middles[game_map, room]
            _write_offset(world, e, a, slot, 1, middle[0] - row, middle[1] - col)
            world.obs[e, a, slot + 3] = world.rooms[game_map, row, col] == room
        else:
            _write_offset(world, e, a, slot, 0, 0, 0)
