"""`belief`, a seeker that keeps the odds of where each hider is, and clears them as fast as it can."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, cones, inline
from hideseek_env.scenarios.placement import Placement, placement_of, with_odds
from hideseek_env.view import TeamView

from ..choices import spot_offsets
from .charts import NOWHERE, YARD, chart_shape, update_chart
from .chase import CHASE
from .clues import update_odds
from .hauling import hauling_members, hauling_memory
from .hunt import follow_plan, plan_hunt, shift_boxes
from .search import new_search
from .sweep import update_sweep
from .tracking import tracking_members, tracking_memory
from .walker import Walker, begin_turn, luck_of

# The model of a hider: the odds of staying, and of a step toward or away from a seeker that it may see,
# against 1 for any other step.
GAIT = {"stay": 0.5, "stay_in_spot": 200.0, "toward": 0.3, "away": 1.5}
_BARREN = 0.01  # A tick that clears less of the odds is barren.


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(_look_round(team, e)):
            luck = luck_of(team, e, m)
            follow_plan(team, e, m, plan_hunt(team, e, m, luck), False, luck)


@Kernel
def _seek_among_boxes(team: KernelArgs) -> None:
    """Apart, so that games without movable boxes need not wait for it to compile."""
    for e in range(len(team.acting)):
        for m in range(_look_round(team, e)):
            luck = luck_of(team, e, m)
            plan = plan_hunt(team, e, m, luck)
            follow_plan(team, e, m, plan, shift_boxes(team, e, m, plan, luck), luck)


@inline
def _look_round(team: KernelArgs, e: int) -> int:
    """Brings each member's chart and odds up to date, and gives the number of members that are to act."""
    if not team.acting[e]:
        return 0
    for m in range(team.minds.shape[1]):
        haul, chase, fresh = team.hauls[e, m], team.chases[e, m], begin_turn(team, e, m)
        if team.preparation[e] and not fresh:
            continue
        fresh |= team.ticks[e] == 0  # After a preparation, hiders can be anywhere.
        if fresh:
            haul.left = haul.setbacks = haul.resume = chase.ticks = 0
        if update_chart(team, e, m) or fresh:
            team.minds[e, m].planned = 0
        update_sweep(team, e, m, fresh)
        news, cleared = update_odds(team, e, m, fresh)
        chase.barren = 0 if fresh or news or cleared > _BARREN else chase.barren + 1
        if news:
            chase.trusted = 0
    return 0 if team.preparation[e] else team.minds.shape[1]


class Belief(Walker):
    """Keeps the odds of where each hider is, and clears them. A hider can sidestep it: see `cornering`.

    Each member filters what it alone perceives, unless the rules share the team's sight.

    Args:
        prior: How likely a hider, or an object, is to start on each cell: weights of shape [rows, cols],
            or [maps, rows, cols] for the pool, or whatever the keyword `placement` takes. Without it, the
            maps' own odds, and failing those all cells are alike.
    """

    roles = ("seeker",)
    kernel = _seek
    senses = ("acting", "places", "sightings", "flares", "locks")
    _placement: Placement | None = None

    def __init__(self, prior: Any = None) -> None:
        places = isinstance(prior, str | os.PathLike) or callable(getattr(prior, "placement", prior))
        self._placement = placement_of(prior, Path()) if places else None
        self.prior = weights = None if prior is None or places else np.array(prior, np.float64)
        if weights is not None and not (
            np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        ):
            raise ValueError("a prior's weights must be finite, none negative, and not all 0")

    @property
    def probabilities(self) -> np.ndarray:
        """float32[envs, members, hiders, rows, cols], as of each member's last turn.

        A free hider's sum to 1, and a caught one's to 0. All the objects of a game share one layer.
        """
        odds, (rows, cols) = self.started_memory()["odds"], self._shape
        return odds.reshape(*odds.shape[:3], rows, -1)[..., :cols].copy()

    def overrule(self, view: TeamView, actions: np.ndarray) -> None:
        """After `act`: its team takes these actions instead, so it learns from the spots that they check."""
        checked, spots = self.started_memory()["checked"], spot_offsets(view)
        if len(spots) and (use := view.layout.part_index("use")):
            uses = actions[..., use, None].astype(np.int64)
            target = uses[..., 0] - (view.layout.parts[use].size - len(spots))
            is_allowed = np.take_along_axis(view.masks, view.layout.part_starts[use] + uses, -1)[..., 0] > 0
            cells = (view.places + spots[target.clip(0)]) @ (chart_shape(view.maps)[1], 1)
            checked[view.acting] = np.where(is_allowed & (target >= 0), cells, NOWHERE)[view.acting]

    def kernel_for(self, view: TeamView) -> Kernel:
        return _seek_among_boxes if view.rules.movable_boxes else _seek

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        self._shape = shape = view.heat.shape[2:]
        if self.prior is not None and self.prior.shape not in (shape, (len(view.maps), *shape)):
            raise ValueError(
                f"a prior must have shape {shape} or {(len(view.maps), *shape)}, not {self.prior.shape}"
            )
        each, hiders = (view.num_envs, view.size), view.flares.shape[1]
        return {
            **tracking_memory(view, 1 if view.rules.objects else hiders),
            **super().new_memory(view),
            **hauling_memory(view),
            "old_flares": np.zeros((*each, hiders), np.int32),
            "checked": np.full(each, NOWHERE, np.int32),
            "unswept": np.zeros((*each, math.prod(chart_shape(view.maps))), np.uint8),
            "chases": np.zeros(each, CHASE),
        }

    def _odds_on(self, view: TeamView) -> np.ndarray:
        """[maps, rows, cols], or for no map at all if none has odds."""
        maps = list(view.maps)
        if self._placement:
            if view.rules.objects:  # It is not told the hiders' starts, and takes its own door for theirs.
                maps = [replace(m, hiders=[cell for cell in m.seekers if not m.yard[cell]]) for m in maps]
            maps = [with_odds(each, self._placement) for each in maps]
        odds = np.ones((len(maps) * any(each.odds is not None for each in maps), *self._shape))
        for layer, each in zip(odds, maps, strict=False):
            layer[: each.shape[0], : each.shape[1]] = 1 if each.odds is None else each.odds
        return odds

    def members(self, view: TeamView) -> dict[str, Any]:
        rules, (rows, width) = view.rules, chart_shape(view.maps)
        given = self._odds_on(view) if self.prior is None else self.prior / self.prior.max()
        prior = np.pad(given.reshape(-1, *self._shape), ((0, 0), (0, 0), (0, width - self._shape[1])))
        return {
            **super().members(view),
            **tracking_members(view),
            **hauling_members(view),
            "prior": prior.astype(np.float32).reshape(-1, rows * width),
            "gait": KernelArgs(**GAIT, barred=YARD),
            "ticks": view.ticks,
            "remaining": view.layout.split(view.observations)["remaining"],
            "objects": rules.objects,
            "chosen_flares": rules.chosen_flares,
            "hider_speed": 0 if rules.objects else rules.hider_speed,
            "hider_vision": rules.hider_vision,
            "cones": cones(rules.seeker_vision, rules.seeker_vision, rules.view_angle),
            "spot_offsets": spot_offsets(view).copy(),
            "other": new_search(rows, width),
            "mates": new_search(rows, width),
            "pulls": np.zeros(9),
            "heaviest": np.zeros(8),
            "targets": np.zeros(8, np.int64),
        }
