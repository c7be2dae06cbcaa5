"""`cloned`, a seeker that takes each step with the odds that people took its like in mazes."""

import json
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from hideseek_env.policy_kit import random_word
from hideseek_env.view import TeamView

from ...choices import drawn
from ...scripted.charts import SPOT, WALL, atlas, chart_shape
from ..controls import Controls
from ..prior import FITTED
from .features import NOWHERE, STEPS, Cases, features_of

WEIGHTS = FITTED / "cloned.json"
_MOVES = np.zeros((3, 3), np.int64)  # By the sign of a step's row + 1, and of its column + 1.
_MOVES[*(STEPS + 1).T] = np.arange(1, 9)
_MIND = np.dtype([("seed", "u8"), ("step", "i4"), ("cell", "i4", 2), ("last_move", "i4")])


@cache
def shipped_weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_bytes())["weights"]


class Cloned:
    """Steps as people did in mazes: toward unseen floor and unchecked spots, or a hider in sight."""

    roles = ("seeker",)
    _minds: np.ndarray

    def start(self, view: TeamView, seed: int) -> None:
        """Chance comes from the view's seeds instead, so that an env plays the same in any batch."""
        if view.role not in self.roles:
            raise ValueError(f"cloned cannot play the {view.role}")
        self._rows, self._width = chart_shape(view.maps)
        self._minds = np.zeros((view.num_envs, view.size), _MIND)
        self._unseen, self._trodden = np.zeros((2, *self._minds.shape, self._rows * self._width), bool)

    def act(self, view: TeamView) -> np.ndarray:
        controls = Controls(view)
        odds = self._think(view, controls)[..., :9]
        turns: Any = view.steps[:, None].astype(np.int64) * view.size + np.arange(view.size)
        controls.actions[..., 0] = drawn(odds, random_word(view.seeds[:, None], turns))
        if controls.turn_part:
            controls.actions[..., controls.turn_part] = controls.actions[..., 0]
        return controls.actions.reshape(view.action_shape)

    def move_odds(self, view: TeamView) -> np.ndarray:
        """float32[envs, members, moves], while another policy moves the team. Call it in place of `act`."""
        return self._think(view, Controls(view))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickled arrays may be read-only, or lie in the sender's buffers."""
        vars(self).update({name: copy(value) for name, value in state.items()})

    def _think(self, view: TeamView, controls: Controls) -> np.ndarray:
        if not hasattr(self, "_minds"):
            raise ValueError("call start(view, seed) first")
        who, (marks, exits) = controls.awake.nonzero(), atlas(view.maps, WALL)
        cells, maps = view.places[who].astype(np.int64), view.map_indices[who[0]]
        each, here = np.arange(len(cells)), cells @ [self._width, 1]
        fresh = self._follow(view, who, cells)
        unseen, trodden = self._unseen[who], self._trodden[who]
        unseen[fresh], trodden[fresh] = marks[maps[fresh]] & WALL == 0, False
        trodden[each, here] = True

        # A spot stays unseen until it is checked, and the first that can be, is.
        case, cell = self._in_sight(view.sight[who], cells)
        shown = unseen[case, cell] & (marks[maps[case], cell] & SPOT == 0)
        unseen[case[shown], cell[shown]] = False
        news = np.bincount(case[shown], minlength=len(cells)) > 0
        case, target = controls.spot_masks[who].nonzero()
        spots = here[case] + controls.targets[target] @ [self._width, 1]
        due = np.flatnonzero(unseen[case, spots])
        due = due[np.unique(case[due], return_index=True)[1]]
        unseen[case[due], spots[due]], news[case[due]] = False, True
        controls.actions[who[0][case[due]], who[1][case[due]], controls.use_part] = (
            controls.first_spot + target[due]
        )

        quarry, last_moves = self._nearest(view.sightings[who], cells), self._minds["last_move"][who]
        features = features_of(
            Cases(exits, self._width, maps, view.boxes[who], here, quarry, unseen, trodden, last_moves, news)
        )
        swept = ~(features["to_any_unseen"] + features["to_quarry"]).any(axis=1)  # Then it begins anew.
        unseen[swept], trodden[swept] = marks[maps[swept]] & WALL == 0, False
        self._unseen[who], self._trodden[who] = unseen, trodden

        scores = sum(weight * features[name] for name, weight in shipped_weights().items())
        legal = controls.move_masks[who][:, 1:9] > 0
        odds = np.zeros(controls.move_masks.shape, np.float32)
        odds[..., 0] = 1
        options = np.column_stack([~legal.any(axis=1), legal])
        odds[*who, :9] = softmax(np.where(options, np.pad(scores, ((0, 0), (1, 0))), -np.inf), axis=1)
        return odds

    def _follow(self, view: TeamView, who: tuple[np.ndarray, ...], cells: np.ndarray) -> np.ndarray:
        """Notes each member's last move, and says which members are new to their episode."""
        minds, seeds, steps = self._minds[who], view.seeds[who[0]], view.steps[who[0]]
        fresh = (steps == 0) | (minds["seed"] != seeds) | (steps < minds["step"])
        moves = _MOVES[*(np.sign(cells - minds["cell"]) + 1).T]
        minds["last_move"] = np.where(moves > 0, moves, minds["last_move"]) * ~fresh
        minds["seed"], minds["step"], minds["cell"] = seeds, steps, cells
        self._minds[who] = minds
        return fresh

    def _in_sight(self, sight: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a case and a cell of the map that it sees."""
        side = sight.shape[1]
        case, down, right = (sight[..., None] >> np.arange(side, dtype=np.uint32) & 1).nonzero()
        rows, cols = cells[case, 0] + down - side // 2, cells[case, 1] + right - side // 2
        inside = (rows >= 0) & (rows < self._rows) & (cols >= 0) & (cols < self._width)
        return case[inside], (rows * self._width + cols)[inside]

    def _nearest(self, sightings: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The cell of the nearest hider in sight; of two as near, the first in reading order."""
        indices, far = sightings @ [self._width, 1], 1 << 62
        order = np.square(sightings - cells[:, None]).sum(axis=2) << 32 | indices
        least = np.where(sightings[..., 0] >= 0, order, far).min(axis=1)
        return np.where(least < far, least & 0xFFFFFFFF, NOWHERE)
