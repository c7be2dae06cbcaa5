"""Notes the catches and the checks of spots in a game as it is played. It holds the true state."""

from typing import Literal, NamedTuple

import numpy as np

from hideseek_env.layout import layout_of
from hideseek_env.maps.checks import Cell
from hideseek_env.render.render_state import render_state_of
from hideseek_env.web.board_json import Message, state_json
from hideseek_env.world.global_state import Scene, places


class Check(NamedTuple):
    step: int  # The number of steps played, with this one.
    tick: int  # Counted from 1.
    seeker: int
    cell: Cell
    result: Literal["found", "empty", "found before"]


class Catch(NamedTuple):
    step: int
    tick: int
    seeker: int
    hider: int
    cell: Cell
    how: str  # "check", or a value of the rule `capture`.
    frame: Message  # The true state after that step, with the sight of that seeker.


class EventLog:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.checks: list[Check] = []
        self.catches: list[Catch] = []
        self.objects_hidden = 0  # By the hiders themselves.
        self._layout, self._step = layout_of(scene.scenario), 0
        self._remember_state()

    def note_step(self, actions: np.ndarray) -> None:
        """Call it after each step, with that step's actions."""
        self._step += 1
        used, seekers = self._spots_used(actions), self.scene.scenario.teams[0]
        self.objects_hidden += len({cell for agent, cell in used.items() if agent >= seekers})
        for hider in np.flatnonzero(self.scene.agents["caught_by"]).tolist():
            self.catches.append(self._catch(hider, used))
        for agent, cell in used.items():
            if agent < seekers:
                self.checks.append(self._check(agent, cell))
        self._remember_state()

    def _remember_state(self) -> None:
        scene = self.scene
        self._places, self._objects, self._tick = scene.places(), scene.objects(), int(scene.game["tick"]) + 1
        self._masks = scene.world.arrays.masks[scene.env].copy()

    def _spots_used(self, actions: np.ndarray) -> dict[int, Cell]:
        if (part := self._layout.part_index("use")) is None:
            return {}
        used = {}
        for agent, (row, col) in self._places.items():
            choice = int(actions[agent, part])
            verb, (down, across) = self._layout.uses[choice]
            if verb == "spot" and self._masks[agent, self._layout.part_starts[part] + choice]:
                used[agent] = (row + down, col + across)
        return used

    def _check(self, seeker: int, cell: Cell) -> Check:
        when = (self._step, self._tick, seeker, cell)
        if self._objects.get(cell):
            return Check(*when, "found before")
        has_caught = any(
            (each.step, each.how, each.cell) == (self._step, "check", cell) for each in self.catches
        )
        return Check(*when, "found" if has_caught or cell in self._objects else "empty")

    def _catch(self, hider: int, used: dict[int, Cell]) -> Catch:
        scene, rules = self.scene, self.scene.scenario.rules
        caught_by, now = int(scene.agents["caught_by"][hider]), scene.places()
        seekers = [each for each in range(scene.scenario.teams[0]) if caught_by >> each & 1]
        seeker, cell, how = seekers[0], self._places[hider], str(rules.capture)
        if checkers := [each for each in seekers if used.get(each) == cell]:
            seeker, how = checkers[0], "check"
        elif how == "touch":
            cell = now[seeker]
        elif not rules.respawn:  # A hider that came back is elsewhere by now, so its last known cell stands.
            row, col = places(scene.world, slice(hider, hider + 1))[scene.env, 0].tolist()
            cell = (row, col)
        if how != "check" and cell == now[seeker]:
            how = "touch"
        return Catch(self._step, self._tick, seeker, hider, cell, how, true_frame(scene, seeker))


def true_frame(scene: Scene, agent: int | None = None) -> Message:
    """The true state in the form of a player's frame, with the sight of `agent` or else of the seekers."""
    return state_json(scene, render_state_of(scene, agent))
