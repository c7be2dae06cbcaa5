"""Wrappers that give any policy a person's limits: late reactions, a poor aim, pauses and slow turns."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from hideseek_env.policy import PolicyLike
from hideseek_env.view import TeamView

from .directions import DIRECTIONS, angle_between, nearest_direction, nearest_legal, rotated
from .numpy_policy import Choice, Memory, Wrapper, checked_number, take_over_moves
from .team_turn import NEVER, NOWHERE, Turn

_AIM_ERROR_SECONDS = 0.3  # Seconds for which one error of aim lasts.


class ReactionDelay(Wrapper):
    """When an opponent appears or moves in its sight, the moves and turns of `policy` come `seconds` late.

    Other walks are not delayed: people plan theirs ahead, and a late one would overshoot every doorway,
    and circle for ever round a hider that stands still.
    """

    def __init__(self, policy: PolicyLike, seconds: float = 0.2) -> None:
        super().__init__(policy)
        self.seconds = checked_number(seconds, "seconds", 10)

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        return {
            "queue": np.zeros((Turn(view).ticks(self.seconds) + 1, 2), np.int64),
            "opponents": np.full(view.sightings.shape[2], NOWHERE),  # Where it last saw each.
            "stimulus_at": NEVER,
        }

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        memory.queue = np.roll(memory.queue, 1, axis=1)
        memory.queue[:, 0, 0], memory.queue[:, 0, 1] = choice.move, choice.turn
        opponents = np.where(np.isnan(turn.opponents), memory.opponents, turn.opponents)
        changed = (opponents != memory.opponents).any(axis=1)
        memory.stimulus_at[changed] = turn.step[changed]
        memory.opponents = opponents
        late = turn.step - memory.stimulus_at < turn.ticks(self.seconds)
        move, facing = memory.queue[:, -1].T
        move = nearest_legal(turn.moves[move], turn.moves, turn.legal("move"))
        choice.move, choice.turn = np.where(late, move, choice.move), np.where(late, facing, choice.turn)


class ImperfectAim(Wrapper):
    """The facing of `policy`, and a seeker's move onto a hider, are off by a normal error of `degrees`."""

    def __init__(self, policy: PolicyLike, degrees: float = 15.0) -> None:
        super().__init__(policy)
        self.degrees = checked_number(degrees, "degrees", 180)

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        return {"intended": 0j}

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        error = self.degrees * ndtri(turn.uniform("aim", held=turn.ticks(_AIM_ERROR_SECONDS)))
        choice.turn = nearest_direction(rotated(_intended_facing(turn, memory, choice), error))
        if turn.seeks and (catching := turn.onto_opponent[turn.rows, choice.move]).any():
            deflected = nearest_legal(rotated(turn.moves[choice.move], error), turn.moves, turn.legal("move"))
            choice.move = np.where(catching, deflected, choice.move)


class CasualStops(Wrapper):
    """With no opponent in sight, it stands for about `seconds` after walking for about `every` seconds."""

    def __init__(self, policy: PolicyLike, seconds: float = 0.6, every: float = 6.0) -> None:
        super().__init__(policy)
        self.seconds, self.every = checked_number(seconds, "seconds"), checked_number(every, "every")

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        return {"stop_ends": NEVER}

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        stops = (turn.step > memory.stop_ends) & turn.happens("stop", self.every)
        length = turn.ticks(self.seconds * (0.5 + turn.uniform("length of stop")))
        memory.stop_ends[stops] = (turn.step + length)[stops]
        memory.stop_ends[turn.sees_opponent] = NEVER
        take_over_moves(turn, choice, turn.step < memory.stop_ends, 0)


class SmoothTurns(Wrapper):
    """Its facing and its course swing by at most `degrees_per_second`.

    It walks where `policy` says, but halts while that is more than a right angle off its course.
    """

    def __init__(self, policy: PolicyLike, degrees_per_second: float = 450.0) -> None:
        super().__init__(policy)
        self.degrees_per_second = checked_number(degrees_per_second, "degrees_per_second")

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        return {"intended": 0j, "gaze": 0j, "course": 0j}

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        max_angle = self.degrees_per_second * turn.rules.tick_seconds

        def turn_toward(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
            return rotated(start, angle_between(start, stop).clip(-max_angle, max_angle) * (stop != 0))

        # The gaze is finer than the eight facings, so that slow turns add up. An outer wrapper may move it.
        gaze = np.where(DIRECTIONS[nearest_direction(memory.gaze)] == turn.facing, memory.gaze, turn.facing)
        memory.gaze = turn_toward(gaze, _intended_facing(turn, memory, choice))
        choice.turn = nearest_direction(memory.gaze)

        move = turn.moves[choice.move]
        memory.course = turn_toward(np.where(memory.course, memory.course, move), move) * (move != 0)
        choice.move = choice.move * (abs(angle_between(memory.course, move)) <= 90)


def _intended_facing(turn: Turn, memory: Memory, choice: Choice) -> np.ndarray:
    """Returns the facing that the policy last chose, which a wrapper may since have changed."""
    earlier = np.where(memory.intended, memory.intended, turn.facing)
    memory.intended = np.where(choice.turn, DIRECTIONS[choice.turn], earlier)
    return memory.intended
