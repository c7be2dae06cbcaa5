"""The policy `cloned`, which samples each move from a softmax fitted on people's moves in mazes."""

import json
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from hideseek_env.view import TeamView

from ...navigation import SPOT, WALL
from ...navigation.breadth_first import STEPS
from ..move_sampler import MoveSampler
from ..prior import FITTED_FOLDER
from ..team_actions import TeamActions
from ..view_cells import cells_in_sight, marks_and_exits, nearest_hider
from .move_features import Cases, features_of

WEIGHTS_FILE = FITTED_FOLDER / "cloned.json"
_MOVES = np.zeros((3, 3), np.int64)  # By the sign of a step's row + 1, and of its column + 1.
_MOVES[*(STEPS + 1).T] = np.arange(1, 9)
_STATE = np.dtype([("seed", "u8"), ("step", "i4"), ("cell", "i4", 2), ("last_move", "i4")])


@cache
def shipped_weights() -> dict[str, float]:
    return json.loads(WEIGHTS_FILE.read_bytes())["weights"]


class Cloned(MoveSampler):
    """Steps as people did in mazes: toward unseen floor and unchecked spots, or a hider in sight."""

    roles = ("seeker",)
    rules_read = ()
    _states: np.ndarray

    def start(self, view: TeamView, seed: int) -> None:
        """Ignores `seed`: random draws use the view's seeds, so an env plays the same in any batch."""
        if view.role not in self.roles:
            raise ValueError(f"cloned cannot play the {view.role}")
        self._rows, self._width = np.max([each.shape for each in view.maps], axis=0).tolist()
        self._states = np.zeros((view.num_envs, view.size), _STATE)
        self._unseen, self._visited = np.zeros((2, *self._states.shape, self._rows * self._width), bool)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copies the arrays, because unpickled ones may be read-only or share the sender's buffers."""
        vars(self).update({name: copy(value) for name, value in state.items()})

    def _move_probs(self, view: TeamView, team: TeamActions) -> np.ndarray:
        if not hasattr(self, "_states"):
            raise ValueError("call start(view, seed) first")
        active, (marks, exits) = team.can_act.nonzero(), marks_and_exits(view.maps)
        cells, maps = view.places[active].astype(np.int64), view.map_indices[active[0]]
        each, here = np.arange(len(cells)), cells @ [self._width, 1]
        is_new = self._track_moves(view, active, cells)
        unseen, visited = self._unseen[active], self._visited[active]
        unseen[is_new], visited[is_new] = marks[maps[is_new]] & WALL == 0, False
        visited[each, here] = True

        # A spot counts as unseen until it is checked. Each member checks the first such spot in reach.
        case, cell = cells_in_sight(view.sight[active], cells, self._rows, self._width)
        shown = unseen[case, cell] & (marks[maps[case], cell] & SPOT == 0)
        unseen[case[shown], cell[shown]] = False
        revealed = np.bincount(case[shown], minlength=len(cells)) > 0
        case, spot = team.spot_masks[active].nonzero()
        spots = here[case] + team.spot_offsets[spot] @ [self._width, 1]
        due = np.flatnonzero(unseen[case, spots])
        due = due[np.unique(case[due], return_index=True)[1]]
        unseen[case[due], spots[due]], revealed[case[due]] = False, True
        uses = view.layout.first_spot_use + spot[due]
        team.actions[active[0][case[due]], active[1][case[due]], team.use_part] = uses

        target, boxes = nearest_hider(view.sightings[active], cells, self._width), view.boxes[active]
        last_moves = self._states["last_move"][active]
        cases = Cases(exits, self._width, maps, boxes, here, target, unseen, visited, last_moves, revealed)
        features = features_of(cases)
        # A member that has seen everything forgets it, and searches again.
        finished = ~(features["to_any_unseen"] + features["to_quarry"]).any(axis=1)
        unseen[finished], visited[finished] = marks[maps[finished]] & WALL == 0, False
        self._unseen[active], self._visited[active] = unseen, visited

        logits = sum(weight * features[name] for name, weight in shipped_weights().items())
        legal = team.move_masks[active][:, 1:9] > 0
        probs = np.zeros(team.move_masks.shape, np.float32)
        probs[..., 0] = 1
        options = np.column_stack([~legal.any(axis=1), legal])
        probs[*active, :9] = softmax(np.where(options, np.pad(logits, ((0, 0), (1, 0))), -np.inf), axis=1)
        return probs

    def _track_moves(self, view: TeamView, active: tuple[np.ndarray, ...], cells: np.ndarray) -> np.ndarray:
        """Records each member's last move, and returns which members are in a new episode."""
        states, seeds, steps = self._states[active], view.seeds[active[0]], view.steps[active[0]]
        is_new = (steps == 0) | (states["seed"] != seeds) | (steps < states["step"])
        moves = _MOVES[*(np.sign(cells - states["cell"]) + 1).T]
        states["last_move"] = np.where(moves > 0, moves, states["last_move"]) * ~is_new
        states["seed"], states["step"], states["cell"] = seeds, steps, cells
        self._states[active] = states
        return is_new
