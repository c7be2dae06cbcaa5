"""Where a prior hides things, as weights over a map's cells."""

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from hideseek_env.maps import GameMap

from .choosing import HIDDEN, log_odds
from .factors import Situation
from .ground import Stations, any_door, as_pairs, ground_of, point_of

_TOURS = 48
_EVEN = 0.1  # The share of the weight that all places have alike, so that none is ruled out.


@lru_cache(maxsize=1024)
def hiding_weights(game_map: GameMap, tables: tuple[tuple[str, tuple[float, ...]], ...]) -> np.ndarray:
    """The mean odds of three choices from the door. The cells round a sampled place share its odds."""
    ground, rng = ground_of(game_map, True, tuple(game_map.boxes)), np.random.default_rng(0)
    odds_by_places: dict[Stations, np.ndarray] = {}
    for _ in range(_TOURS):
        door = point_of(any_door(game_map, "hide", rng))
        places, chosen = ground.places(door), list[int]()
        total = odds_by_places.setdefault(places, np.zeros(len(places)))
        for _ in range(HIDDEN):
            odds = np.exp(log_odds(dict(tables), Situation(places, chosen, door, ground.inward(door)), False))
            total += (1 - _EVEN) * odds + _EVEN / len(places)
            chosen.append(rng.choice(len(places), p=odds))
    weights = np.zeros(game_map.walls.size)
    for places, total in odds_by_places.items():
        cells = places.points if places.points[0] in ground.spots else ground.region(places.points[0])
        nearest = KDTree(as_pairs(places.points)).query(as_pairs(cells))[1]
        weights[ground.index(cells)] = (total / np.bincount(nearest))[nearest]
    return (weights / weights.sum()).reshape(game_map.shape)
