"""Wrappers that give any policy a person's limits: late reactions, a poor aim, pauses and slow turns."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from hideseek_env.policy import PolicyLike
from hideseek_env.view import TeamView

from .base import Choice, Mind, Wrapper, setting, take_over_moves
from .compass import WAYS, bend, nearest_legal, nearest_way, turned
from .turn import NEVER, NOWHERE, Turn

_WOBBLE = 0.3  # Seconds for which one error of aim lasts.


class ReactionDelay(Wrapper):
    """When an opponent appears or moves in its sight, the moves and turns of `policy` come `seconds` late.

    Other walks are not delayed: people plan theirs ahead, and a late one would overshoot every doorway,
    and circle for ever round a hider that stands still.
    """

    def __init__(self, policy: PolicyLike, seconds: float = 0.2) -> None:
        super().__init__(policy)
        self.seconds = setting(seconds, "seconds", 10)

    def blank(self, view: TeamView) -> dict[str, Any]:
        return {
            "queue": np.zeros((Turn(view).ticks(self.seconds) + 1, 2), np.int64),
            "opponents": np.full(view.sightings.shape[2], NOWHERE),  # Where it last saw each.
            "stirred_at": NEVER,
        }

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        mind.queue = np.roll(mind.queue, 1, axis=1)
        mind.queue[:, 0, 0], mind.queue[:, 0, 1] = choice.move, choice.turn
        opponents = np.where(np.isnan(turn.opponents), mind.opponents, turn.opponents)
        mind.stirred_at = np.where((opponents != mind.opponents).any(axis=1), turn.step, mind.stirred_at)
        mind.opponents = opponents
        late = turn.step - mind.stirred_at < turn.ticks(self.seconds)
        move, facing = mind.queue[:, -1].T
        move = nearest_legal(turn.moves[move], turn.moves, turn.legal("move"))
        choice.move, choice.turn = np.where(late, move, choice.move), np.where(late, facing, choice.turn)


class ImperfectAim(Wrapper):
    """The facing of `policy`, and a seeker's lunge at a hider, are off by a normal error of `degrees`."""

    def __init__(self, policy: PolicyLike, degrees: float = 15.0) -> None:
        super().__init__(policy)
        self.degrees = setting(degrees, "degrees", 180)

    def blank(self, view: TeamView) -> dict[str, Any]:
        return {"meant": 0j}

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        error = self.degrees * ndtri(turn.chance("aim", held=turn.ticks(_WOBBLE)))
        choice.turn = nearest_way(turned(_meant_facing(turn, mind, choice), error))
        if turn.seeks and (lunges := turn.onto_opponent[turn.rows, choice.move]).any():
            astray = nearest_legal(turned(turn.moves[choice.move], error), turn.moves, turn.legal("move"))
            choice.move = np.where(lunges, astray, choice.move)


class CasualStops(Wrapper):
    """With no opponent in sight, it stands for about `seconds` after walking for about `every` seconds."""

    def __init__(self, policy: PolicyLike, seconds: float = 0.6, every: float = 6.0) -> None:
        super().__init__(policy)
        self.seconds, self.every = setting(seconds, "seconds"), setting(every, "every")

    def blank(self, view: TeamView) -> dict[str, Any]:
        return {"until": NEVER}

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        stops = (turn.step > mind.until) & turn.happens("stop", self.every)
        length = turn.ticks(self.seconds * (0.5 + turn.chance("length of stop")))
        mind.until = np.where(turn.engaged, NEVER, np.where(stops, turn.step + length, mind.until))
        take_over_moves(turn, choice, turn.step < mind.until, 0)


class SmoothTurns(Wrapper):
    """Its facing and its course swing by at most `degrees_per_second`.

    It walks where `policy` says, but halts while that is more than a right angle off its course.
    """

    def __init__(self, policy: PolicyLike, degrees_per_second: float = 450.0) -> None:
        super().__init__(policy)
        self.degrees_per_second = setting(degrees_per_second, "degrees_per_second")

    def blank(self, view: TeamView) -> dict[str, Any]:
        return {"meant": 0j, "gaze": 0j, "course": 0j}

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        most = self.degrees_per_second * turn.rules.tick_seconds

        def swung(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
            return turned(start, bend(start, stop).clip(-most, most) * (stop != 0))

        # The gaze is finer than the eight facings, so that slow turns add up. An outer wrapper may move it.
        gaze = np.where(WAYS[nearest_way(mind.gaze)] == turn.facing, mind.gaze, turn.facing)
        mind.gaze = swung(gaze, _meant_facing(turn, mind, choice))
        choice.turn = nearest_way(mind.gaze)

        move = turn.moves[choice.move]
        mind.course = swung(np.where(mind.course, mind.course, move), move) * (move != 0)
        choice.move = choice.move * (abs(bend(mind.course, move)) <= 90)


def _meant_facing(turn: Turn, mind: Mind, choice: Choice) -> np.ndarray:
    """A policy that keeps its facing means the one that it last chose, not what a wrapper made of it."""
    mind.meant = np.where(choice.turn, WAYS[choice.turn], np.where(mind.meant, mind.meant, turn.facing))
    return mind.meant
