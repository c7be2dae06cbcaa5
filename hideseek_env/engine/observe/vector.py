"""The short vector that ends an observation. `Layout` names its entries, in this order."""

from hideseek_env.engine.grid import distance_key, members, on_map, place, unpack
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.square_simd import store_offsets
from hideseek_env.engine.state import FARTHEST_OFFSET, HIDERS
from hideseek_env.engine.rules.votes import PLAYER_ENTRIES, meet, tally_votes
from hideseek_env.engine.compiler.intrinsics import count, fill, pop, signed, store_word


@inline
def share(part: int, whole: int) -> int:
    return 255 * max(part, 0) // max(whole, 1)


@inline
def shared_entries(world: Bundle, e: int) -> tuple[int, int]:
    """For each team, as a word's bytes 2 to 5: role, clock, flare timer and what is left to find."""
    rules, game = world.rules, world.games[e]
    clock = share_by(rules.clock - game.tick, rules.per_clock) if rules.timed else 255
    timers = clock << 24 | min(share_by(game.next_flares - game.tick, rules.per_flare_timer), 255) << 32
    remaining = 255 if rules.respawn else share_by(rules.to_find - game.found, rules.per_find)
    return timers | remaining << 40, timers | HIDERS << 16


@inline
def share_by(part: int, per_part: float) -> int:
    """`share` without a division. The addend keeps the rounding of a float away from whole numbers."""
    return int((max(part, 0) + 0.5 / 255) * per_part)


@inline
def _write_offset(world: Bundle, e: int, a: int, at: int, present: int, row: int, col: int) -> None:
    world.obs[e, a, at] = present
    world.obs[e, a, at + 1] = min(max(row, -FARTHEST_OFFSET), FARTHEST_OFFSET) + FARTHEST_OFFSET
    world.obs[e, a, at + 2] = min(max(col, -FARTHEST_OFFSET), FARTHEST_OFFSET) + FARTHEST_OFFSET


@inline
def write_vector(world: Bundle, e: int, team: int, a: int, cell: int, entries: int) -> None:
    """All but the opponents in sight, whose list is left empty. `entries` has the first six, a byte each."""
    rules, at, (row, col) = world.rules, world.rules.vector_start, unpack(cell)
    store_word(world.obs, (e, a, at), entries)
    at += 6
    if rules.nearest == 3:  # The list of flares has empty slots to spare, which begin that of opponents.
        store_offsets(world.obs, (e, a, at), world.listed_flares, (e, a, 0), cell)
        world.obs[e, a, at + 16] = world.obs[e, a, at + 17] = FARTHEST_OFFSET
    else:
        flares = world.listed_flares[e, a]
        for i in range(0, 3 * rules.nearest, 3):
            present = signed(flares[i])
            _write_offset(
                world, e, a, at + i, present, (flares[i + 1] - row) * present, (flares[i + 2] - col) * present
            )
            _write_offset(world, e, a, at + 3 * rules.nearest + i, 0, 0, 0)
    if rules.longer_vector:
        _write_optional(world, e, team, a, at + 6 * rules.nearest)


@inline
def list_opponents(world: Bundle, e: int, team: int, a: int, unlisted: int) -> None:
    (row, col), at = place(world, e, a), world.rules.vector_start + 6 + 3 * world.rules.nearest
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
        world.obs[e, a, at] = share(agent.stamina, rules.sprint)
        at += 1
    if rules.cooldown:
        world.obs[e, a, at] = share(agent.cooldown, rules.cooldown)
        at += 1
    if rules.objects:
        hiding = team == HIDERS
        world.obs[e, a, at] = share(rules.objects - game.objects, rules.objects) if hiding else 0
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
        at += rules.messages
    if rules.vote_part:
        world.obs[e, a, at] = world.labels[e, a]
        end = at + 1 + PLAYER_ENTRIES * rules.agents
        for slot in range(at + 1, end, PLAYER_ENTRIES):
            _write_offset(world, e, a, slot, 0, 0, 0)
            world.obs[e, a, slot + 3] = world.obs[e, a, slot + 4] = 1
        meet(world, e, team, a, at + 1)
        tally_votes(world, e, a, end)


@inline
def _write_signals(world: Bundle, e: int, team: int, a: int, at: int) -> None:
    """The nearest signalled rooms: the offset of each one's middle, and whether the agent is in it."""
    row, col = place(world, e, a)
    game_map, last = world.games[e].map, -1
    for slot in range(at, at + 4 * world.rules.nearest, 4):
        best = 1 << 62
        room = 0
        for seeker in range(world.rules.seekers if team == HIDERS else 0):
            signal = signed(world.agents[e, seeker].signal)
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
