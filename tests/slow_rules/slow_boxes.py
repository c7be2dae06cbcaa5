"""The rules for pushing, pulling and locking boxes."""

from typing import NamedTuple

from slow_rules.game_types import HIDERS, SEEKERS, Agent, box_at, covered
from slow_rules.slow_geometry import minus, plus


class BoxMove(NamedTuple):
    agent: Agent
    verb: str
    box: int
    way: tuple


def lockable(boxes, agent, side):
    index = box_at(boxes, plus(agent.place, side))
    return index is not None and boxes[index].lock in (None, agent.team)


def box_move_of(game, boxes, agent, verb, side):
    """Return the push or pull, or None if it is impossible among `boxes`. Other agents are ignored."""
    movers = HIDERS if game.preparation else SEEKERS
    if agent.team != movers or not game.plain_speed(agent.team) or not lockable(boxes, agent, side):
        return None
    index = box_at(boxes, plus(agent.place, side))
    way = side if verb == "push" else minus((0, 0), side)
    others = {other: box for other, box in boxes.items() if other != index}
    room = game.map_cells.floor - game.map_cells.spots - covered(others)
    fits = boxes[index].shifted(way).cells <= room
    can_follow = plus(agent.place, way) in game.walkable_cells(agent.team, others)
    return BoxMove(agent, verb, index, way) if fits and can_follow else None


def lock_boxes(game, uses):
    """If several teammates lock one box in the same turn, its lock is toggled only once."""
    turned = {
        box_at(game.boxes, plus(agent.place, side)): agent.team
        for agent, (verb, side) in uses.items()
        if verb == "lock" and lockable(game.boxes, agent, side)
    }
    for index, team in turned.items():
        box = game.boxes[index]
        game.boxes[index] = box._replace(lock=team if box.lock is None else None)
        game.happened["lock" if box.lock is None else "unlock"] += 1


def move_boxes(game, uses):
    tried = [box_move_of(game, game.boxes, agent, *use) for agent, use in uses.items() if use[0] != "lock"]
    possible = [box_move for box_move in tried if box_move]

    def together(a, b):
        return (a.box, a.way) == (b.box, b.way)

    def box_goal(box_move):
        return game.boxes[box_move.box].shifted(box_move.way).cells

    def meets_agent(box_move):
        movers = [other.agent for other in possible if together(box_move, other)]
        return any(agent.place in box_goal(box_move) for agent in game.on_map() if agent not in movers)

    def clash(a, b):
        onto = box_goal(a) & (box_goal(b) | {plus(b.agent.place, b.way)})
        return not together(a, b) and (a.box == b.box or onto)

    left = [box_move for box_move in possible if not meets_agent(box_move)]
    contested = [a for a in left if any(clash(a, b) or clash(b, a) for b in left)]
    done = [a for a in left if not any(together(a, b) for b in contested)]
    moved = {box_move.box: game.boxes[box_move.box].shifted(box_move.way) for box_move in done}
    game.boxes.update(moved)
    for box_move in done:
        box_move.agent.place = plus(box_move.agent.place, box_move.way)
    game.happened.update(box_move.verb for box_move in done)
    game.happened.update(
        {
            "box stopped by the unknown": len(tried) - len(possible),
            "box stopped by an agent": len(possible) - len(left),
            "box contested": len(contested),
            "box moved together": len(done) - len(moved),
        }
    )
