"""A training run: updates until the budget is spent, with tests and checkpoints on the way."""

import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from hideseek_env.arena.intervals import estimate
from hideseek_env.policy import Policy, PolicyLike, load_policy
from hideseek_env.replay.output import replacing
from hideseek_env.scenarios import Scenario

from .checkpoint import FILE_NAME, Checkpoint
from .curve import draw_curve
from .judge import Judge, other
from .league import League
from .network import Network
from .ppo import Learner
from .record import Point, Record, save_state

_MOST_TESTING = 0.1  # Of the time, under a budget of minutes: long games get fewer points.


class Run:
    """One team against one opponent. Making it checks every player, and touches no file."""

    def __init__(self, scenario: Scenario, record: Record, states: dict[str, Any], folder: Path) -> None:
        """`states` are the learners' as a checkpoint left them, and none in a new run."""
        self.scenario, self.record, self.settings, self.folder = scenario, record, record.settings, folder
        torch.set_num_threads(self.settings.torch_threads)
        torch.distributions.Distribution.set_default_validate_args(False)  # The checks slow every step.
        self.judge = Judge(scenario, self.settings.episodes)
        self._states = states
        self._policies: dict[Path, Checkpoint] = {}  # Like the states, as of the last whole update.
        self._testing = 0.0
        self.prepare()

    def prepare(self) -> None:
        role = self.settings.role
        self.learner = self.new_learner(role, role)
        self.learner.face(self._opponent(), self.seed())
        self.draw_lines(role, [self._opponent()])

    def _opponent(self) -> Policy:
        """A new one, for a seat of its own."""
        members = [load_policy(name, other(self.learner.role)) for name in self.settings.opponents]
        return members[0] if len(members) == 1 else League(members, np.full(len(members), 1 / len(members)))

    def train(self) -> Iterator[None]:
        role, names = self.learner.role, ", ".join(self.settings.opponents)
        while (spent := self.spent) < 1 or self._test_is_due():
            if spent < 1:
                self.update(role, spent, self.folder, names)
            if self._test_is_due():
                player = Network(self.learner.checkpoint(names))
                self.add_point(role, self.judge.scores(role, player, self._opponent()))
            yield

    def updates(self) -> Generator[None, None, None]:
        """Yields after each update. However it ends, the folder then holds the last whole one."""
        self._log = SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.record.steps + 1)
        self._began = self._saved = time.monotonic()
        self._earlier = self.record.seconds
        try:
            self.save()
            for _ in self.train():
                if time.monotonic() - self._saved >= self.settings.checkpoint_seconds:
                    self.save()
                yield
        finally:
            self.save()
            self._log.close()
            draw_curve(self.record, self.scenario.name, self.folder / "curve.png")

    @property
    def spent(self) -> float:
        return self.settings.spent(self.record.steps, self.record.seconds)

    def seed(self, *more: int) -> int:
        """32 bits, as SB3 needs. A resumed run does not play its first games again."""
        key = (self.record.steps, *more)
        return int(np.random.SeedSequence(self.settings.seed, spawn_key=key).generate_state(1)[0])

    def scripted(self, role: str) -> list[str]:
        usual = ["random", getattr(self.scenario, role)]
        return list(dict.fromkeys(getattr(self.settings, f"{role}s") or usual))

    def new_learner(self, name: str, role: str) -> Learner:
        learner = Learner(self.scenario, role, self.settings, self.seed(*name.encode()))
        if name in self._states:
            learner.restore(self._states[name])
        return learner

    def update(self, name: str, progress: float, home: Path, opponent: str) -> None:
        """One update of the present learner, whose policy belongs in the folder `home`."""
        learner, record, before = self.learner, self.record, self.learner.steps
        diagnostics = learner.update(progress)
        state, policy = learner.state(), learner.checkpoint(opponent)
        self._states[name], self._policies[home] = state, policy
        record.steps += learner.steps - before
        record.seconds = self._earlier + time.monotonic() - self._began
        for key, value in {**diagnostics, "return": learner.mean_return}.items():
            if value is not None:
                self._log.add_scalar(f"{name}/{key.removeprefix('train/')}", value, record.steps)

    def draw_lines(self, role: str, opponents: Sequence[PolicyLike]) -> None:
        if role not in self.record.lines:
            self.record.lines[role] = {
                name: float(np.mean([self.judge.scores(role, name, each) for each in opponents]))
                for name in self.scripted(role)
            }

    def add_point(self, role: str, scores: np.ndarray) -> None:
        record, (score, interval) = self.record, estimate(scores)
        point = Point(
            role=role, steps=record.steps, seconds=record.seconds, score=score, interval=interval or []
        )
        record.curve.append(point)
        self._testing += self._earlier + time.monotonic() - self._began - record.seconds
        self._log.add_scalar(f"{role}/test_score", score, record.steps)

    def _test_is_due(self) -> bool:
        settings, curve = self.settings, self.record.curve
        tested = settings.spent(curve[-1].steps, curve[-1].seconds) if curve else 0
        timed = settings.minutes or not settings.steps
        if timed and self.spent < 1 and self._testing > _MOST_TESTING * (time.monotonic() - self._began):
            return False
        return int(self.spent * settings.evaluations) > int(tested * settings.evaluations)

    def save(self) -> None:
        """The state goes last, so that it never counts on a policy that a kill has left unwritten."""
        self.save_policies()
        save_state(self.folder, self.record, self._states)
        with replacing(self.folder / "run.json") as stream:
            stream.write(self.record.model_dump_json(indent=1).encode())
        self._log.flush()
        self._saved = time.monotonic()

    def save_policies(self) -> None:
        for home, policy in self._policies.items():
            home.mkdir(parents=True, exist_ok=True)
            policy.save(home / FILE_NAME)
