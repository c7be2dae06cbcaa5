"""An `observation_fn` that adds what the scripted players know: a coarse map, and shortest routes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hideseek_env.layout import Field, Layout
from hideseek_env.policy_kit import Kernel, KernelArgs, has_bit, helper, inline, pop_bit
from hideseek_env.view import TeamView

from .navigation import NavigatingPolicy, cell_at, own_cell, row_col, update_known_map
from .navigation.breadth_first import add_start, clear_search, first_steps, next_ring
from .navigation.known_map import grid_shape
from .navigation.seen_cells import mark_seen

_GOALS = {"unseen": "cell that the team has not seen", "flare": "flare", "mate": "team mate"}
_UNSEEN, _FLARE, _MATE = range(3)
_MOVES, _FARTHEST, _WHOLE = 9, 63, 255
_PLANES = (
    Field("coarse_blocked", (_WHOLE,), "The share of each block of cells that it cannot enter."),
    Field(
        "coarse_unseen", (_WHOLE,), "The share of each block that is free, and that the team has not seen."
    ),
)
_FIELDS = tuple(
    field
    for name, goal in _GOALS.items()
    for field in (
        Field(
            f"way_to_{name}",
            (1,) * _MOVES,
            f"The moves that begin a shortest route to a {goal}.",
            by_move=True,
        ),
        Field(
            f"steps_to_{name}", (_FARTHEST,), f"That route's length, up to {_FARTHEST}; 0 if there is none."
        ),
    )
)


class RouteObservation:
    """The game's own observation, with two more planes and six more fields, which `layout` describes.

    The planes are centred on the member, with blocks so large that they span the map's longer side. Routes
    lead round the walls, and the boxes as last seen. All of it is updated when the team's turn comes.
    """

    def __init__(self) -> None:
        self._finder = _RouteFinder()

    def layout(self, view: TeamView) -> Layout:
        plain = view.layout
        return replace(plain, planes=plain.planes + _PLANES, vector=plain.vector + _FIELDS)

    def __call__(self, view: TeamView) -> np.ndarray:
        if self._finder.memory is None:
            self._finder.start(view, 0)
            self._shape = self.layout(view).high.shape
        self._finder.act(view)
        memory, team, start = (
            self._finder.started_memory(),
            (view.num_envs, view.size),
            view.layout.vector_start,
        )
        plain = view.observations.reshape(*team, -1)
        vector = plain[..., start : start + sum(len(field.highs) for field in view.layout.vector)]
        pieces = [
            plain[..., :start],
            memory["coarse"].reshape(*team, -1),
            vector,
            memory["ways"].reshape(*team, -1),
        ]
        padding = np.zeros((*team, math.prod(self._shape) - sum(each.shape[2] for each in pieces)), np.uint8)
        return np.concatenate([*pieces, padding], axis=2).reshape(*team, *self._shape)


@Kernel
def _observe(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        if not team.acting[e]:
            continue
        if team.just_reset[e]:
            for row in range(team.rows):
                for col in range(team.cols):
                    team.seen[e, row, col] = False
        for m in range(team.members.shape[1]):
            mark_seen(team.seen[e], team.places[e, m], team.sight[e, m])
        for m in range(team.members.shape[1]):
            _clear(team, e, m)
            if team.alive[e, m]:
                update_known_map(team, e, m)
                _write_coarse_map(team, e, m)
                _write_ways(team, e, m)


@inline
def _clear(team: KernelArgs, e: int, m: int) -> None:
    """A caught hider observes these zeros."""
    for goal in range(team.ways.shape[2]):
        for i in range(team.ways.shape[3]):
            team.ways[e, m, goal, i] = 0
    for block in range(team.coarse.shape[3]):
        team.coarse[e, m, 0, block] = team.coarse[e, m, 1, block] = 0


@helper
def _write_coarse_map(team: KernelArgs, e: int, m: int) -> None:
    side, marks, seen = team.block_side, team.marks[e, m], team.seen[e]
    half = team.window * side // 2
    for block in range(team.window**2):
        top = team.places[e, m, 0] - half + block // team.window * side
        left = team.places[e, m, 1] - half + block % team.window * side
        free = unseen = 0
        for row in range(max(top, 0), min(top + side, team.rows)):
            for col in range(max(left, 0), min(left + side, team.cols)):
                is_free = marks[cell_at(team, row, col)] & team.blocking == 0
                free += is_free
                unseen += is_free & (not seen[row, col])
        team.coarse[e, m, 0, block] = _WHOLE * (side * side - free) // (side * side)
        team.coarse[e, m, 1, block] = _WHOLE * unseen // (side * side)


@helper
def _write_ways(team: KernelArgs, e: int, m: int) -> None:
    """One search from the member serves all goals. It stops once it has met the nearest of each kind."""
    search, exits = team.search, team.exits[e, m]
    wanted = 1 << _UNSEEN | _mark_goals(team, e, m, 1)
    head, tail, distance = 0, add_start(search, own_cell(team, e, m), 0), 0
    while wanted and head < tail:
        met = 0
        for i in range(head, tail):
            cell = search.queue[i] + 0
            row, col = row_col(team, cell)
            goals = wanted & (team.goals[cell] + (not team.seen[e, row, col]) * (1 << _UNSEEN))
            met |= goals
            while goals:
                goal, goals = pop_bit(goals)
                moves = 2 * first_steps(search, cell) if distance else 1  # Step `i` is move `i + 1`.
                for move in range(_MOVES):
                    team.ways[e, m, goal, move] |= has_bit(moves, move)
                team.ways[e, m, goal, _MOVES] = min(distance, _FARTHEST)
        wanted &= ~met
        head, tail, distance = tail, next_ring(search, exits, head, tail), distance + 1
    clear_search(search, tail)
    _mark_goals(team, e, m, 0)


@inline
def _mark_goals(team: KernelArgs, e: int, m: int, on: int) -> int:
    """Marks the flares and the team mates in `team.goals`, or wipes them. Returns the set of their kinds."""
    kinds = 0
    for i in range(team.flares.shape[1]):
        if team.flares[e, i, 0] >= 0:
            cell = cell_at(team, team.flares[e, i, 0], team.flares[e, i, 1])
            team.goals[cell] = on * (team.goals[cell] | 1 << _FLARE)
            kinds |= 1 << _FLARE
    for mate in range(team.members.shape[1]):
        if mate != m and team.alive[e, mate]:
            cell = own_cell(team, e, mate)
            team.goals[cell] = on * (team.goals[cell] | 1 << _MATE)
            kinds |= 1 << _MATE
    return kinds


class _RouteFinder(NavigatingPolicy):
    """It chooses no action. As a policy it has each member's known map, and survives copies."""

    kernel = _observe
    view_fields = ("acting", "just_reset", "places", "alive", "flares")

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        if view.layout.observation == "map":
            raise ValueError('it needs a window round the member, and observation="map" has none')
        team = (view.num_envs, view.size)
        return {
            **super().new_memory(view),
            "seen": np.zeros(view.walls.shape, bool),
            "coarse": np.zeros((*team, len(_PLANES), view.rules.window**2), np.uint8),
            "ways": np.zeros((*team, len(_GOALS), _MOVES + 1), np.uint8),
        }

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        window, longer_side = view.rules.window, max(self.started_memory()["seen"].shape[1:])
        return {
            **super().kernel_args(view),
            "sight": view.sight,
            "window": window,
            "block_side": math.ceil(longer_side / window) | 1,  # Odd, so that the member is in the middle.
            "goals": np.zeros(math.prod(grid_shape(view.maps)), np.uint8),
        }
