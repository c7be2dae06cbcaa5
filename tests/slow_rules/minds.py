"""What agents remember: boxes, heat and flares."""

from slow_rules.geometry import minus, reachable, square
from slow_rules.pieces import HIDERS, SEEKERS


def remoteness(cell, origin):
    """By straight-line distance, and then in reading order."""
    return sum(part**2 for part in minus(cell, origin)), cell


def nearest_first(cells, origin):
    return sorted(cells, key=lambda cell: remoteness(cell, origin))


def look(game, team):
    for mind, agent in {agent.mind: agent for agent in game.teams[team]}.items():
        sight = game.shared_sight(agent)
        _remember_boxes(game, mind, sight)
        free = sight & game.free_cells(game.boxes)
        opponents = [opponent.place for opponent in game.seen_in(sight, 1 - team)]
        if team == SEEKERS:
            mind.warm(free - game.ground.spots, -1)
            mind.mark(opponents, 10)
        else:
            mind.warm(free, 1)
            for place in opponents:
                mind.warm(reachable(game.free_cells(mind.boxes), place, game.rules.seeker_speed), 2)
        game.happened["heat at its floor"] += any(mind.heat[cell] == -128 for cell in free)
        game.happened["heat at its ceiling"] += any(mind.heat[cell] == 127 for cell in free)


def _remember_boxes(game, mind, sight):
    for index, box in game.boxes.items():
        if box.cells & sight:
            mind.boxes[index] = box
        elif index in mind.boxes and mind.boxes[index].cells & sight:
            del mind.boxes[index]
            game.happened["box lost from mind"] += 1


def notice_flare(game, cell):
    for mind, team in {agent.mind: agent.team for agent in game.on_map()}.items():
        lit = square(cell, 2) & game.free_cells(mind.boxes)
        if team == HIDERS:
            mind.warm(lit, 2)
        else:
            mind.mark(lit, 1)


def list_flares(game, cells):
    for agent in game.agents:
        agent.listed_flares = nearest_first(cells, agent.place)[: game.rules.nearest]
