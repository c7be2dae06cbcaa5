"""Exports a study's results as CSV files."""

from collections.abc import Iterator, Sequence
from typing import Any

from fastapi import Response

from hideseek_env.study.analysis import AgentResult, Row, contrasts_of, judges_of, results_by_agent, votes_of
from hideseek_env.study.studies import Study
from hideseek_env.web.database import Store
from hideseek_env.web.pages import csv_download, value_and_interval

COLUMNS = {
    "accuracy": "agent task judges judges_needed votes accuracy accuracy_low accuracy_high t freedom p "
    "spread_p humanness humanness_low humanness_high peoples_humanness peoples_humanness_low "
    "peoples_humanness_high verdict",
    "contrasts": "task first second difference t freedom p corrected_p",
    "scores": "agent task score judges guessing",
    "judges": "judge name agent started finished votes hide_score seek_score comment participant",
    "votes": "judge agent finished position task room game source vote correct watched answered game_status",
}
_VERSIONS = {"judges": 2, "votes": 2}  # Each has gained its last column. The other sheets are at version 1.


def download(name: str, store: Store, study: Study) -> Response:
    votes = votes_of(store, study)
    results = results_by_agent(study.definition, votes)
    rows: dict[str, Iterator[Sequence[Any]]] = {
        "accuracy": map(_accuracy_row, results),
        "contrasts": ((*each[:4], *each.test, each.corrected_p) for each in contrasts_of(results)),
        "scores": (
            (result.agent, result.task, score, *counts)
            for result in results
            for score, counts in enumerate(result.histogram)
        ),
        "judges": map(_judge_row, judges_of(store, study, votes)),
        "votes": (_vote_row(vote, store.player_kind) for vote in votes),
    }
    saved_as = f"{'rehearsal' if store.rehearsal else 'study'}-{study.id}-{name}.csv"
    columns = ["study", *COLUMNS[name].split()]
    numbered = ((study.id, *row) for row in rows[name])
    return csv_download(saved_as, columns, numbered, store.rehearsal, _VERSIONS.get(name, 1))


def _accuracy_row(result: AgentResult) -> Sequence[Any]:
    return (
        result.agent,
        result.task,
        result.judges,
        result.judges_needed,
        result.human.size,
        *value_and_interval(result.accuracy),
        *(result.against_chance or [None] * 3),
        result.spread_p,
        *value_and_interval(result.humanness),
        *value_and_interval(result.peoples_humanness),
        result.verdict,
    )


def _judge_row(judge: Row) -> Sequence[Any]:
    keys = ("id", "name", "agent", "started", "finished", "votes", "hide", "seek", "comment", "participant")
    return [judge.get(key) for key in keys]


def _vote_row(vote: Row, player: str) -> Sequence[Any]:
    source, correct = player if vote["human"] else "agent", vote["human"] == (vote["vote"] == "human")
    return (
        *(vote["judge"], vote["agent"], int(bool(vote["finished"])), vote["position"], vote["task"]),
        *(vote["room"], vote["game"], source, vote["vote"], int(correct), vote["watched"], vote["answered"]),
        vote["game_status"],
    )
