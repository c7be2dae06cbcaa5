"""A study's results as rows for CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from fastapi import Response

from hideseek_env.arena.intervals import Estimate
from hideseek_env.study.analysis import Panel, Record, contrasts_of, judges_of, panels_of, votes_of
from hideseek_env.study.studies import Study
from hideseek_env.web.database import Store
from hideseek_env.web.pages import spreadsheet

COLUMNS = {
    "accuracy": "agent task judges judges_needed votes accuracy accuracy_low accuracy_high t freedom p "
    "spread_p humanness humanness_low humanness_high peoples_humanness peoples_humanness_low "
    "peoples_humanness_high verdict",
    "contrasts": "task first second difference t freedom p corrected_p",
    "scores": "agent task score judges guessing",
    "judges": "judge name agent started finished votes hide_score seek_score comment",
    "votes": "judge agent finished position task room game source vote correct watched answered",
}


def sheet(name: str, store: Store, study: Study) -> Response:
    votes = votes_of(store, study)
    panels = panels_of(study.definition, votes)
    rows: dict[str, Iterator[Sequence[Any]]] = {
        "accuracy": map(_accuracy, panels),
        "contrasts": ((*each[:4], *each.test, each.corrected_p) for each in contrasts_of(panels)),
        "scores": (
            (panel.agent, panel.task, score, *counts)
            for panel in panels
            for score, counts in enumerate(panel.histogram)
        ),
        "judges": map(_judge, judges_of(store, study, votes)),
        "votes": (_vote(vote, store.players_are) for vote in votes),
    }
    saved_as = f"{'rehearsal' if store.rehearsal else 'study'}-{study.id}-{name}.csv"
    columns = ["study", *COLUMNS[name].split()]
    return spreadsheet(saved_as, columns, ((study.id, *row) for row in rows[name]), store.rehearsal)


def _accuracy(panel: Panel) -> Sequence[Any]:
    return (
        *(panel.agent, panel.task, panel.judges, panel.needed, panel.human.size, *_ends(panel.accuracy)),
        *(panel.against_chance or [None] * 3),
        *(panel.spread_p, *_ends(panel.humanness), *_ends(panel.peoples_humanness), panel.verdict),
    )


def _ends(share: Estimate | None) -> Sequence[float | None]:
    return [share.value, *share.interval] if share and share.interval else [None] * 3


def _judge(judge: Record) -> Sequence[Any]:
    keys = ("id", "name", "agent", "started", "finished", "votes", "hide", "seek", "comment")
    return [judge.get(key) for key in keys]


def _vote(vote: Record, player: str) -> Sequence[Any]:
    source, correct = player if vote["human"] else "agent", vote["human"] == (vote["vote"] == "human")
    return (
        *(vote["judge"], vote["agent"], int(bool(vote["finished"])), vote["position"], vote["task"]),
        *(vote["room"], vote["game"], source, vote["vote"], int(correct), vote["watched"], vote["answered"]),
    )
