"""`belief`, a seeker that tracks where each hider probably is, and searches there."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hideseek_env.policy_kit import FLARE_RANGE, Kernel, KernelArgs, inline, view_cones
from hideseek_env.scenarios.placement import Placement, placement_of, with_odds
from hideseek_env.view import TeamView

from ..navigation import NOWHERE, YARD, NavigatingPolicy, begin_turn, turn_random_bits, update_known_map
from ..navigation.breadth_first import new_search
from ..navigation.known_map import grid_shape
from .bayes_filter import filter_args, filter_memory
from .belief_chase import CHASE
from .belief_filter import update_probs
from .belief_planner import clear_boxes, follow_plan, plan_search
from .belief_sweep import update_sweep
from .box_hauling import hauling_args, hauling_memory

# The model of a hider: the weights of staying, and of a step toward or away from a seeker that it may see.
# Any other step has weight 1.
MOTION_MODEL = {"stay": 0.5, "stay_in_spot": 200.0, "toward": 0.3, "away": 1.5}
_FRUITLESS = 0.01  # A tick that rules out less probability than this is fruitless.


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(_update_members(team, e)):
            random_bits = turn_random_bits(team, e, m)
            follow_plan(team, e, m, plan_search(team, e, m, random_bits), False, random_bits)


@Kernel
def _seek_among_boxes(team: KernelArgs) -> None:
    """A kernel of its own, so that games without movable boxes need not wait for it to compile."""
    for e in range(len(team.acting)):
        for m in range(_update_members(team, e)):
            random_bits = turn_random_bits(team, e, m)
            plan = plan_search(team, e, m, random_bits)
            follow_plan(team, e, m, plan, clear_boxes(team, e, m, plan, random_bits), random_bits)


@inline
def _update_members(team: KernelArgs, e: int) -> int:
    """Updates each member's known map and probabilities, and returns how many members are to act."""
    if not team.acting[e]:
        return 0
    for m in range(team.members.shape[1]):
        haul, chase, fresh = team.hauls[e, m], team.chases[e, m], begin_turn(team, e, m)
        if team.preparation[e] and not fresh:
            continue
        fresh |= team.ticks[e] == 0  # After a preparation, hiders can be anywhere.
        if fresh:
            haul.actions_left = haul.failures = haul.retry_step = chase.ticks = 0
        if update_known_map(team, e, m) or fresh:
            team.members[e, m].route_length = 0
        update_sweep(team, e, m, fresh)
        news, cleared = update_probs(team, e, m, fresh)
        chase.fruitless_ticks = 0 if fresh or news or cleared > _FRUITLESS else chase.fruitless_ticks + 1
        if news:
            chase.trusted_steps = 0
    return 0 if team.preparation[e] else team.members.shape[1]


class Belief(NavigatingPolicy):
    """Tracks where each hider probably is, and searches there. A hider can sidestep it: see `cornering`.

    Each member filters what it alone perceives, unless the rules share the team's sight.

    Args:
        prior: How likely a hider, or an object, is to start on each cell: weights of shape [rows, cols],
            or [maps, rows, cols] for the pool, or whatever the keyword `placement` takes. Without it, the
            maps' own `odds` count, and without those all cells are alike.
    """

    roles = ("seeker",)
    kernel = _seek
    thread_safe = True
    view_fields = ("acting", "places", "sightings", "flares", "locks")
    _placement: Placement | None = None

    def __init__(self, prior: Any = None) -> None:
        is_placement = isinstance(prior, str | os.PathLike) or callable(getattr(prior, "placement", prior))
        self._placement = placement_of(prior, Path()) if is_placement else None
        self.prior = weights = None if prior is None or is_placement else np.array(prior, np.float64)
        if weights is not None and not (
            np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        ):
            raise ValueError("a prior's weights must be finite, none negative, and not all 0")

    @property
    def probabilities(self) -> np.ndarray:
        """float32[envs, members, hiders, rows, cols], as of each member's last turn.

        They sum to 1 for a free hider, and to 0 for a caught one. All the objects of a game share one layer.
        """
        probs, (rows, cols) = self.started_memory()["probs"], self._shape
        return probs.reshape(*probs.shape[:3], rows, -1)[..., :cols].copy()

    def overrule(self, view: TeamView, actions: np.ndarray) -> None:
        """Call it after `act` if the team takes these actions instead. It learns from their spot checks."""
        checked, layout = self.started_memory()["checked"], view.layout
        if len(layout.spot_offsets) and (use := layout.part_index("use")):
            uses = actions[..., use, None].astype(np.int64)
            target = uses[..., 0] - layout.first_spot_use
            is_allowed = np.take_along_axis(view.masks, layout.part_starts[use] + uses, -1)[..., 0] > 0
            cells = (view.places + layout.spot_offsets[target.clip(0)]) @ (grid_shape(view.maps)[1], 1)
            checked[view.acting] = np.where(is_allowed & (target >= 0), cells, NOWHERE)[view.acting]

    def kernel_for(self, view: TeamView) -> Kernel:
        return _seek_among_boxes if view.rules.movable_boxes else _seek

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        self._shape = view.heat.shape[2:]
        self._check_prior(view)
        each, hiders = (view.num_envs, view.size), view.flares.shape[1]
        return {
            **filter_memory(view, 1 if view.rules.objects else hiders),
            **super().new_memory(view),
            **hauling_memory(view),
            "old_flares": np.zeros((*each, hiders), np.int32),
            "checked": np.full(each, NOWHERE, np.int32),
            "unswept": np.zeros((*each, math.prod(grid_shape(view.maps))), np.uint8),
            "chases": np.zeros(each, CHASE),
        }

    def _check_prior(self, view: TeamView) -> None:
        """A prior for each map of a pool stops fitting when a map is replaced, as `view.maps` then grows."""
        shapes = self._shape, (len(view.maps), *self._shape)
        if self.prior is not None and self.prior.shape not in shapes:
            raise ValueError(f"a prior must have shape {shapes[0]} or {shapes[1]}, not {self.prior.shape}")

    def _start_weights(self, view: TeamView) -> np.ndarray:
        """[maps, rows, cols]: how likely a hider is to start on each cell. Empty if no map has `odds`."""
        maps = list(view.maps)
        if self._placement:
            if view.rules.objects:  # The seeker is not told the hiders' starts, and assumes its own.
                maps = [replace(m, hiders=[cell for cell in m.seekers if not m.yard[cell]]) for m in maps]
            maps = [with_odds(each, self._placement) for each in maps]
        weights = np.ones((len(maps) * any(each.odds is not None for each in maps), *self._shape))
        for layer, each in zip(weights, maps, strict=False):
            layer[: each.shape[0], : each.shape[1]] = 1 if each.odds is None else each.odds
        return weights

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        rules, (rows, width) = view.rules, grid_shape(view.maps)
        self._check_prior(view)
        given = self._start_weights(view) if self.prior is None else self.prior / self.prior.max()
        prior = np.pad(given.reshape(-1, *self._shape), ((0, 0), (0, 0), (0, width - self._shape[1])))
        return {
            **super().kernel_args(view),
            **filter_args(view),
            **hauling_args(view),
            "prior": prior.astype(np.float32).reshape(-1, rows * width),
            "motion": KernelArgs(**MOTION_MODEL, blocking=YARD),
            "ticks": view.ticks,
            "remaining": view.layout.split(view.observations)["remaining"],
            "objects": rules.objects,
            "chosen_flares": rules.chosen_flares,
            "hider_speed": 0 if rules.objects else rules.hider_speed,
            "hider_vision": rules.hider_vision,
            "view_cones": view_cones(rules.seeker_vision, rules.seeker_vision, rules.view_angle),
            "spot_offsets": view.layout.spot_offsets,
            "first_spot_use": view.layout.first_spot_use,
            "flare_cells": np.zeros((2 * FLARE_RANGE + 1) ** 2, np.int64),
            "other_search": new_search(rows, width),
            "mates_search": new_search(rows, width),
            "step_scores": np.zeros(9),
            "step_targets": np.zeros(8, np.int64),
        }
