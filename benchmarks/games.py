"""The speed of every game, and of `rooms` with other rules: `python benchmarks/games.py`, on an idle machine.

Each figure is a ratio to plain `rooms`, taken within a round.
"""

from typing import Any

import numpy as np
from common import Report

import hideseek_env as hs
from hideseek_env.scenarios import BUILT_IN
from hideseek_env.throughput import Batch, measure

ENVS, ROUNDS = 256, 11

# Changes to `rooms`, and the floor of the observation bytes a second that they keep.
RULES: list[tuple[dict[str, Any], float | None]] = [
    ({"seeker_vision": 4}, 0.25),
    ({"shared_sight": True}, 0.25),
    ({"window": 9}, 0.35),
    ({"seeker_vision": 5, "hider_vision": 5, "window": 11}, 0.35),
    ({"boxes": 6, "movable_boxes": True, "preparation": 20}, None),
    ({"seeker_speed": 2}, None),
    ({"facing": True}, None),
    ({"heat": False}, None),
    ({"seekers": 3, "hiders": 3}, None),
]
SCENARIO_FLOORS = {"level4": 1 / 3, "house": 1 / 3}


def observed_bytes(batch: Batch) -> float:
    """What a step writes for the agents that are still in one game, on average."""
    batch.start(0)
    alive = []
    for actions in batch.actions:
        batch.env.step(actions)
        alive.append(batch.env.alive.sum(axis=1).mean())
    return float(np.mean(alive)) * batch.env.layout.high.size


def main() -> None:
    games = {
        f"`{name}`": (hs.load_scenario(name), SCENARIO_FLOORS.get(name))
        for name in BUILT_IN
        if name != "rooms"
    }
    for rules, floor in RULES:
        changes = ", ".join(f"`{name}={str(value).lower()}`" for name, value in rules.items())
        games[f"`rooms` with {changes}"] = hs.load_scenario("rooms", **rules), floor
    rooms, batches = Batch(hs.load_scenario("rooms"), ENVS), [Batch(game, ENVS) for game, _ in games.values()]
    plain, *others = measure([rooms, *batches], ROUNDS)
    plain_bytes = plain.env_steps * observed_bytes(rooms)

    report = Report("Game", "Bytes of an observation", "Agent-steps/s", "Observation bytes/s")
    for (name, (_, floor)), batch, rates in zip(games.items(), batches, others, strict=True):
        written = float(np.median(rates.env_steps * observed_bytes(batch) / plain_bytes))
        steps = np.median(rates.agent_steps / plain.agent_steps)
        print(f"| {name} | {batch.env.layout.high.size:,} | {steps:.2f} | {written:.2f} |")
        report.require(f"{name}, observation bytes/s over plain `rooms`", written, least=floor)
    report.close()


if __name__ == "__main__":
    main()
