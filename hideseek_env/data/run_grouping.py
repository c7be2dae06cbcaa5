"""Sorts a table's rows into runs, and refuses a table whose runs could be told apart in two ways."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from hideseek_env.data.table_reading import Sheet
from hideseek_env.maps.map_text import LineError, quoted

_DAY = 24 * 3600
_LONG_GAP = 1000  # Seconds.


def filled_labels(
    sheet: Sheet, name: str, cells: list[Any], people: list[str], default: Any = ""
) -> list[Any]:
    """Fills each blank cell from the one above it, since merged cells are saved that way.

    Under another person's row, a blank could also mean this person's last value, or else `default`. With a
    `default` of None, a person's first row may take another's value.
    """
    filled, own = list(cells), dict[str, Any]()
    for row, person in enumerate(people):
        if row and not filled[row]:
            filled[row], other = filled[row - 1], own.get(person, default)
            if filled[row] and other is not None and filled[row] != other:
                cause = f"{quoted(sheet.columns[name].heading)} must be filled in"
                raise LineError(sheet.lines[row], f"{cause}, as the row above is another person's")
        own[person] = filled[row] or default
    return filled


def in_order(sheet: Sheet, times: np.ndarray, listed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """One run's rows, sorted by time, and their times from its start."""
    rows = np.array(listed)
    own = times[rows]
    if own.max() < _DAY and re.fullmatch(r"\d+:\d+:[\d.,]+", sheet.labels("time")[rows[0]]):
        own = np.unwrap(own, period=_DAY)  # Times of day start again at midnight.
    order = np.argsort(own, kind="stable")
    if len(falls := np.flatnonzero(np.diff(own) < 0)):
        line, gap = sheet.lines[rows[falls[0] + 1]], np.diff(own[order]).max()
        if (len(rows) > 2 and gap > max(_LONG_GAP, 0.9 * np.ptp(own))) or gap > _DAY / 2:
            advice = "give h:mm:ss on a 24-hour clock, or the seconds since the run began"
            raise LineError(
                line, f"time jumps backward, as a clock does at midnight or on the hour: {advice}"
            )
        if 4 * len(falls) < len(rows) or len(np.unique(own)) < len(rows):
            advice = "sort the rows by time, or tell the runs apart in a column named run or person"
            raise LineError(line, f"time runs backward: {advice}")
    return rows[order], own[order] - own[order[0]]


def check_ignored_columns(
    sheet: Sheet, groups: list[list[int]], times: np.ndarray, points: np.ndarray, note: Callable[[str], None]
) -> None:
    """Reports a column that we do not know, and that may tell people or runs apart."""
    for heading, _, cells in sheet.ignored:
        parts = defaultdict(list)
        for number, rows in enumerate(groups):
            label = ""
            for row in rows:
                label = cells[row] or label
                parts[number, label].append(row)
        is_label = len(groups) < len(parts) <= len(cells) / 2 and all(label for _, label in parts)
        if not is_label:
            continue
        in_groups, in_parts = (
            sum(len(set(times[rows])) for rows in each) for each in (groups, parts.values())
        )
        # Rows that repeat both a time and a position are events of one run.
        samples = sum(len(set(zip(times[rows], *points[rows].T, strict=True))) for rows in groups)
        has_parallel_runs = in_parts == len(cells) and samples >= 1.5 * in_groups
        cause = f"the column {quoted(heading)} may tell people or runs apart"
        if has_parallel_runs or ("person" not in sheet.columns and heading.lower() in ("id", "name")):
            raise LineError(sheet.header_line, f"{cause}: name it person or run, or else delete it")
        if "person" not in sheet.columns:
            note(f"{cause}, but is ignored: unless it is named person, the file counts as one player")
