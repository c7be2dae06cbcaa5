"""MirrorBot's default module: it observes, picks a target, moves, aims, catches and judges."""

from typing import Any

import numpy as np

from hideseek_env.view import TeamView

from ..scripted.charts import SPOT, WALL
from .base import Choice, Mind, Player, setting
from .compass import nearest_way, span
from .ground import Ground
from .navigation import blank_route, dodge, head_for, heat_at, roam, walk, way_ahead
from .observing import Company, aggression, blank_records, observe
from .turn import NEVER, NOBODY, NOWHERE, Turn

_MOST_LEAD = 4  # Ticks by which it aims ahead of its target.
_HUMAN, _BOT = 1, 2


class Default(Player):
    """Plays either role, with a machine's precision.

    Args:
        grudge: Seconds for which it keeps to a target, counted anew from each of that player's attacks.
    """

    def __init__(self, grudge: float = 3.0) -> None:
        self.grudge = setting(grudge, "grudge")

    @property
    def targets(self) -> np.ndarray:
        """[envs, members]: the label of the opponent that each member holds a grudge against, or -1."""
        return self.recall("target")

    @property
    def aggression(self) -> np.ndarray:
        """[envs, members, labels]: the share of its ticks in a member's sight in which a player attacked."""
        return aggression(self.recall("attacks"), self.recall("sightings"))

    def blank(self, view: TeamView) -> dict[str, Any]:
        self._ground = Ground(view)
        target = {"target": NOBODY, "roused_at": NEVER, "focus": 0j}
        return {**blank_records(view), **blank_route(self._ground), **target}

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        ground, company = self._ground, observe(turn, mind)
        mind.goal[company.caught] = NOWHERE
        self._keep_target(turn, mind, company)
        if turn.seeks or turn.hunted:
            self._pick_target(turn, mind, company)
        engaged = mind.target != NOBODY
        if (in_sight := engaged & company.seen[turn.rows, mind.target]).any():
            mind.focus = np.where(in_sight, _lead(turn, ground, mind, company), mind.focus)

        if turn.seeks:
            head_for(turn, ground, mind, turn.rows[engaged], mind.focus[engaged])
        elif turn.hunted and turn.engaged.any():
            hidden = ground.marks(turn, turn.place) & SPOT > 0
            threats = mind.opponent & (turn.step[:, None] - mind.seen_at <= turn.ticks(self.grudge))
            if len(rows := turn.rows[turn.engaged & threats.any(axis=1) & ~hidden]):
                dodge(turn, ground, mind, rows, threats)
        roam(turn, ground, mind, ~engaged | (mind.goal == NOWHERE))
        choice.move = walk(turn, ground, mind)

        if turn.seeks:  # Seekers move first, so a hider in reach is caught where it stands.
            lunges = turn.onto_opponent & turn.legal("move")
            choice.move = np.where(lunges.any(axis=1), lunges.argmax(axis=1), choice.move)
        if turn.rules.facing:
            focus = np.where(engaged, mind.focus, way_ahead(turn, mind))
            choice.turn = nearest_way(focus - turn.place - turn.moves[choice.move])
        if len(turn.spot_uses):
            choice.use = _use_spot(turn, mind)
        if turn.rules.votes:
            choice.vote = _judge(turn)

    def _keep_target(self, turn: Turn, mind: Mind, company: Company) -> None:
        own = turn.rows, mind.target
        mind.roused_at = np.where(company.attacking[own], turn.step, mind.roused_at)
        over = (turn.step - mind.roused_at >= turn.ticks(self.grudge)) | company.caught
        if turn.seeks:  # It has caught the hider, or come to the end of its trail.
            lunged = (mind.seen_at[own] == turn.step - 1) & (mind.last_place[own] == turn.place)
            over |= ~company.seen[own] & (lunged | (mind.focus == turn.place))
        mind.goal[over & (mind.target != NOBODY)] = NOWHERE
        mind.target[over] = NOBODY

    def _pick_target(self, turn: Turn, mind: Mind, company: Company) -> None:
        """The most aggressive opponent in sight, and of those the nearest."""
        candidates = company.seen & mind.opponent
        if (new := (mind.target == NOBODY) & candidates.any(axis=1)).any():
            rank = aggression(mind.attacks, mind.sightings) - 1e-4 * span(
                mind.last_place - turn.place[:, None]
            )
            mind.target[new] = np.where(candidates, rank, -np.inf).argmax(axis=1)[new]
            mind.roused_at[new] = turn.step[new]


def _lead(turn: Turn, ground: Ground, mind: Mind, company: Company) -> np.ndarray:
    """Where the target will be if it keeps going, short of a wall, when the two could meet at the soonest."""
    focus, stride = mind.last_place[turn.rows, mind.target], company.stride[turn.rows, mind.target]
    ticks = span(focus - turn.place) // max(turn.rules.seeker_speed + turn.rules.hider_speed, 1)
    for tick in range(_MOST_LEAD):
        clear = ground.marks(turn, focus + stride) & WALL == 0
        focus = focus + stride * (clear & (tick < ticks))
    return focus


def _use_spot(turn: Turn, mind: Mind) -> np.ndarray:
    """Its goal, if that is a spot in reach. A seeker also checks any that it passes and has not checked."""
    spots, legal = turn.place[:, None] + turn.spot_uses, turn.legal("use")
    first = legal.shape[1] - len(turn.spot_uses)
    wish = (2 * (spots == mind.goal[:, None]) + (turn.seeks & (heat_at(turn, spots) >= 0))) * legal[:, first:]
    return np.where(wish.any(axis=1), first + wish.argmax(axis=1), 0)


def _judge(turn: Turn) -> np.ndarray:
    """Votes on a player in sight if the majority of the others' votes is not what it last voted itself."""
    votes, label = turn.own(turn.view.votes), turn.own(turn.view.labels)
    own = votes[turn.rows, label]
    votes[turn.rows, label] = 0
    lead = (votes == _HUMAN).sum(axis=1) - (votes == _BOT).sum(axis=1)
    verdicts = np.where(lead > 0, _HUMAN, _BOT)
    ballots = 2 * np.arange(votes.shape[2]) + verdicts
    due = (lead != 0) & (verdicts != own) & np.take_along_axis(turn.legal("vote"), ballots, axis=1)
    return ballots[turn.rows, due.argmax(axis=1)] * due.any(axis=1)
