"""Replays a run's recording, to measure each of its steps from what its player knew at the time."""

from typing import NamedTuple

import numpy as np

from hideseek_env.data.player_run import TASKS, Run, cell_centres
from hideseek_env.view import TeamView

from ..team_actions import TeamActions
from .step_records import Steps, concatenate_steps
from .team_walkers import TeamWalkers


class RecordedSteps(NamedTuple):
    steps: Steps
    waits: np.ndarray  # The ticks that the player stood still before each step.


def recorded_steps(run: Run) -> RecordedSteps | None:
    """Returns None if the player never moved.

    One that goes from place to place is taken to head for its next choice, and at last for where it ends.
    """
    assert run.recording is not None
    places = np.vstack([run.choices, run.points[-1:]]).astype(int)
    parts, waits, tick, walkers, member = [], [], 0, None, None
    for scene in run.recording.scenes():
        view = TeamView(scene.world, TASKS.index(run.task), follows_orders=False)
        walkers, team = walkers or TeamWalkers(view), TeamActions(view)
        if member is None:
            member = _member_of(run, view)
        if tick == len(run.time) or member is None or not team.can_act[0, member]:
            continue
        if (cell_centres(view.places[0, member]) != run.points[tick]).any():
            continue  # This is another life of a hider that comes back.
        team.can_act &= np.arange(view.size) == member
        turn = walkers.observe(view, team)
        if not walkers.chases:
            target = places[np.searchsorted(run.choice_times, run.time[tick])] @ [1, walkers.width]
            if walkers.states["target"][member] != target:
                walkers.head_for(member, target)
        features, legal = walkers.options(view, team, turn)
        following = run.points[min(tick + 1, len(run.time) - 1)].astype(int) @ [1, walkers.width]
        taken, own = walkers.moves_to(turn.rows, following[None]) - 1, walkers.states[member]
        if taken[0] >= 0 and legal[0, taken[0]] and own["here"] != own["target"]:
            parts.append(Steps(features, legal, taken))
            waits.append(walkers.episodes["waits"][member])
        tick += 1
    return RecordedSteps(concatenate_steps(parts), np.array(waits)) if parts else None


def _member_of(run: Run, view: TeamView) -> int | None:
    """The member that stands where the run begins, if one does yet."""
    found = np.flatnonzero((cell_centres(view.places[0]) == run.points[0]).all(axis=1))
    return int(found[0]) if len(found) else None
