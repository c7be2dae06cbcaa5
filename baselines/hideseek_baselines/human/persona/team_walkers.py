"""Keeps a `Walkers` up to date from a team's view, for playing and for fitting on recordings alike."""

from typing import NamedTuple

import numpy as np

from hideseek_env.view import TeamView

from ...navigation import NOWHERE, SPOT, WALL, blocking_marks
from ..team_actions import TeamActions
from ..view_cells import cells_in_sight, marks_and_exits, nearest_hider
from .walkers import FEATURES, Walkers

_EPISODE = np.dtype([("seed", "u8"), ("step", "i4"), ("waits", "i4"), ("begun", "?"), ("lost", "?")])
_ASTRAY = FEATURES.index("astray")


class Turn(NamedTuple):
    """The members that can act now."""

    active: tuple[np.ndarray, ...]  # Their envs, and their places in the team.
    rows: np.ndarray  # Their indices among the walkers.
    maps: np.ndarray
    is_new: np.ndarray  # Whether each is in a new episode.


class TeamWalkers(Walkers):
    """Seekers of hiders look for unseen floor, and chase. All others are given their targets."""

    def __init__(self, view: TeamView) -> None:
        self.height, width = np.max([each.shape for each in view.maps], axis=0).tolist()
        super().__init__(view.num_envs * view.size, self.height * width, width)
        self.episodes = np.zeros(len(self.states), _EPISODE)
        self.chases, self._blocking = (
            view.role == "seeker" and not view.rules.objects,
            blocking_marks(view.role),
        )

    def observe(self, view: TeamView, team: TeamActions) -> Turn:
        """Notes where the members are and what they see. A seeker of hiders also checks a spot, in `team`."""
        active, (marks, _) = team.can_act.nonzero(), marks_and_exits(view.maps, self._blocking)
        rows, maps, cells = (
            active[0] * view.size + active[1],
            view.map_indices[active[0]],
            view.places[active],
        )
        cells = cells.astype(np.int64)
        own, here = self.episodes[rows], cells @ [self.width, 1]
        seeds, steps = view.seeds[active[0]], view.steps[active[0]]
        is_new = ~own["begun"] | (steps == 0) | (own["seed"] != seeds) | (steps < own["step"])
        own["waits"] = (own["waits"] + 1) * (~is_new & (here == self.states["here"][rows]))
        own["seed"], own["step"], own["begun"] = seeds, steps, True
        self.episodes[rows] = own
        self.begin(rows[is_new], here[is_new], (marks[maps[is_new]] & WALL == 0) & self.chases)
        self.walk(rows, here)
        turn = Turn(active, rows, maps, is_new)
        if self.chases:
            case, cell = cells_in_sight(view.sight[active], cells, self.height, self.width)
            shown = marks[maps[case], cell] & SPOT == 0  # A spot counts as unseen until it is checked.
            self.see(rows[case[shown]], cell[shown])
            self.see(*self.use_spots(view, team, turn))
            hiders, targets = nearest_hider(view.sightings[active], cells, self.width), self.states["target"]
            remembered = np.where(targets[rows] == here, NOWHERE, targets[rows])
            targets[rows] = np.where(hiders == NOWHERE, remembered, hiders)
        return turn

    def head_for(self, row: int, cell: int) -> None:
        """Sets a member's target. The time that it spent at the last one is no part of its next step."""
        self.states["target"][row], self.episodes["waits"][row] = cell, 0

    def use_spots(self, view: TeamView, team: TeamActions, turn: Turn) -> tuple[np.ndarray, np.ndarray]:
        """Has each member use an unseen spot or its target, if it can. Returns those members and spots."""
        case, spot = team.spot_masks[turn.active].nonzero()
        rows = turn.rows[case]
        cells = self.states["here"][rows] + team.spot_offsets[spot] @ [self.width, 1]
        due = np.flatnonzero(
            self.unseen[rows, cells] if self.chases else self.states["target"][rows] == cells
        )
        due = due[np.unique(case[due], return_index=True)[1]]
        envs, members = (index[case[due]] for index in turn.active)
        team.actions[envs, members, team.use_part] = view.layout.first_spot_use + spot[due]
        return rows[due], cells[due]

    def options(self, view: TeamView, team: TeamActions, turn: Turn) -> tuple[np.ndarray, np.ndarray]:
        """Returns the features of each member's eight steps, and which of them are legal."""
        marks, exits = marks_and_exits(view.maps, self._blocking)
        features = self.features(turn.rows, exits, turn.maps, view.boxes[turn.active])
        lost = features[..., _ASTRAY].all(axis=1)  # No step leads to its target or to unseen floor.
        if self.chases:  # One that has seen everything forgets it, and searches again.
            self.unseen[turn.rows[lost]] = marks[turn.maps[lost]] & WALL == 0
            self.visited[turn.rows[lost]] = False
        self.episodes["lost"][turn.rows] = lost
        return features, team.move_masks[turn.active][:, 1:9] > 0
