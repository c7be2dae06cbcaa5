"""Spots: hiding in them, checking them, and hiding objects under them."""

from hideseek_env.engine.compiler.intrinsics import pop
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import in_frame, members, memory_owner, near, place, terrain
from hideseek_env.engine.observe.heat import add_heat
from hideseek_env.engine.rng import draw
from hideseek_env.engine.rules.spawning import TRIES, draw_by_weights, has_weights
from hideseek_env.engine.state import HEAT_OF_CHECK, HIDERS, SEEKERS, SPOTS


@helper
def update_exposed(world: KernelArgs, e: int) -> None:
    game = world.games[e]
    rest = game.exposed = game.present
    while rest:
        hider, rest = pop(rest)
        row, col = place(world, e, world.rules.seekers + hider)
        game.exposed ^= terrain(world, e, SPOTS, row, col, 1) << hider


@inline
def _object_at(world: KernelArgs, e: int, row: int, col: int) -> int:
    for index in range(world.games[e].objects):
        if world.objects[e, index].row == row and world.objects[e, index].col == col:
            return index
    return -1


@helper
def mask_spots(world: KernelArgs, e: int, team: int, a: int, at: int) -> None:
    """Unmasks, from `at` on, the spots in reach and in sight: to check, or to hide an object under."""
    if world.agents[e, a].cooldown or (team == HIDERS and world.games[e].objects == world.rules.objects):
        return
    row, col = place(world, e, a)
    radius, reach = world.rules.radius, world.target_index.shape[0] // 2
    for i in range(2 * reach + 1):
        spots = terrain(world, e, SPOTS, row - reach + i, col - reach, 2 * reach + 1)
        while spots:
            j, spots = pop(spots)
            target = world.target_index[i, j]
            if target >= 0 and in_frame(world.sight[e, a], radius, i - reach, j - reach):
                taken = team == HIDERS and _object_at(world, e, row - reach + i, col - reach + j) >= 0
                world.masks[e, a, at + target] = not taken


@inline
def _target(world: KernelArgs, e: int, a: int) -> tuple[int, int]:
    target = world.checked_actions[e, a, world.rules.use_part] - 1 - world.rules.box_uses
    row, col = place(world, e, a)
    return row + world.targets[target, 0], col + world.targets[target, 1]


@helper
def check_spots(world: KernelArgs, e: int, seekers: int) -> tuple[int, int]:
    """A set of seekers check their spots. Returns the set of hiders, and the number of objects, found."""
    hiders = objects = 0
    while seekers:
        a, seekers = pop(seekers)
        row, col = _target(world, e, a)
        world.agents[e, a].cooldown = world.rules.cooldown
        add_heat(world, e, memory_owner(world, SEEKERS, a), row, col, 1, HEAT_OF_CHECK)
        index = _object_at(world, e, row, col)
        if index >= 0 and not world.objects[e, index].found:
            world.objects[e, index].found = True
            objects += 1
        inside = near(world, e, HIDERS, row, col, 0) if world.rules.capture else 0
        hiders |= inside
        while inside:
            hider, inside = pop(inside)
            world.agents[e, world.rules.seekers + hider].caught_by |= 1 << a
    return hiders, objects


@helper
def hide_objects(world: KernelArgs, e: int, hiders: int) -> None:
    """A set of hiders hide an object each. If too few are left, the spots nearest the top left get them."""
    first = members(world, HIDERS)[0]
    while hiders:
        best, rest = 1 << 62, hiders
        while rest:
            hider, rest = pop(rest)
            row, col = _target(world, e, first + hider)
            best = min(best, (row << 16 | col) << 6 | hider)
        hiders ^= 1 << (best & 63)
        world.agents[e, first + (best & 63)].cooldown = world.rules.cooldown
        _put_object(world, e, best >> 22, (best >> 6) & 0xFFFF)


@inline
def _put_object(world: KernelArgs, e: int, row: int, col: int) -> None:
    game = world.games[e]
    if game.objects < world.rules.objects and _object_at(world, e, row, col) < 0:
        hidden = world.objects[e, game.objects]
        hidden.row, hidden.col, hidden.found = row, col, False
        game.objects += 1


@helper
def hiding_is_done(world: KernelArgs, e: int) -> bool:
    """Whether all objects are hidden, and every hider is back at its start."""
    for a in range(world.rules.seekers, world.rules.agents):
        if place(world, e, a) != (world.agents[e, a].start_row, world.agents[e, a].start_col):
            return False
    return world.games[e].objects == world.rules.objects


@helper
def end_hiding(world: KernelArgs, e: int) -> None:
    """The objects left go under random spots, and the hiders leave the map."""
    game = world.games[e]
    for _ in range(TRIES * world.rules.objects if has_weights(world, e) else 0):
        if game.objects < world.rules.objects:
            row, col = draw_by_weights(world, e)
            _put_object(world, e, row, col)
    while game.objects < world.rules.objects:
        spot = draw(game, world.spot_counts[game.map])
        _put_object(world, e, world.spot_places[game.map, spot, 0], world.spot_places[game.map, spot, 1])
    game.present = game.exposed = 0
