"""Writes a comparison as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from hideseek_env.arena.comparison import Comparison
from hideseek_env.errors import printable

# A spreadsheet reads a cell that starts with one of these as a formula, a number or a date.
_NOT_TEXT = tuple("=+-@ 0123456789")


def matches_csv(comparison: Comparison) -> str:
    """A row for each match, with each interval's ends as `_low` and `_high`.

    If any player consists of training runs, `statistic` says which rows hold an interquartile mean.
    """
    rows = []
    for match in comparison.matches:
        row = {key: match[key] for key in ("seeker", "hider", "episodes", "capped")}
        for measure, interval in match["intervals"].items():
            row[measure] = match[measure]
            row[f"{measure}_low"], row[f"{measure}_high"] = interval or (None, None)
        if comparison.played_by_runs:
            row |= {"statistic": match.get("statistic", "mean"), "runs": len(match.get("runs", ())) or None}
        rows.append(row)
    return _csv(comparison, rows)


def episodes_csv(comparison: Comparison) -> str:
    """A row for each episode, with the seed that replays it, and its runs if any player has runs."""
    return _csv(comparison, _episode_rows(comparison))


def _episode_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for seeker, hider in comparison.played:
        for (seeker_run, hider_run), match in comparison.by_runs(seeker, hider).items():
            names: dict[str, str | None] = {"seeker": seeker, "hider": hider}
            if comparison.played_by_runs:
                names |= {"seeker_run": seeker_run, "hider_run": hider_run}
            columns = {
                "seed": comparison.seeds,
                **{name: match.outcomes[name] for name in ("map", "score", "caught", "ticks")},
                "survival": match.survival,
                "won": match.outcomes["won"].astype(int),
                "capped": match.capped.astype(int),
            }
            for values in zip(*(column.tolist() for column in columns.values()), strict=True):
                yield names | dict(zip(columns, values, strict=True))


def _csv(comparison: Comparison, rows: Iterable[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(rows):
        whole = {"scenario": comparison.scenario.name, **row, "version": comparison.version}
        if not number:
            writer.writerow(whole)
        writer.writerow(escape_cell(cell) if isinstance(cell, str) else cell for cell in whole.values())
    return text.getvalue()


def escape_cell(name: str) -> str:
    """Escapes a name, so that a spreadsheet reads it as text."""
    return "'" * name.startswith(_NOT_TEXT) + printable(name)
