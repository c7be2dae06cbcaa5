"""`state()` and `compact_state()` of one game, written the slow and obvious way."""

import numpy as np

from hideseek_env.world.global_state import Scene


def share(part, whole):
    return 255 * max(int(part), 0) // whole if whole else 0


def slow_states(world, env):
    """The whole state and the compact state."""
    scene, rules, (rows, cols) = Scene(world, env), world.scenario.rules, world.scenario.shape
    game, places, boxes, objects = scene.game, scene.places(), scene.boxes(), scene.objects()
    most_boxes = max(len(each.boxes) for each in world.scenario.maps)

    def plane(cells):
        marked = np.zeros((rows, cols), np.uint8)
        for cell in cells:
            marked[cell] = 1
        return marked

    def shares(row, col):
        return [share(row, rows - 1), share(col, cols - 1)]

    walls = np.ones((rows, cols), np.uint8)
    walls[: scene.game_map.shape[0], : scene.game_map.shape[1]] = scene.game_map.walls
    seekers = world.scenario.teams[0]
    planes = [walls]
    planes += [plane(cell for a, cell in places.items() if (a >= seekers) == team) for team in (0, 1)]
    if most_boxes:
        planes.append(plane(np.s_[box[0] : box[2] + 1, box[1] : box[3] + 1] for box in boxes.values()))
    if world.layout.plane_index("spots"):
        planes.append(plane(scene.game_map.spots))
    if rules.objects:
        planes.append(plane(cell for cell, found in objects.items() if not found))

    common = []
    for a, agent in enumerate(scene.agents):
        waits = [share(agent["stamina"], rules.sprint), share(agent["cooldown"], rules.cooldown)]
        common += [*shares(*places[a]), 1, agent["facing"], *waits] if a in places else [0] * 6
    common += [boxes[i][4] if i in boxes else 0 for i in range(most_boxes)]
    clock = share(rules.clock - game["tick"], rules.clock) if rules.clock else 255
    common += [clock, share(game["preparation"], rules.preparation), game["turn"]]

    timed_flares = rules.flares and not rules.chosen_flares
    rest = [share(game["next_flares"] - game["tick"], rules.flare_interval) if timed_flares else 0]
    for i in range(most_boxes):
        rest += [*shares(*boxes[i][:2]), *shares(*boxes[i][2:4])] if i in boxes else [0] * 4
    for cell, found in objects.items():
        rest += [0] * 3 if found else [*shares(*cell), 1]
    rest += [0] * 3 * (rules.objects - len(objects))
    return np.concatenate([np.ravel(planes), common]), np.array(common + rest)
