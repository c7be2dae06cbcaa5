"""Computes where a prior hides things, as weights over a map's cells."""

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from hideseek_env.maps import GameMap

from .choice_factors import ChoiceContext
from .place_choice import HIDING_CHOICES, place_log_probs
from .walking_map import MapPlaces, as_pairs, point_of, random_start, walking_map_of

_EPISODES = 48
_UNIFORM_SHARE = 0.1  # Share of the weight that is spread evenly, so that no place is ruled out.


@lru_cache(maxsize=1024)
def hiding_weights(game_map: GameMap, tables: tuple[tuple[str, tuple[float, ...]], ...]) -> np.ndarray:
    """Averages the probabilities of a hider's first choices. Cells near a sampled place share its weight."""
    terrain, rng = walking_map_of(game_map, True, tuple(game_map.boxes)), np.random.default_rng(0)
    totals: dict[MapPlaces, np.ndarray] = {}
    for _ in range(_EPISODES):
        start = point_of(random_start(game_map, "hide", rng))
        places, chosen = terrain.places(start), list[int]()
        total = totals.setdefault(places, np.zeros(len(places)))
        for _ in range(HIDING_CHOICES):
            context = ChoiceContext(places, chosen, start, terrain.yaw_to_centre(start))
            probs = np.exp(place_log_probs(dict(tables), context, allow_repeats=False))
            total += (1 - _UNIFORM_SHARE) * probs + _UNIFORM_SHARE / len(places)
            chosen.append(rng.choice(len(places), p=probs))
    weights = np.zeros(game_map.walls.size)
    for places, total in totals.items():
        cells = places.points if places.points[0] in terrain.spots else terrain.region(places.points[0])
        nearest = KDTree(as_pairs(places.points)).query(as_pairs(cells))[1]
        weights[terrain.index(cells)] = (total / np.bincount(nearest))[nearest]
    return (weights / weights.sum()).reshape(game_map.shape)
