"""Pushing, pulling and locking."""

from typing import NamedTuple

from slow_rules.geometry import minus, plus
from slow_rules.pieces import HIDERS, SEEKERS, Agent, box_at, covered


class Shove(NamedTuple):
    agent: Agent
    verb: str
    box: int
    way: tuple


def lockable(boxes, agent, side):
    index = box_at(boxes, plus(agent.place, side))
    return index is not None and boxes[index].lock in (None, agent.team)


def shove_of(game, boxes, agent, verb, side):
    """The push or pull, if it is possible among these boxes, other agents aside."""
    movers = HIDERS if game.preparation else SEEKERS
    if agent.team != movers or not game.plain_speed(agent.team) or not lockable(boxes, agent, side):
        return None
    index = box_at(boxes, plus(agent.place, side))
    way = side if verb == "push" else minus((0, 0), side)
    others = {other: box for other, box in boxes.items() if other != index}
    room = game.ground.floor - game.ground.spots - covered(others)
    fits = boxes[index].shifted(way).cells <= room
    can_follow = plus(agent.place, way) in game.footing(agent.team, others)
    return Shove(agent, verb, index, way) if fits and can_follow else None


def lock_boxes(game, uses):
    """Team mates who lock one box at once turn its lock once."""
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
    tried = [shove_of(game, game.boxes, agent, *use) for agent, use in uses.items() if use[0] != "lock"]
    possible = [shove for shove in tried if shove]

    def together(a, b):
        return (a.box, a.way) == (b.box, b.way)

    def box_goal(shove):
        return game.boxes[shove.box].shifted(shove.way).cells

    def meets_agent(shove):
        crew = [other.agent for other in possible if together(shove, other)]
        return any(agent.place in box_goal(shove) for agent in game.on_map() if agent not in crew)

    def clash(a, b):
        onto = box_goal(a) & (box_goal(b) | {plus(b.agent.place, b.way)})
        return not together(a, b) and (a.box == b.box or onto)

    left = [shove for shove in possible if not meets_agent(shove)]
    contested = [a for a in left if any(clash(a, b) or clash(b, a) for b in left)]
    done = [a for a in left if not any(together(a, b) for b in contested)]
    moved = {shove.box: game.boxes[shove.box].shifted(shove.way) for shove in done}
    game.boxes.update(moved)
    for shove in done:
        shove.agent.place = plus(shove.agent.place, shove.way)
    game.happened.update(shove.verb for shove in done)
    game.happened.update(
        {
            "box stopped by the unknown": len(tried) - len(possible),
            "box stopped by an agent": len(possible) - len(left),
            "box contested": len(contested),
            "box moved together": len(done) - len(moved),
        }
    )
