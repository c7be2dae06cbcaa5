"""How MirrorBot plays when it is not mirroring: it observes, picks a target, moves, catches and votes."""

from typing import Any

import numpy as np

from hideseek_env.view import TeamView

from ..navigation import SPOT, WALL
from .directions import nearest_direction, step_length
from .numpy_policy import Choice, Memory, NumpyPolicy, checked_number
from .padded_maps import PaddedMaps
from .player_records import Percepts, aggression, initial_records, observe
from .steering import dodge, head_for, heat_at, initial_route, point_ahead, roam, walk
from .team_turn import NEVER, NOBODY, NOWHERE, Turn

_MAX_LEAD = 4  # Most ticks by which it aims ahead of its target.
_HUMAN, _BOT = 1, 2


class Default(NumpyPolicy):
    """Plays either role, without the human limits that the wrappers add.

    Args:
        grudge: Seconds for which it keeps to a target, counted anew from each of that player's attacks.
    """

    def __init__(self, grudge: float = 3.0) -> None:
        self.grudge = checked_number(grudge, "grudge")

    @property
    def targets(self) -> np.ndarray:
        """[envs, members]: the label of the opponent that each member holds a grudge against, or -1."""
        return self.recall("target")

    @property
    def aggression(self) -> np.ndarray:
        """[envs, members, labels]: the share of its ticks in a member's sight in which a player attacked."""
        return aggression(self.recall("attacks"), self.recall("sightings"))

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        self._maps = PaddedMaps(view)
        target = {"target": NOBODY, "grudge_start": NEVER, "aim_point": 0j}
        return {**initial_records(view), **initial_route(self._maps), **target}

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        self._maps.update(turn.view)
        maps, percepts = self._maps, observe(turn, memory)
        memory.goal[percepts.caught] = NOWHERE
        self._drop_stale_target(turn, memory, percepts)
        if turn.seeks or turn.hunted:
            self._pick_target(turn, memory, percepts)
        has_target = memory.target != NOBODY
        if (in_sight := has_target & percepts.seen[turn.rows, memory.target]).any():
            memory.aim_point[in_sight] = _predicted_place(turn, maps, memory, percepts)[in_sight]

        if turn.seeks:
            head_for(turn, maps, memory, turn.rows[has_target], memory.aim_point[has_target])
        elif turn.hunted and turn.sees_opponent.any():
            hidden = maps.marks(turn, turn.place) & SPOT > 0
            threats = memory.opponent & (turn.step[:, None] - memory.seen_at <= turn.ticks(self.grudge))
            if len(rows := turn.rows[turn.sees_opponent & threats.any(axis=1) & ~hidden]):
                dodge(turn, maps, memory, rows, threats)
        roam(turn, maps, memory, ~has_target | (memory.goal == NOWHERE))
        choice.move = walk(turn, maps, memory)

        if turn.seeks:  # Seekers move first, so a hider in reach is caught where it stands.
            catching = turn.onto_opponent & turn.legal("move")
            choice.move = np.where(catching.any(axis=1), catching.argmax(axis=1), choice.move)
        if turn.rules.facing:
            aim_point = np.where(has_target, memory.aim_point, point_ahead(turn, memory))
            choice.turn = nearest_direction(aim_point - turn.place - turn.moves[choice.move])
        if len(turn.spot_offsets):
            choice.use = _use_spot(turn, memory)
        if turn.rules.votes:
            choice.vote = _vote(turn)

    def _drop_stale_target(self, turn: Turn, memory: Memory, percepts: Percepts) -> None:
        own = turn.rows, memory.target
        memory.grudge_start = np.where(percepts.attacking[own], turn.step, memory.grudge_start)
        over = (turn.step - memory.grudge_start >= turn.ticks(self.grudge)) | percepts.caught
        if turn.seeks:  # It also gives up once it has caught the hider, or reached its predicted cell.
            caught_it = (memory.seen_at[own] == turn.step - 1) & (memory.last_place[own] == turn.place)
            over |= ~percepts.seen[own] & (caught_it | (memory.aim_point == turn.place))
        memory.goal[over & (memory.target != NOBODY)] = NOWHERE
        memory.target[over] = NOBODY

    def _pick_target(self, turn: Turn, memory: Memory, percepts: Percepts) -> None:
        """Picks the most aggressive opponent in sight. Distance breaks ties."""
        candidates = percepts.seen & memory.opponent
        if (new := (memory.target == NOBODY) & candidates.any(axis=1)).any():
            distances = step_length(memory.last_place - turn.place[:, None])
            rank = aggression(memory.attacks, memory.sightings) - 1e-4 * distances
            memory.target[new] = np.where(candidates, rank, -np.inf).argmax(axis=1)[new]
            memory.grudge_start[new] = turn.step[new]


def _predicted_place(turn: Turn, maps: PaddedMaps, memory: Memory, percepts: Percepts) -> np.ndarray:
    """Predicts where the target will be at the earliest meeting, if it keeps going until it meets a wall."""
    target = turn.rows, memory.target
    aim_point, last_move = memory.last_place[target], percepts.last_move[target]
    ticks = step_length(aim_point - turn.place) // max(turn.rules.seeker_speed + turn.rules.hider_speed, 1)
    for tick in range(_MAX_LEAD):
        clear = maps.marks(turn, aim_point + last_move) & WALL == 0
        aim_point = aim_point + last_move * (clear & (tick < ticks))
    return aim_point


def _use_spot(turn: Turn, memory: Memory) -> np.ndarray:
    """Uses its goal, if that is a spot in reach. A seeker also checks any unchecked spot that it passes."""
    spots, first = turn.place[:, None] + turn.spot_offsets, turn.view.layout.first_spot_use
    priority = 2 * (spots == memory.goal[:, None]) + (turn.seeks & (heat_at(turn, spots) >= 0))
    priority *= turn.legal("use")[:, first:]
    return np.where(priority.any(axis=1), first + priority.argmax(axis=1), 0)


def _vote(turn: Turn) -> np.ndarray:
    """Votes with the others' majority on a player in sight, unless its own last vote already agrees."""
    votes, label = turn.own(turn.view.votes), turn.own(turn.view.labels)
    own = votes[turn.rows, label]
    votes[turn.rows, label] = 0
    margin = (votes == _HUMAN).sum(axis=1) - (votes == _BOT).sum(axis=1)
    verdicts = np.where(margin > 0, _HUMAN, _BOT)
    ballots = 2 * np.arange(votes.shape[2]) + verdicts
    due = (margin != 0) & (verdicts != own) & np.take_along_axis(turn.legal("vote"), ballots, axis=1)
    return ballots[turn.rows, due.argmax(axis=1)] * due.any(axis=1)
