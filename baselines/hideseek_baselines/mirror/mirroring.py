"""MirrorBot's mirroring module, as a wrapper round any policy."""

from typing import Any

import numpy as np

from hideseek_env.errors import unknown
from hideseek_env.policy import PolicyLike
from hideseek_env.view import TeamView

from .base import Choice, Mind, Wrapper, setting, take_over_moves
from .compass import nearest_legal, nearest_way, reflected, unit
from .observing import Company, blank_records, observe
from .turn import NEVER, NOBODY, Turn

_SIDEWAYS = ("same", "opposite")
_WARY = 3.0  # Seconds after an attack in which the attacker is no candidate.
_FIDGET_EVERY = 0.5  # Seconds between small moves of its own, on average.


class Mirroring(Wrapper):
    """Replays the moves and turns of a friendly player back to it, and otherwise plays as `policy`.

    Args:
        delay: Seconds by which the replay lags, or a range from which each encounter draws them.
        longest: Seconds after which it stops.
        unseen: Seconds out of sight after which it stops.
        rest: Seconds for which it then leaves that player be.
        still: Seconds for which the player may stand before it adds small moves of its own.
        sideways: Whether it steps to the `same` side of the map as the player, as a mirror image does, or
            to the `opposite` one, so that the two circle each other.
    """

    def __init__(
        self,
        policy: PolicyLike,
        *,
        delay: float | tuple[float, float] = (0.1, 0.2),
        longest: float = 8.0,
        unseen: float = 3.0,
        rest: float = 15.0,
        still: float = 0.5,
        sideways: str = "same",
    ) -> None:
        super().__init__(policy)
        ends = delay if isinstance(delay, tuple | list) and len(delay) == 2 else (delay, delay)
        self.delay = sorted(setting(end, "delay", 10) for end in ends)
        self.longest, self.unseen = setting(longest, "longest"), setting(unseen, "unseen")
        self.rest, self.still = setting(rest, "rest"), setting(still, "still")
        if sideways not in _SIDEWAYS:
            raise unknown("sideways", sideways, _SIDEWAYS)
        self.sideways = sideways

    @property
    def partners(self) -> np.ndarray:
        """[envs, members]: the label of the player that each member mirrored in its last turn, or -1."""
        return self.recall("partner")

    def blank(self, view: TeamView) -> dict[str, Any]:
        return {
            **blank_records(view),
            "left_at": np.full(view.players.shape[2], NEVER),  # When it stopped mirroring each player.
            "partner": NOBODY,
            "began": NEVER,
            "lag": 0,  # Which frame of the tape is due.
            "tape": np.zeros((Turn(view).ticks(self.delay[1]) + 2, 3), complex),  # The newest frame first.
            "distance": 0.0,  # At which the encounter began.
            "moved_at": NEVER,  # When it last replayed a move.
            "stand": 0j,  # Where that took it.
        }

    def choose(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        company = observe(turn, mind)
        threatened = company.attacking.any(axis=1) | company.caught
        self._stop(turn, mind, threatened)
        self._begin(turn, mind, company.attentive & ~threatened[:, None])
        if (mind.partner != NOBODY).any():
            _record(turn, mind, company)
            self._replay(turn, mind, choice)

    def _stop(self, turn: Turn, mind: Mind, threatened: np.ndarray) -> None:
        bored = turn.step - mind.began >= turn.ticks(self.longest)
        lost = turn.step - mind.seen_at[turn.rows, mind.partner] >= max(turn.ticks(self.unseen), 1)
        stopping = (mind.partner != NOBODY) & (threatened | bored | lost)
        mind.left_at[stopping, mind.partner[stopping]] = turn.step[stopping]
        mind.partner[stopping] = NOBODY

    def _begin(self, turn: Turn, mind: Mind, attentive: np.ndarray) -> None:
        step = turn.step[:, None]
        friendly = attentive & (step - mind.attacked_at >= turn.ticks(_WARY))
        candidates = friendly & (step - mind.left_at >= turn.ticks(self.rest))
        new = (mind.partner == NOBODY) & candidates.any(axis=1) & (self.longest > 0)
        if not new.any():
            return
        distances = np.where(candidates, abs(mind.last_place - turn.place[:, None]).round(6), np.inf)
        nearest, (least, most) = distances.argmin(axis=1), self.delay
        delay = np.maximum(turn.ticks(least + (most - least) * turn.chance("delay")), 1)
        # A move is seen a tick after it is made; but a hider that waits its turn sees a seeker's at once.
        at_once = mind.opponent[turn.rows, nearest] & (turn.rules.turns == "alternating" and not turn.seeks)
        mind.partner[new], mind.distance[new] = nearest[new], distances.min(axis=1)[new]
        mind.lag[new] = np.minimum(delay - 1 + at_once, mind.tape.shape[1] - 1)[new]
        mind.began[new] = mind.moved_at[new] = turn.step[new]
        mind.stand[new] = turn.place[new]
        place = mind.last_place[turn.rows, nearest]  # Until the first frame is due, it just looks there.
        mind.tape[new] = np.stack([place, 0 * place, turn.place - place], axis=-1)[new, None]

    def _replay(self, turn: Turn, mind: Mind, choice: Choice) -> None:
        """A mirror would answer a step forward with a step forward. To keep its distance, it steps back."""
        place, stride, facing = mind.tape[turn.rows, mind.lag].T
        axis = place - stride - turn.place
        wanted = stride if self.sideways == "same" else reflected(stride, axis)

        mind.moved_at = np.where(stride, turn.step, mind.moved_at)
        idle = turn.step - mind.moved_at > turn.ticks(self.still)
        aside = unit(axis) * np.where(turn.chance("side") < 0.5, 1j, -1j)
        small_move = np.where(turn.place == mind.stand, aside, mind.stand - turn.place)
        wanted = np.where(idle & turn.happens("fidget", _FIDGET_EVERY), small_move, wanted)

        ends = turn.place[:, None] + turn.moves
        drift = abs(abs(ends - place[:, None]) - mind.distance[:, None])
        legal = turn.legal("move") & (turn.seeks | ~turn.onto_opponent)
        moves, mirroring = nearest_legal(wanted, turn.moves, legal, drift), mind.partner != NOBODY
        mind.stand = np.where(stride, ends[turn.rows, moves], mind.stand)
        take_over_moves(turn, choice, mirroring, moves)
        choice.turn = np.where(mirroring, nearest_way(-reflected(facing, axis)), choice.turn)


def _record(turn: Turn, mind: Mind, company: Company) -> None:
    """A frame is the partner's place, the move that led there and its facing. Unseen, the last two are 0."""
    frame = [mind.last_place, company.stride, mind.last_facing * company.seen]
    mind.tape = np.roll(mind.tape, 1, axis=1)
    mind.tape[:, 0] = np.stack([each[turn.rows, mind.partner] for each in frame], axis=-1)
