"""Self-play: the teams take turns against a league, and then a fresh learner tries each final player."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.arena.intervals import difference, estimate
from hideseek_env.policy import load_policy
from hideseek_env.view import ROLES

from .judge import other
from .league import League, hardness
from .run import Run

# The share of episodes that the scripted players get evenly. By hardness alone, opponents that cannot be
# beaten take nearly all, and the team stops learning.
_STAPLE = 0.5


class Turn(NamedTuple):
    role: str
    generation: int  # From 1. A best response has 0.
    begins: float  # As shares of the run's budget.
    ends: float


class SelfPlay(Run):
    """Snapshots are named by their folders: `generations/seeker-1`, and `responses/seeker`."""

    def prepare(self) -> None:
        settings = self.settings
        order = [(role, number) for number in range(1, settings.generations + 1) for role in ROLES]
        bounds = np.linspace(0, 1 - settings.responses, len(order) + 1).tolist()
        if settings.responses:
            order += [(role, 0) for role in ROLES]
            bounds += [1 - settings.responses / 2, 1]
        self._turns = [Turn(*each, *bounds[i : i + 2]) for i, each in enumerate(order)]
        self._learners = {role: self.new_learner(role, role) for role in ROLES}
        self.learner = self._learners["seeker"]
        self._matches: dict[tuple[str, str], np.ndarray] = {}
        for role in ROLES:
            self.draw_lines(role, self.scripted(other(role)))

    def train(self) -> Iterator[None]:
        for turn in self._turns[self.record.turn :]:
            yield from self._generation(turn) if turn.generation else self._response(turn)
            self.record.turn += 1
            self.save()
        self.record.league = self._report()

    def _generation(self, turn: Turn) -> Iterator[None]:
        role, rival, count = turn.role, other(turn.role), self.settings.generations
        members = [*self.scripted(rival), *_generations(rival, turn.generation - (role == "seeker"))]
        *earlier, snapshot = _generations(role, turn.generation)
        returns = [self._scores(role, earlier[-1], each).mean() if earlier else 0.0 for each in members]
        odds = hardness(returns if role == "seeker" else [-each for each in returns])
        scripted = np.arange(len(members)) < len(self.scripted(rival))
        odds = (1 - _STAPLE) * odds + _STAPLE * scripted / scripted.sum()
        self.learner = self._learners[role]
        self.learner.face(League([load_policy(self._player(each)) for each in members], odds), self.seed())
        for progress in self._progress(turn):
            self.update(role, (turn.generation - 1 + progress) / count, self.folder / role, "league")
            yield
        self._freeze(snapshot, self.folder / role)
        panel = [self._scores(role, snapshot, each) for each in self.scripted(rival)]
        self.add_point(role, np.mean(panel, axis=0))

    def _response(self, turn: Turn) -> Iterator[None]:
        name, final = f"responses/{turn.role}", self._final(other(turn.role))
        self.learner = self.new_learner(name, turn.role)
        self.learner.face(self._player(final), self.seed())
        for progress in self._progress(turn):
            self.update(name, progress, self.folder / name, final)
            yield

    def _progress(self, turn: Turn) -> Iterator[float]:
        """Through one turn, which gets an update however small the budget is."""
        while True:
            yield float(np.clip((self.spent - turn.begins) / (turn.ends - turn.begins), 0, 1))
            if self.spent >= turn.ends:
                return

    def _freeze(self, snapshot: str, home: Path) -> None:
        self._policies[self.folder / snapshot] = self._policies[home]
        self.save_policies()
        del self._policies[self.folder / snapshot]

    def _final(self, role: str) -> str:
        return _generations(role, self.settings.generations)[-1]

    def _player(self, name: str) -> str:
        return (
            name if name in (*self.scripted("seeker"), *self.scripted("hider")) else str(self.folder / name)
        )

    def _scores(self, role: str, player: str, opponent: str) -> np.ndarray:
        pair = (player, opponent) if role == "seeker" else (opponent, player)
        if pair not in self._matches:
            self._matches[pair] = self.judge.scores("seeker", *map(self._player, pair))
        return self._matches[pair]

    def _report(self) -> dict[str, Any]:
        seekers, hiders = (
            [*self.scripted(role), *_generations(role, self.settings.generations)] for role in ROLES
        )
        table = [[estimate(self._scores("seeker", seeker, hider)) for hider in hiders] for seeker in seekers]
        report = {
            "seekers": seekers,
            "hiders": hiders,
            "scores": [[cell.value for cell in row] for row in table],
            "intervals": [[cell.interval for cell in row] for row in table],
            "exploitability": {},
        }
        finals = self._scores("seeker", seekers[-1], hiders[-1])
        for role in ROLES if self.settings.responses else ():
            answered = self._scores(other(role), f"responses/{other(role)}", self._final(role))
            gain, interval = difference(answered, finals) if role == "hider" else difference(finals, answered)
            report["exploitability"][role] = {"gain": gain, "interval": interval}  # type: ignore[index]
        return report


def _generations(role: str, count: int) -> list[str]:
    return [f"generations/{role}-{number}" for number in range(1, count + 1)]
