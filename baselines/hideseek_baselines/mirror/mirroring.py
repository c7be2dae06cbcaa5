"""MirrorBot's mirroring module, as a wrapper for any policy."""

from typing import Any

import numpy as np

from hideseek_env.errors import unknown
from hideseek_env.policy import PolicyLike
from hideseek_env.view import TeamView

from .directions import nearest_direction, nearest_legal, reflected, unit
from .numpy_policy import Choice, Memory, Wrapper, checked_number, take_over_moves
from .player_records import Percepts, initial_records, observe
from .team_turn import NEVER, NOBODY, Turn

_SIDEWAYS = ("same", "opposite")
_ATTACK_MEMORY = 3.0  # Seconds after an attack during which it will not mirror the attacker.
_FIDGET_EVERY = 0.5  # Seconds between small moves of its own, on average.


class Mirroring(Wrapper):
    """Replays the moves and turns of a friendly player back to it, and otherwise plays as `policy`.

    Args:
        delay: Seconds by which the replay lags, or a range from which each encounter draws them.
        longest: Seconds after which it stops.
        unseen: Seconds out of sight after which it stops.
        rest: Seconds for which it then does not mirror that player.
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
        self.delay = sorted(checked_number(end, "delay", 10) for end in ends)
        self.longest, self.unseen = checked_number(longest, "longest"), checked_number(unseen, "unseen")
        self.rest, self.still = checked_number(rest, "rest"), checked_number(still, "still")
        if sideways not in _SIDEWAYS:
            raise unknown("sideways", sideways, _SIDEWAYS)
        self.sideways = sideways

    @property
    def partners(self) -> np.ndarray:
        """[envs, members]: the label of the player that each member mirrored in its last turn, or -1."""
        return self.recall("partner")

    def initial_memory(self, view: TeamView) -> dict[str, Any]:
        return {
            **initial_records(view),
            "left_at": np.full(view.players.shape[2], NEVER),  # When it stopped mirroring each player.
            "partner": NOBODY,
            "began": NEVER,
            "lag": 0,  # Index of the frame to replay.
            "frames": np.zeros((Turn(view).ticks(self.delay[1]) + 2, 3), complex),  # Newest first.
            "distance": 0.0,  # From the partner, when mirroring began.
            "moved_at": NEVER,  # When it last replayed a move.
            "home": 0j,  # The cell that this move led to.
        }

    def choose(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        percepts = observe(turn, memory)
        threatened = percepts.attacking.any(axis=1) | percepts.caught
        self._stop(turn, memory, threatened)
        self._begin(turn, memory, percepts.attentive & ~threatened[:, None])
        if (memory.partner != NOBODY).any():
            _record(turn, memory, percepts)
            self._replay(turn, memory, choice)

    def _stop(self, turn: Turn, memory: Memory, threatened: np.ndarray) -> None:
        timed_out = turn.step - memory.began >= turn.ticks(self.longest)
        lost = turn.step - memory.seen_at[turn.rows, memory.partner] >= max(turn.ticks(self.unseen), 1)
        stopping = (memory.partner != NOBODY) & (threatened | timed_out | lost)
        memory.left_at[stopping, memory.partner[stopping]] = turn.step[stopping]
        memory.partner[stopping] = NOBODY

    def _begin(self, turn: Turn, memory: Memory, attentive: np.ndarray) -> None:
        step = turn.step[:, None]
        friendly = attentive & (step - memory.attacked_at >= turn.ticks(_ATTACK_MEMORY))
        candidates = friendly & (step - memory.left_at >= turn.ticks(self.rest))
        new = (memory.partner == NOBODY) & candidates.any(axis=1) & (self.longest > 0)
        if not new.any():
            return
        distances = np.where(candidates, abs(memory.last_place - turn.place[:, None]).round(6), np.inf)
        nearest, (least, most) = distances.argmin(axis=1), self.delay
        delay = np.maximum(turn.ticks(least + (most - least) * turn.uniform("delay")), 1)
        # A move is seen a tick after it is made; but a hider that waits its turn sees a seeker's at once.
        at_once = memory.opponent[turn.rows, nearest] & (turn.rules.turns == "alternating" and not turn.seeks)
        memory.partner[new], memory.distance[new] = nearest[new], distances.min(axis=1)[new]
        memory.lag[new] = np.minimum(delay - 1 + at_once, memory.frames.shape[1] - 1)[new]
        memory.began[new] = memory.moved_at[new] = turn.step[new]
        memory.home[new] = turn.place[new]
        place = memory.last_place[turn.rows, nearest]  # Until the first frame is due, it just looks there.
        memory.frames[new] = np.stack([place, 0 * place, turn.place - place], axis=-1)[new, None]

    def _replay(self, turn: Turn, memory: Memory, choice: Choice) -> None:
        """A mirror would answer a step forward with a step forward. To keep its distance, it steps back."""
        place, last_move, facing = memory.frames[turn.rows, memory.lag].T
        axis = place - last_move - turn.place
        wanted = last_move if self.sideways == "same" else reflected(last_move, axis)

        memory.moved_at = np.where(last_move, turn.step, memory.moved_at)
        idle = turn.step - memory.moved_at > turn.ticks(self.still)
        aside = unit(axis) * np.where(turn.uniform("side") < 0.5, 1j, -1j)
        small_move = np.where(turn.place == memory.home, aside, memory.home - turn.place)
        wanted = np.where(idle & turn.happens("fidget", _FIDGET_EVERY), small_move, wanted)

        ends = turn.place[:, None] + turn.moves
        drift = abs(abs(ends - place[:, None]) - memory.distance[:, None])
        legal = turn.legal("move") & (turn.seeks | ~turn.onto_opponent)
        moves, mirroring = nearest_legal(wanted, turn.moves, legal, drift), memory.partner != NOBODY
        memory.home = np.where(last_move, ends[turn.rows, moves], memory.home)
        take_over_moves(turn, choice, mirroring, moves)
        choice.turn = np.where(mirroring, nearest_direction(-reflected(facing, axis)), choice.turn)


def _record(turn: Turn, memory: Memory, percepts: Percepts) -> None:
    """Adds a frame of the partner's place, last move and facing. The last two are 0 if it is out of sight."""
    frame = [memory.last_place, percepts.last_move, memory.last_facing * percepts.seen]
    memory.frames = np.roll(memory.frames, 1, axis=1)
    memory.frames[:, 0] = np.stack([each[turn.rows, memory.partner] for each in frame], axis=-1)
