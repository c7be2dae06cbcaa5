"""The odds of a prior's next move, for an agent that someone else moves."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import dijkstra

from hideseek_env.view import TeamView

from .choosing import HIDDEN, Tables, log_odds
from .controls import Controls, facing_of, yaw_of
from .factors import Situation
from .ground import Ground, Stations, ground_of, point_of

PASSING = 1.5  # To come this near a place, in cells, is to choose it.
_STRAY = 0.05  # The share of the odds that all legal steps have alike.


@dataclass
class _Follower:
    seed: int
    start: complex
    yaw: float
    step: int = 0
    chosen: list[int] = field(default_factory=list)
    odds: np.ndarray | None = None  # Of each place as its next choice.


class Anchor:
    """Each place adds its odds to the first step of the shortest route there. Boxes count only as masks."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._followers = tables, dict[tuple[int, int], _Follower]()

    def move_odds(self, view: TeamView) -> np.ndarray:
        controls, hiding = Controls(view), view.role == "hider"
        cells, sightings = view.places.tolist(), view.sightings.tolist()
        odds = np.zeros(controls.move_masks.shape, np.float32)
        for e, m in np.argwhere(controls.awake).tolist():
            ground, here = ground_of(view.maps[view.map_indices[e]], hiding, ()), point_of(cells[e][m])
            follower = self._follower(view, e, m, ground, here)
            if not hiding and (seen := [point_of(cell) for cell in sightings[e][m] if cell[0] >= 0]):
                odds[e, m, _first_move(ground, here, min(seen, key=lambda point: abs(point - here)))] = 1
            elif hiding and len(follower.chosen) >= (view.rules.objects or HIDDEN):
                odds[e, m, _first_move(ground, here, follower.start if view.rules.objects else here)] = 1
            else:
                odds[e, m, :9] = self._toward_places(follower, ground.places(follower.start), here, hiding)
        legal = controls.move_masks[..., :9]
        odds[..., :9] = legal * (odds[..., :9] + _STRAY / legal.sum(axis=2, keepdims=True))
        return odds / odds.sum(axis=2, keepdims=True)

    def _follower(self, view: TeamView, e: int, m: int, ground: Ground, here: complex) -> _Follower:
        follower, step = self._followers.get((e, m)), int(view.steps[e])
        if follower is None or step == 0 or follower.seed != view.seeds[e] or step < follower.step:
            yaw = yaw_of(view.facings[e, m]) if view.rules.facing else ground.inward(here)
            follower = self._followers[e, m] = _Follower(int(view.seeds[e]), here, yaw)
        follower.step = step
        return follower

    def _toward_places(
        self, follower: _Follower, places: Stations, here: complex, hiding: bool
    ) -> np.ndarray:
        moves, passed = _signposts(places)
        cell = places.ground.index(here)
        if passed[cell] >= 0 and [passed[cell]] != follower.chosen[-1:]:
            follower.chosen, follower.odds = [*follower.chosen[-2 * len(places) :], int(passed[cell])], None
        if follower.odds is None:
            situation = Situation(places, follower.chosen, follower.start, follower.yaw)
            follower.odds = np.exp(log_odds(self._tables, situation, again=not hiding))
        return np.bincount(moves[cell], follower.odds, 9)


def _first_move(ground: Ground, start: complex, goal: complex) -> int:
    route = ground.route(start, goal)
    return int(facing_of(np.angle(route[1] - start))) if len(route) > 1 else 0


@lru_cache(maxsize=512)
def _signposts(places: Stations) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the first move toward each place, and the place that it is by, or -1."""
    ground = places.ground
    distances, following = dijkstra(
        ground.graph, indices=ground.index(places.points), return_predecessors=True
    )
    steps = ground.points(following) - ground.points(np.arange(following.shape[1]))
    moves = np.where(following >= 0, facing_of(np.angle(steps)), 0).astype(np.uint8)
    return moves.T.copy(), np.where(distances.min(axis=0) <= PASSING, distances.argmin(axis=0), -1)
