"""Parses runs from text: tables of time, position and choices, and tracks of x and z positions."""

import math
import re
from collections import defaultdict
from typing import Any

import numpy as np

from hideseek_env.data.player_run import Run
from hideseek_env.data.table_reading import FLAGS, Sheet, number
from hideseek_env.maps.map_text import LineError, lines_of, quoted
from hideseek_env.replay.file_format import OtherFileError


def _axis(letter: str) -> tuple[str, ...]:
    return (letter, f"pos{letter}", f"{letter}pos", f"position{letter}", f"{letter}position")


# Headings are compared without case, spaces, punctuation and units.
_HEADINGS = {
    "time": ("time", "t", "seconds", "elapsed", "timestamp"),
    "step": ("step", "tick", "frame", "sample"),
    "x": (*_axis("x"), "col", "column"),
    "y": _axis("y"),
    "z": _axis("z"),
    "row": ("row",),
    "yaw": ("yaw", "heading"),
    "person": ("person", "player", "participant", "subject", "personid", "playerid", "participantid"),
    "session": ("session",),
    "run": ("run", "trial", "episode", "round", "runid", "trialid"),
    "map": ("map", "level", "maze"),
    "task": ("task", "role"),
    "choice": ("choice", "choices", "chosen", "selected", "selection"),
    "choice x": ("choicex", "chosenx"),
    "choice y": ("choicey", "choseny", "choicez", "chosenz"),
    "success": ("success", "won"),
    "human": ("human", "ishuman", "isperson"),
}
_SECONDS = {"": 1, "s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 0.001, "min": 60}
_TASKS = dict.fromkeys(("seek", "seeker", "seeking", "search"), "seek")
_TASKS |= dict.fromkeys(("hide", "hider", "hiding"), "hide")

_TRACK_SECONDS = 0.1
_NO_POINT = re.compile(r"#\s|[#,;\s]*$")
_TRACK_EXTENT = 20  # The playing area in van der Jagt's thesis reaches this far from the origin.


def read_table(text: str, name: str) -> list[Run]:
    """Makes a run of the rows that share person, session, run, map and task. `name` is the default person."""
    try:
        sheet = Sheet(text, _HEADINGS, lambda names: "x" in names and bool(names & {"y", "z", "row"}))
    except OtherFileError:
        raise OtherFileError("no header with the columns x and y (or z), as in: time,x,y,choice") from None
    if not sheet.lines:
        raise LineError(sheet.header_line, "there are no rows under the header")
    times = _times(sheet)
    points = np.column_stack([_required_numbers(sheet, "x"), _required_numbers(sheet, _second_axis(sheet))])
    yaws, choices, successes = _yaws(sheet), _choices(sheet, points), _successes(sheet)
    humans = sheet.words("human", FLAGS, "yes or no")
    tasks: list[Any] = _filled_down(sheet.words("task", _TASKS, "hide or seek"))
    labels = [_filled_down(sheet.labels(label)) for label in ("person", "map", "session", "run")]
    groups = defaultdict(list)
    for row, key in enumerate(zip(tasks, *labels, strict=True)):
        groups[key].append(row)

    runs = []
    for (task, person, map_name, *_), listed in groups.items():
        rows = _in_order(sheet, times, listed)
        time, chose = times[rows] - times[rows[0]], ~np.isnan(choices[rows, 0])
        known_successes = [each for each in successes[rows] if not math.isnan(each)]
        known_humans = [bool(humans[row]) for row in rows if humans[row] is not None]
        run = Run(
            person or name,
            time,
            points[rows, 0],
            points[rows, 1],
            yaw=None if np.isnan(yaws[rows]).any() else yaws[rows],
            is_person=all(known_humans) if known_humans else None,
            task=task or "seek",
            choices=choices[rows][chose],
            choice_times=time[chose],
            success=float(known_successes[-1]) if known_successes else None,
            map_name=map_name,
        )
        runs.append(run)
    return runs


def _required_numbers(sheet: Sheet, name: str) -> np.ndarray:
    values = sheet.numbers(name)
    if (blank := np.isnan(values)).any():
        raise sheet.cell_error(name, int(blank.argmax()), "a number")
    return values


def _filled_down(labels: list[Any]) -> list[Any]:
    """Fills each blank cell from the one above it, since merged cells are saved that way."""
    for row in range(1, len(labels)):
        labels[row] = labels[row] or labels[row - 1]
    return labels


def _times(sheet: Sheet) -> np.ndarray:
    if "time" not in sheet.columns:
        if "step" not in sheet.columns:
            raise LineError(sheet.header_line, "there is no column named time, nor one named step")
        return _required_numbers(sheet, "step")
    heading, unit, _ = sheet.columns["time"]
    if unit not in _SECONDS:
        raise LineError(sheet.header_line, f"the unit of {quoted(heading)} must be s, ms or min")
    return _required_numbers(sheet, "time") * _SECONDS[unit]


def _in_order(sheet: Sheet, times: np.ndarray, listed: list[int]) -> np.ndarray:
    """Sorts one run's rows by time. Raises an error if they look like several runs with no label."""
    rows = np.array(listed)
    falls = np.flatnonzero(np.diff(times[rows]) < 0)
    if len(falls) and (4 * len(falls) < len(rows) or len(np.unique(times[rows])) < len(rows)):
        cause = "time runs backward: sort the rows by time, or tell the runs apart in a column named run"
        raise LineError(sheet.lines[rows[falls[0] + 1]], cause)
    return rows[np.argsort(times[rows], kind="stable")]


def _second_axis(sheet: Sheet) -> str:
    """The column to pair with x. Game engines differ in whether y or z is the height, which is constant."""
    axes = [axis for axis in "yz" if axis in sheet.columns] or ["row"]
    if len(axes) > 1:
        axes = [axis for axis in axes if len(set(sheet.texts(axis)) - {""}) > 1] or ["y"]
    if len(axes) > 1:
        raise LineError(sheet.header_line, "both y and z vary: rename the one that is the height")
    return axes[0]


def _yaws(sheet: Sheet) -> np.ndarray:
    if "yaw" not in sheet.columns:
        return np.full(len(sheet.lines), np.nan)
    yaws = sheet.numbers("yaw")
    return yaws if sheet.columns["yaw"].unit.startswith("rad") else np.radians(yaws)


def _successes(sheet: Sheet) -> np.ndarray:
    shares = np.full(len(sheet.lines), np.nan)
    for row, cell in enumerate(sheet.texts("success")):
        percent = number(cell.removesuffix("%").strip()) / 100 if cell.endswith("%") else number(cell)
        shares[row] = FLAGS.get(cell.lower(), percent)
        if cell and not 0 <= shares[row] <= 1:
            raise sheet.cell_error("success", row, "yes, no, or a share from 0 to 1")
    return shares


def _choices(sheet: Sheet, points: np.ndarray) -> np.ndarray:
    """The place chosen in each row, or NaN. A table gives its x and y, a flag, or the place's name."""
    if given := sorted({"choice x", "choice y"} & sheet.columns.keys()):
        if len(given) < 2:
            raise LineError(sheet.header_line, "the columns choice_x and choice_y go together")
        chosen = np.column_stack([sheet.numbers(name) for name in given])
        for row, axis in np.argwhere(np.isnan(chosen) & ~np.isnan(chosen[:, ::-1]))[:1]:
            raise sheet.cell_error(given[axis], row, "a number")
        return chosen
    cells = [cell.lower() for cell in sheet.texts("choice")]
    cells = [f"{value:.15g}" if math.isfinite(value := number(cell)) else cell for cell in cells]
    if set(cells) <= {"", *FLAGS}:
        return np.where([[FLAGS.get(cell, False)] for cell in cells], points, np.nan)
    if all(cells) and 2 * cells.count("0") > len(cells):
        raise sheet.cell_error(
            "choice", cells.index("0"), "blank where no place is chosen, as some are named"
        )
    visits = defaultdict(list)
    for row, place in enumerate(zip(_filled_down(sheet.labels("map")), cells, strict=True)):
        if place[1]:
            visits[place].append(row)
    chosen = np.full(points.shape, np.nan)
    for rows in visits.values():
        chosen[rows] = points[rows].mean(axis=0)
    return chosen


def read_track(text: str, name: str) -> list[Run]:
    """Reads the format of van der Jagt's thesis: an x and a z on each line. Other text is read as a table."""
    lines = [
        line
        for line in lines_of(text.replace("\r\n", "\n").replace("\r", "\n"))
        if not _NO_POINT.match(line.text)
    ]
    if lines and re.fullmatch(r"\W*x\W+[yz]\W*", lines[0].text, re.IGNORECASE):
        del lines[0]
    pairs = [_pair(line.text) for line in lines]
    if not any(pairs) and not (lines and re.fullmatch(r"[-+0-9.,;\s()]+", lines[0].text)):
        return read_table(text, name)
    for line, pair in zip(lines, pairs, strict=True):
        if not pair:
            raise LineError(line.number, f"expected an x and a z, as in 1.5, -2.25, not {quoted(line.text)}")
    x, z = np.array(pairs).T
    side = _TRACK_EXTENT
    extent = (-side, side, -side, side) if np.abs(pairs).max() <= side else None
    return [Run(name, _TRACK_SECONDS * np.arange(len(x)), x, z, extent=extent)]


def _pair(line: str) -> list[float]:
    """The line's two numbers, or an empty list. Brackets, quotes, labels and decimal commas are allowed."""
    bare = re.sub(r'"|\b[xyz]\s*[:=]', " ", line, flags=re.IGNORECASE).strip(" \t,;")
    bare = bare[1:-1].strip() if bare[:1] + bare[-1:] in ("()", "[]") else bare
    words = re.split(r"\s*[;|]\s*|\s*,\s+|\s+,?", bare)
    values = [number(word) for word in (words if len(words) > 1 else bare.split(","))]
    return values if len(values) == 2 and all(map(math.isfinite, values)) else []
