"""Random maps, rules and play, drawn from a `random.Random`."""

import numpy as np

import hideseek_env as hs
from slow_rules.game_types import covered
from slow_rules.slow_geometry import apart, plus, rectangle


def random_map(rng, rows, cols, boxes=0, spots=0, yard=False, density=None):
    density = rng.choice([0, 0.1, 0.2, 0.3]) if density is None else density
    walls = np.array([[rng.random() < density for _ in range(cols)] for _ in range(rows)])
    walls[0, 0] = False
    floor = sorted(map(tuple, np.argwhere(~walls).tolist()))
    free, placed = set(floor), []
    for _ in range(boxes):
        corner = rng.choice(floor)
        box = (*corner, *plus(corner, (rng.choice([0, 0, 1, 2]), rng.choice([0, 0, 1, 2]))))
        if rectangle(*box) < free:
            free -= rectangle(*box)
            placed.append(box)
    outside = ~walls & (np.arange(cols) >= cols - rng.randint(1, 2)) & yard
    inside = [cell for cell in sorted(free) if not outside[cell]]
    line = rng.randrange(cols), rng.randrange(rows)
    return hs.GameMap(
        walls,
        seekers=rng.choices(sorted(free), k=rng.randint(0, 2)),
        hiders=rng.choices(inside, k=rng.randint(0, 3)) if inside else [],
        boxes=placed,
        spots=rng.sample(inside, min(spots, len(inside))),
        doorways=[(row, col) for row, col in floor if col == line[0] or row == line[1]],
        yard=outside,
    )


def plain_rules(rng):
    """Rules with none of the optional mechanics."""
    return {
        "seekers": rng.randint(1, 3),
        "hiders": rng.randint(1, 4),
        "spawn": rng.choice(["map", "random"]),
        "turns": rng.choice(["simultaneous", "alternating"]),
        "clock": rng.choice([None, 5, 12, 25]),
        "max_steps": rng.choice([None, None, 12, 20]),
        "flare_interval": rng.choice([1, 2, 3, 10]),
        "nearest": rng.choice([1, 2, 3, 3, 8]),
    }


def mixed_rules(rng):
    def sometimes(*values, probability=0.35, otherwise=0):
        return rng.choice(values) if rng.random() < probability else otherwise

    rules = plain_rules(rng) | {
        "seeker_vision": rng.choice([0, 1, 2, 3, 3, 4, 5]),
        "hider_vision": rng.choice([0, 1, 2, 2, 3, 4]),
        "seeker_speed": sometimes(0, 2, 3, otherwise=1),
        "hider_speed": sometimes(0, 2, 3, otherwise=1),
        "window": rng.choice([1, 3, 5, 7, 7, 9, 11]),
        "observation": rng.choice(["flat", "flat", "planes", "map"]),
        "capture": rng.choice(["touch", "touch", "adjacent", "sight", "none"]),
        "reward": sometimes("sight", otherwise="catch"),
        "tick_reward": rng.choice([-1.0, 0.0, -0.25]),
        "catch_reward": rng.choice([20.0, 1.5]),
        "timeout_reward": rng.choice([0.0, -3.0]),
        "preparation": sometimes(1, 4, 8, probability=0.5),
        "reach": rng.choice([0.0, 1.0, 1.5, 2.3, 4.0]),
        "cooldown": sometimes(1, 3),
        "objects": sometimes(1, 2, 3, probability=0.2),
        "view_angle": rng.choice([1.0, 45.0, 90.0, 120.0, 180.0, 270.0, 360.0]),
        "sprint": sometimes(1, 3),
        "messages": sometimes(1, 3, 64),
        "flares": rng.random() < 0.8,
        "movable_boxes": rng.random() < 0.7,
    }
    rules |= {name: rng.random() < 0.35 for name in ("facing", "signals", "shared_sight")}
    rules["chosen_flares"] = rules["flares"] and rng.random() < 0.35
    rules["locks"] = rules["movable_boxes"] and rng.random() < 0.5
    return rules


def random_scenario(rng, rules, sides=(4, 10), boxes=(0, 4), spots=(0, 5), density=None, yards=0.3):
    """Return a scenario with these rules and one to three maps that they can be played on."""
    rules = dict(rules)
    if rules.get("objects"):
        rules["reward"], spots = "catch", [rules["objects"] + 3]
    if not 1 <= rules.get("seeker_speed", 1) <= 7:
        rules["sprint"] = 0
    boxes, spots = rng.choice(boxes), rng.choice(spots)
    while True:
        shapes = [[rng.randint(*sides), rng.randint(*sides)] for _ in range(rng.choice([1, 1, 2, 3]))]
        if sides[0] <= 4 and rng.random() < 0.1:
            shapes[0] = rng.sample([1, 2 * sides[1]], 2)
        maps = [random_map(rng, *shape, boxes, spots, rng.random() < yards, density) for shape in shapes]
        if all(_has_room(each, rules) for each in maps):
            return hs.load_scenario(maps[0], map=maps, **rules)


def _has_room(game_map, rules):
    inside = np.count_nonzero(game_map.spawnable & ~game_map.yard)
    return inside > max(rules["seekers"], 3) and len(game_map.spots) >= rules.get("objects", 0)


def random_action(rng, game, agent, menu, masks):
    """Choose mostly legal options, often toward a box or an opponent, and sometimes an illegal one."""
    action = []
    for part, options in menu.items():
        numbers = [number for number, is_open in enumerate(masks[part]) if is_open]
        if rng.random() < 0.1:
            numbers = range(len(options))
        elif part == "use":
            numbers = numbers[1:] if numbers[1:] and rng.random() < 0.7 else [0]
        elif part == "move" and rng.random() < 0.4 and (goals := _goals(game, agent)):
            distances = [min(apart(plus(agent.place, options[n]), goal) for goal in goals) for n in numbers]
            numbers = [
                n for n, distance in zip(numbers, distances, strict=True) if distance == min(distances)
            ]
        action.append(rng.choice(numbers))
    return action


def _goals(game, agent):
    if game.preparation and game.objects:
        return [agent.start]
    if game.rules.movable_boxes and game.boxes:
        return sorted(covered(game.boxes))[:4]
    return [opponent.place for opponent in game.on_map(1 - agent.team)][-2:]


def random_actions(rng, referee):
    return [
        [
            random_action(rng, game, agent, referee.menu, own)
            for agent, own in zip(game.agents, masks, strict=True)
        ]
        for game, masks in zip(referee.games, referee.masks, strict=True)
    ]
