"""What agents remember: boxes, heat and flares."""

from slow_rules.game_types import HIDERS, SEEKERS
from slow_rules.slow_geometry import minus, reachable, square


def distance_key(cell, origin):
    """The key that sorts cells by straight-line distance, and then in reading order."""
    return sum(part**2 for part in minus(cell, origin)), cell


def nearest_first(cells, origin):
    return sorted(cells, key=lambda cell: distance_key(cell, origin))


def look(game, team):
    for memory, agent in {agent.memory: agent for agent in game.teams[team]}.items():
        sight = game.shared_sight(agent)
        _remember_boxes(game, memory, sight)
        free = sight & game.free_cells(game.boxes)
        opponents = [opponent.place for opponent in game.seen_in(sight, 1 - team)]
        if team == SEEKERS:
            memory.warm(free - game.map_cells.spots, -1)
            memory.mark(opponents, 10)
        else:
            memory.warm(free, 1)
            for place in opponents:
                memory.warm(reachable(game.free_cells(memory.boxes), place, game.rules.seeker_speed), 2)
        game.happened["heat at its floor"] += any(memory.heat[cell] == -128 for cell in free)
        game.happened["heat at its ceiling"] += any(memory.heat[cell] == 127 for cell in free)


def _remember_boxes(game, memory, sight):
    for index, box in game.boxes.items():
        if box.cells & sight:
            memory.boxes[index] = box
        elif index in memory.boxes and memory.boxes[index].cells & sight:
            del memory.boxes[index]
            game.happened["box forgotten"] += 1


def notice_flare(game, cell):
    for memory, team in {agent.memory: agent.team for agent in game.on_map()}.items():
        lit = square(cell, 2) & game.free_cells(memory.boxes)
        if team == HIDERS:
            memory.warm(lit, 2)
        else:
            memory.mark(lit, 1)


def list_flares(game, cells):
    for agent in game.agents:
        agent.listed_flares = nearest_first(cells, agent.place)[: game.rules.nearest]
