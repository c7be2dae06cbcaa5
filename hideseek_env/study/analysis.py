"""Analyses a study's votes, for each agent in each task. Only judges who finished count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.arena.intervals import Estimate, estimate
from hideseek_env.study import statistics
from hideseek_env.study.definition import Definition
from hideseek_env.study.statistics import LEVEL, TTest
from hideseek_env.study.studies import Study, game_statuses
from hideseek_env.web.database import Store

Row = Mapping[str, Any]


@dataclass(frozen=True)
class AgentResult:
    """The votes on one agent in one task, and their statistics. Arrays are bool[judges, votes]."""

    agent: str
    task: str
    human: np.ndarray  # Whether the clip was of a person.
    voted_human: np.ndarray
    judges_needed: int

    @property
    def judges(self) -> int:
        return len(self.human)

    @property
    def votes(self) -> int:
        """The number of votes of each judge."""
        return self.human.shape[1]

    @property
    def scores(self) -> np.ndarray:
        return (self.human == self.voted_human).sum(axis=1)

    @property
    def accuracy(self) -> Estimate | None:
        return _proportion(self.human == self.voted_human)

    @property
    def humanness(self) -> Estimate | None:
        return _proportion(self.voted_human[~self.human])

    @property
    def peoples_humanness(self) -> Estimate | None:
        return _proportion(self.voted_human[self.human])

    @property
    def against_chance(self) -> TTest | None:
        return statistics.against_chance(self.scores, self.votes)

    @property
    def spread_p(self) -> float | None:
        return statistics.spread_p(self.scores, self.votes) if self.judges else None

    @property
    def histogram(self) -> list[tuple[int, float]]:
        """For each score, how many judges have it, and how many would by guessing."""
        counts = np.bincount(self.scores, minlength=self.votes + 1)
        expected = self.judges * statistics.guessing(self.votes)
        return list(zip(counts.tolist(), expected.tolist(), strict=True))

    @property
    def verdict(self) -> str:
        if statistics.differs_from_chance(self.scores, self.votes):
            return "told from people" + ", but mislabelled" * bool(self.scores.mean() < self.votes / 2)
        if (spread := self.spread_p) is not None and spread < LEVEL:
            return "scores unlike guessing"
        return "too few judges" if self.judges < self.judges_needed else "not told from people"


class Contrast(NamedTuple):
    task: str
    first: str
    second: str
    difference: float  # The first agent's accuracy minus the second's.
    test: TTest
    corrected_p: float  # With Holm's correction over all pairs of agents in the task.


def votes_of(store: Store, study: Study) -> list[Row]:
    """Every vote, ordered by judge, including those of judges who have not finished."""
    rows = store.query(
        """SELECT judge, agent, finished, position, trial, game, human, vote, watched, answered
        FROM judges JOIN showings ON judge = id WHERE study = ? AND vote IS NOT NULL
        ORDER BY judges.rowid, position""",
        (study.id,),
    )
    trials, statuses = study.definition.trials, game_statuses(store, study)
    return [dict(row, game_status=statuses[row["game"]], **trials[row["trial"]]._asdict()) for row in rows]


def judges_of(store: Store, study: Study, votes: Sequence[Row]) -> list[Row]:
    """Every judge, with the number of their votes and their score in each task."""
    sql = """SELECT id, name, agent, started, finished, comment, participant
    FROM judges LEFT JOIN participants ON judge = id WHERE judges.study = ? ORDER BY judges.rowid"""
    blank = dict.fromkeys(["votes", *study.definition.tasks], 0)
    judges = {row["id"]: dict(row) | blank for row in store.query(sql, (study.id,))}
    for vote in votes:
        judges[vote["judge"]]["votes"] += 1
        judges[vote["judge"]][vote["task"]] += vote["human"] == (vote["vote"] == "human")
    return list(judges.values())


def results_by_agent(definition: Definition, votes: Sequence[Row]) -> list[AgentResult]:
    judges_needed, results = statistics.judges_needed(definition.detect, definition.votes_per_task), []
    for task in definition.tasks:
        for agent in definition.agents:
            pairs = [
                (vote["human"], vote["vote"] == "human")
                for vote in votes
                if vote["finished"] and (vote["agent"], vote["task"]) == (agent, task)
            ]
            table = np.array(pairs, bool).reshape(-1, definition.votes_per_task, 2)
            results.append(AgentResult(agent, task, table[..., 0], table[..., 1], judges_needed))
    return results


def contrasts_of(results: Sequence[AgentResult]) -> list[Contrast]:
    """Compares each pair of agents in a task, wherever their judges' scores allow a t-test."""
    contrasts = []
    for task in dict.fromkeys(result.task for result in results):
        tested = [
            (first, second, test)
            for first, second in combinations([result for result in results if result.task == task], 2)
            if (test := statistics.between(first.scores, second.scores))
        ]
        corrected = statistics.holm([test.p for _, _, test in tested])
        for (first, second, test), p in zip(tested, corrected, strict=True):
            difference = float(first.scores.mean() - second.scores.mean()) / first.votes
            contrasts.append(Contrast(task, first.agent, second.agent, difference, test, p))
    return contrasts


def _proportion(votes: np.ndarray) -> Estimate | None:
    return estimate(votes.ravel()) if votes.size else None
