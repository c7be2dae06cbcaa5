"""How each registered player's time grows with the map: `python benchmarks/player_scaling.py`."""

import time
from contextlib import suppress
from dataclasses import replace
from itertools import count, product
from typing import Any

import numpy as np
from common import Report

import hideseek_env as hs
from hideseek_env.maps import generate
from hideseek_env.policy import policy_names, roles_of

SMALL, LARGE = 96, 384
CELLS = (LARGE / SMALL) ** 2
LATER_CHOICES = 10
ROUNDS, ENOUGH_SECONDS = 3, 0.1  # Only short times are noisy, so only they are measured again.
MOST = 3  # Times the linear figure. A time that grew with the cells to the power 1.5 would give 4.

Game = tuple[hs.GameMap, dict[str, Any]]

_copies = count(1)


def _games(side: int) -> list[Game]:
    """Spots and boxes grow in number with the map."""
    building = {"movable_boxes": True, "preparation": LATER_CHOICES // 2}
    return [
        (hs.GameMap(np.zeros((side, side), bool)), {}),
        (generate("maze", side, side, 0), {}),
        (generate("rooms", side, side, 0, boxes=side**2 // 1024), building),
        (generate("house", side, side, 0, spots=side**2 // 128), {"signals": True}),
    ]


def _seconds(name: str, role: str, game: Game, seed: int) -> tuple[float, float]:
    """The time of `start` with the first choice, and of the later choices. The other team stands still."""
    game_map, rules = game
    # Uniform odds make it differ from every earlier map, so no player has tables for it in a cache.
    unseen = replace(game_map, odds=np.full(game_map.shape, next(_copies)))
    env, policy = hs.BatchEnv("rooms", 1, map=unseen, **rules), hs.load_policy(name, role)
    env.reset(seed=seed)
    view, seconds = env.view(role), []
    for choice in range(1 + LATER_CHOICES):
        began = time.perf_counter()
        if not choice:
            policy.start(view, seed)
        own = policy.act(view)
        seconds.append(time.perf_counter() - began)
        env.step(np.concatenate([own, 0 * own] if role == "seeker" else [0 * own, own], axis=1))
    return seconds[0], sum(seconds[1:])


def _growth(name: str, role: str, small: Game, large: Game) -> np.ndarray:
    """[rounds, 2]: the time for each cell of the large map over that of the small one."""
    _seconds(name, role, small, 0)  # Compiles.
    rounds: list[list[tuple[float, float]]] = []
    while len(rounds) < ROUNDS and np.sum(rounds[:1]) < ENOUGH_SECONDS:
        rounds.append([_seconds(name, role, game, len(rounds)) for game in (large, small)])
    return np.array([np.divide(after, before) for after, before in rounds]) / CELLS


def main() -> None:
    report, games = Report(), list(zip(_games(SMALL), _games(LARGE), strict=True))
    for name in policy_names():
        if name in ("checkpoint", "oracle"):  # One is a reader of files, and the other refuses such maps.
            continue
        growths = []
        for role, pair in product(roles_of(hs.load_policy(name)), games):
            with suppress(ValueError):  # The game lacks what the player needs.
                growths.append(_growth(name, role, *pair))
        for column, what in enumerate(("first choice", "later choices")):
            worst = max((each[:, column] for each in growths), key=np.median)
            report.row(f"`{name}`, {what}: time per cell, {LARGE} over {SMALL} a side", worst, most=MOST)
    report.close()


if __name__ == "__main__":
    main()
