"""Predicts a prior's next move for an agent that another policy controls, as PPO's `anchor` needs."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from hideseek_env.policy_kit import require_memory
from hideseek_env.view import TeamView

from .choice_factors import ChoiceContext
from .place_choice import HIDING_CHOICES, FactorTables, place_log_probs
from .team_actions import TeamActions, facing_of, yaw_of
from .walking_map import MapPlaces, WalkingMap, nearest_sighting, point_of, walking_map_of

PASSING_DISTANCE = 1.5  # An agent that comes within this many cells of a place counts as choosing it.
_UNIFORM_WEIGHT = 0.05  # Weight that is spread evenly over all legal moves.


@dataclass
class _History:
    seed: int
    start: complex
    yaw: float
    step: int = 0
    chosen: list[int] = field(default_factory=list)
    probs: np.ndarray | None = None  # Each place's probability of being chosen next.


class MovePredictor:
    """Adds each place's probability to the first move of the shortest route there. Routes ignore boxes."""

    def __init__(self, tables: FactorTables) -> None:
        self._tables, self._histories = tables, dict[tuple[int, int], _History]()

    def move_odds(self, view: TeamView) -> np.ndarray:
        team, hiding = TeamActions(view), view.role == "hider"
        cells, sightings = view.places.tolist(), view.sightings.tolist()
        probs = np.zeros(team.move_masks.shape, np.float32)
        for env, member in np.argwhere(team.can_act).tolist():
            terrain = walking_map_of(view.maps[view.map_indices[env]], hiding, ())
            here, seen, own = point_of(cells[env][member]), sightings[env][member], probs[env, member]
            history = self._track(view, env, member, terrain, here)
            if not hiding and any(row >= 0 for row, _ in seen):
                own[_first_move(terrain, here, nearest_sighting(seen, here))] = 1
            elif hiding and len(history.chosen) >= (view.rules.objects or HIDING_CHOICES):
                own[_first_move(terrain, here, history.start if view.rules.objects else here)] = 1
            else:
                own[:9] = self._toward_places(history, terrain.places(history.start), here, hiding)
        legal = team.move_masks[..., :9]
        probs[..., :9] = legal * (probs[..., :9] + _UNIFORM_WEIGHT / legal.sum(axis=2, keepdims=True))
        return probs / probs.sum(axis=2, keepdims=True)

    def _track(self, view: TeamView, env: int, member: int, terrain: WalkingMap, here: complex) -> _History:
        history, step = self._histories.get((env, member)), int(view.steps[env])
        if history is None or step == 0 or history.seed != view.seeds[env] or step < history.step:
            yaw = yaw_of(view.facings[env, member]) if view.rules.facing else terrain.yaw_to_centre(here)
            history = self._histories[env, member] = _History(int(view.seeds[env]), here, yaw)
        history.step = step
        return history

    def _toward_places(self, history: _History, places: MapPlaces, here: complex, hiding: bool) -> np.ndarray:
        moves, passed = _first_moves_by_cell(places)
        cell = places.terrain.index(here)
        if passed[cell] >= 0 and [passed[cell]] != history.chosen[-1:]:
            history.chosen, history.probs = [*history.chosen[-2 * len(places) :], int(passed[cell])], None
        if history.probs is None:
            context = ChoiceContext(places, history.chosen, history.start, history.yaw)
            history.probs = np.exp(place_log_probs(self._tables, context, allow_repeats=not hiding))
        return np.bincount(moves[cell], history.probs, 9)


def _first_move(terrain: WalkingMap, start: complex, goal: complex) -> int:
    route = terrain.route(start, goal)
    return int(facing_of(np.angle(route[1] - start))) if len(route) > 1 else 0


@lru_cache(maxsize=512)
def _first_moves_by_cell(places: MapPlaces) -> tuple[np.ndarray, np.ndarray]:
    """Returns, for each cell, the first move toward each place, and the place next to the cell or -1."""
    terrain, cells = places.terrain, np.arange(places.terrain.blocked.size)
    work = f"predicting moves toward {len(places):,} places from {len(cells):,} cells"
    require_memory(len(places) * len(cells), work, "use a smaller map, or fewer spots")
    moves, passed = np.zeros((len(cells), len(places)), np.uint8), np.full(len(cells), -1, np.int32)
    least = np.full(len(cells), np.inf)
    for place, goal in enumerate(terrain.index(places.points).tolist()):
        distances, moves[:, place] = terrain.paths.toward(goal, cells)
        nearer = (distances <= PASSING_DISTANCE) & (distances < least)
        passed[nearer], least[nearer] = place, distances[nearer]
    return moves, passed
