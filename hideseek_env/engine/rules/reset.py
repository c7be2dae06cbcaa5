"""The start of an episode."""

from hideseek_env.engine.compiler.intrinsics import fill
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import place
from hideseek_env.engine.observe.heat import clear_heat
from hideseek_env.engine.rng import draw, random_word
from hideseek_env.engine.rules.boxes import draw_boxes, erase_boxes
from hideseek_env.engine.rules.noise import clear_noises
from hideseek_env.engine.rules.spawning import draw_start
from hideseek_env.engine.rules.spots import end_hiding, update_exposed
from hideseek_env.engine.rules.tick import first_turn
from hideseek_env.engine.rules.votes import shuffle_labels
from hideseek_env.engine.state import HIDERS, SEEKERS


@helper
def reset(world: KernelArgs, e: int) -> None:
    """Map and starts follow from the env's seed and the episode's number, not from earlier play."""
    rules, game = world.rules, world.games[e]
    game.episodes += 1
    game.seed, game.draws = random_word(game.root_seed, game.episodes), 0
    for team in range(2):
        game.team_seeds[team] = random_word(game.seed, -1 - team)
    drawn = _draw_map(world, e)
    game.map = world.pool_slots[drawn if game.chosen_map < 0 else game.chosen_map]
    game.free = game.present = game.exposed = rules.all_hiders
    game.burning = game.tick = game.steps = game.found = game.objects = 0
    game.score, game.over, game.caught_any = 0.0, False, False
    game.preparation, game.next_flares = rules.preparation, rules.flare_interval
    game.turn = first_turn(world, e)
    clear_heat(world, e)
    for layer in range(world.boxes.shape[1]):
        erase_boxes(world, e, layer)
        for index in range(rules.boxes):
            world.boxes[e, layer, index] = world.map_boxes[game.map, index]
        draw_boxes(world, e, layer)

    for a in range(rules.agents):  # A start that is yet to be drawn is (0, 0).
        for axis in range(2):
            world.places[e, a, axis] = world.starts[game.map, a, axis] * rules.map_starts
    for a in range(rules.agents):
        team = SEEKERS if a < rules.seekers else HIDERS
        if not world.places[e, a, 0]:
            draw_start(world, e, team, a)
        row, col = place(world, e, a)
        agent = world.agents[e, a]
        agent.start_row, agent.start_col = row, col
        agent.flare_ends = agent.signal = agent.cooldown = agent.message = 0
        fill(world.listed_flares, (e, a, 0), world.listed_flares.strides[1], 0)
        agent.stamina = rules.sprint if team == SEEKERS else 0
        agent.facing = _toward_middle(world, e, row, col) if rules.turn_part else 0
        agent.room = world.rooms[game.map, row, col] if rules.signals else 0
    if rules.spots:
        update_exposed(world, e)
    if rules.objects and not game.preparation:
        end_hiding(world, e)
    if rules.noise:
        clear_noises(world, e)
    if rules.vote_part:
        shuffle_labels(world, e)


@inline
def _draw_map(world: KernelArgs, e: int) -> int:
    """An index of the pool. It takes one random number with weights or without, as recordings expect."""
    first, last = 0, world.map_counts[1] - 1
    if last < 0:
        return world.map_choices[draw(world.games[e], world.map_counts[0])] + 0
    drawn = draw(world.games[e], 1 << 32) / (1 << 32) * world.map_totals[last]
    while first < last:
        middle = (first + last) // 2
        first, last = (first, middle) if world.map_totals[middle] > drawn else (middle + 1, last)
    return world.map_choices[first] + 0


@inline
def _toward_middle(world: KernelArgs, e: int, row: int, col: int) -> int:
    """North, east, south or west: whichever points most nearly at the middle of the map."""
    shape, margin = world.map_shapes[world.games[e].map], world.rules.margin
    down, right = shape[0] - 1 - 2 * (row - margin), shape[1] - 1 - 2 * (col - margin)
    if abs(down) >= abs(right):
        return 5 if down > 0 else 1
    return 3 if right > 0 else 7
