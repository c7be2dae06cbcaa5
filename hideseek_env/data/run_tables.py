"""Parses runs from text: tables of time, position and choices, and tracks of x and z positions."""

import logging
import math
import re
from collections import Counter, defaultdict
from functools import partial

import numpy as np

from hideseek_env.data.player_run import Run
from hideseek_env.data.run_grouping import check_ignored_columns, filled_labels, in_order
from hideseek_env.data.table_reading import FLAGS, Sheet, number, plain_forms, seconds
from hideseek_env.errors import printable
from hideseek_env.maps.map_text import Line, LineError, lines_of, quoted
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
_OTHER_WORDS = {
    "person": (*_HEADINGS["person"][:4], "user", "subj", "sub", "ppt", "pid", "respondent", "worker"),
    "session": ("session",),
    "run": _HEADINGS["run"][:4],
    "map": _HEADINGS["map"],
}
# Headings such as Subject ID and Trial no. Each counts only where the table has none of those above.
_FALLBACKS = {
    word + ending: name
    for ending in ("id", "no", "nr", "num", "number", "code", "index", "name", "")
    for name, words in _OTHER_WORDS.items()
    for word in words
}
_LATEST_SECOND = 1e11  # Unix time in milliseconds is above this, and in seconds below it.
_SECONDS = {"": 1, "s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 0.001, "min": 60}
_TASKS = dict.fromkeys(("seek", "seeker", "seeking", "search"), "seek")
_TASKS |= dict.fromkeys(("hide", "hider", "hiding"), "hide")

_TRACK_SECONDS = 0.1
_NO_POINT = re.compile(r"#\s|[#,;\s]*$|sep=.?$")
_TRACK_EXTENT = 20  # The playing area in van der Jagt's thesis reaches this far from the origin.


def read_table(text: str, name: str) -> list[Run]:
    """Makes a run of the rows that share person, session, run, map and task. `name` is the default person."""
    try:
        sheet = Sheet(text, _HEADINGS, _FALLBACKS, ("x", "y", "z", "row"), _has_both_axes)
    except OtherFileError:
        raise OtherFileError("no header with the columns x and y (or z), as in: time,x,y,choice") from None
    if not sheet.lines:
        raise LineError(sheet.header_line, "there are no rows under the header")
    for line, *cells in zip(sheet.lines, *map(sheet.labels, ("time", "x", "y", "z")), strict=True):
        if not re.search(r"\d", "".join(cells)):
            raise LineError(
                line, "the row has no time and no position: delete it, and give units in the header"
            )
    times = _times(sheet)
    points = np.column_stack([_required_numbers(sheet, "x"), _required_numbers(sheet, _second_axis(sheet))])
    # Pandas writes 101 as 101.0 in a column that has blanks.
    people = [re.sub(r"^([0-9]+)[.,]0$", r"\1", cell) for cell in sheet.labels("person")]
    people = filled_labels(sheet, "person", people, [""] * len(people))
    maps = filled_labels(sheet, "map", sheet.labels("map"), people)
    yaws, choices, successes = _yaws(sheet, name), _choices(sheet, points, maps, name), _successes(sheet)
    humans = sheet.words("human", FLAGS, "yes or no")
    tasks = filled_labels(sheet, "task", sheet.words("task", _TASKS, "hide or seek"), people, "seek")
    labels = [filled_labels(sheet, label, sheet.labels(label), people, None) for label in ("session", "run")]
    groups = defaultdict(list)
    for row, key in enumerate(zip(tasks, people, maps, *labels, strict=True)):
        groups[key].append(row)
    check_ignored_columns(sheet, list(groups.values()), times, points, partial(_note, name))

    runs = []
    for (task, person, map_name, *_), listed in groups.items():
        rows, time = in_order(sheet, times, listed)
        chose = ~np.isnan(choices[rows, 0])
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
    _note_left_out(name, [Line(line, " ".join(cells)) for line, cells in sheet.left_out])
    return runs


def _has_both_axes(names: set[str]) -> bool:
    return "x" in names and bool(names & {"y", "z", "row"})


def _note(file: str, text: str) -> None:
    logging.getLogger(__name__).warning(printable(f"{file}: {text}"))


def _note_left_out(file: str, lines: list[Line]) -> None:
    if lines:
        listed = ", ".join(f"line {number} ({quoted(text.strip())})" for number, text in lines[:3])
        count = f"{len(lines):,} row{'s' * (len(lines) > 1)}"
        _note(file, f"left out {count} without data: {listed}{', ...' * (len(lines) > 3)}")


def _required_numbers(sheet: Sheet, name: str) -> np.ndarray:
    values = sheet.numbers(name, seconds if name == "time" else number)
    if (blank := np.isnan(values)).any():
        raise sheet.cell_error(name, int(blank.argmax()), "a number")
    return values


def _times(sheet: Sheet) -> np.ndarray:
    if "time" not in sheet.columns:
        if "step" not in sheet.columns:
            raise LineError(sheet.header_line, "there is no column named time, nor one named step")
        return _required_numbers(sheet, "step")
    heading, unit, cells = sheet.columns["time"]
    if unit not in _SECONDS:
        raise LineError(sheet.header_line, f"the unit of {quoted(heading)} must be s, ms or min")
    scales = [1 if ":" in cell else _SECONDS[unit] for cell in cells]
    times = _required_numbers(sheet, "time") * scales
    if times.min() > _LATEST_SECOND:
        raise sheet.cell_error("time", 0, "in seconds, or have its unit in the heading, as in time (ms)")
    return times


def _second_axis(sheet: Sheet) -> str:
    """The column to pair with x. Game engines differ in whether y or z is the height, which is constant."""
    axes = [axis for axis in "yz" if axis in sheet.columns] or ["row"]
    if len(axes) > 1:
        axes = [axis for axis in axes if len(set(sheet.texts(axis)) - {""}) > 1] or ["y"]
    if len(axes) > 1:
        raise LineError(sheet.header_line, "both y and z vary: rename the one that is the height")
    return axes[0]


def _yaws(sheet: Sheet, file: str) -> np.ndarray:
    if "yaw" not in sheet.columns:
        return np.full(len(sheet.lines), np.nan)
    yaws = sheet.numbers("yaw")
    if not sheet.columns["yaw"].unit and 0 < np.abs(np.nan_to_num(yaws)).max() < 6.3:
        _note(file, "the yaw is read as degrees, yet stays under 6.3: for radians, head it yaw (rad)")
    return yaws if sheet.columns["yaw"].unit.startswith("rad") else np.radians(yaws)


def _successes(sheet: Sheet) -> np.ndarray:
    shares = np.full(len(sheet.lines), np.nan)
    for row, cell in enumerate(sheet.texts("success")):
        percent = number(cell.removesuffix("%").strip()) / 100 if cell.endswith("%") else number(cell)
        shares[row] = FLAGS.get(cell.lower(), percent)
        if cell and not 0 <= shares[row] <= 1:
            raise sheet.cell_error("success", row, "yes, no, or a share from 0 to 1")
    return shares


def _choices(sheet: Sheet, points: np.ndarray, maps: list[str], file: str) -> np.ndarray:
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
    for row, place in enumerate(zip(maps, cells, strict=True)):
        if place[1]:
            visits[place].append(row)
    spread = max((np.ptp(points[rows], axis=0).max() for rows in visits.values()), default=0)
    if _may_be_flags(cells, spread / (np.ptp(points, axis=0).max() or 1)):
        words = " and ".join(quoted(word) for word, _ in Counter(filter(None, cells)).most_common(2))
        advice = "write 1 and 0, or leave it blank where no place is chosen, or give choice_x and choice_y"
        cause = f"in {quoted(sheet.columns['choice'].heading)}, {words} may mean yes or no, or name a place"
        raise LineError(sheet.header_line, f"{cause}: {advice}")
    if spread and len(named := set(cells) - {""}) == 1:
        _note(file, f"the choice {quoted(*named)} is read as the name of one place: if it means yes, write 1")
    chosen = np.full(points.shape, np.nan)
    for rows in visits.values():
        chosen[rows] = points[rows].mean(axis=0)
    return chosen


def _may_be_flags(cells: list[str], spread: float) -> bool:
    """Whether words that would name places may rather say if there was a choice.

    `spread` is how far apart one word's rows lie, as a share of the whole table's extent.
    """
    counts = Counter(filter(None, cells))
    if any(len(word) > 1 and word in FLAGS for word in counts):
        return True
    is_scattered = spread > (0.25 if all(cells) else 0.5)  # Without blanks, a word for no covers the path.
    return is_scattered and (len(counts) <= 2 or 2 * max(counts.values()) > len(cells))


def read_track(text: str, name: str) -> list[Run]:
    """Reads the format of van der Jagt's thesis: an x and a z on each line. Other text is read as a table."""
    written = lines_of(plain_forms(text))
    lines = [line for line in written if not _NO_POINT.match(line.text)]
    if lines and re.fullmatch(r"\W*x\W+[yz]\W*", lines[0].text, re.IGNORECASE):
        del lines[0]
    pairs = [_pair(line.text) for line in lines]
    if not any(pairs) and not (lines and re.fullmatch(r"[-+0-9.,;\s()]+", lines[0].text)):
        return read_table(text, name)
    top = next((index for index, line in enumerate(lines) if not _is_title(line.text)), 0)
    titles, lines, pairs = lines[:top], lines[top:], pairs[top:]
    for line, pair in zip(lines, pairs, strict=True):
        if not pair:
            raise LineError(line.number, f"expected an x and a z, as in 1.5, -2.25, not {quoted(line.text)}")
    _note_left_out(name, sorted(titles + [line for line in written if re.match(r"#\s", line.text)]))
    x, z = np.array(pairs).T
    side = _TRACK_EXTENT
    extent = (-side, side, -side, side) if np.abs(pairs).max() <= side else None
    return [Run(name, _TRACK_SECONDS * np.arange(len(x)), x, z, extent=extent)]


def _is_title(line: str) -> bool:
    """Whether it has words, and no cell that is a number."""
    has_number = any(math.isfinite(number(cell.strip())) for cell in re.split(r"[,;|\t]", line))
    return bool(re.match(r"[^\W\d]{2}", line)) and not has_number and not _pair(line)


def _pair(line: str) -> list[float]:
    """The line's two numbers, or an empty list. Brackets, quotes, labels and decimal commas are allowed."""
    bare = re.sub(r'"|\b[xyz]\s*[:=]', " ", line, flags=re.IGNORECASE).strip(" \t,;")
    bare = bare[1:-1].strip() if bare[:1] + bare[-1:] in ("()", "[]") else bare
    words = re.split(r"\s*[;|]\s*|\s*,\s+|\s+,?", bare)
    values = [number(word) for word in (words if len(words) > 1 else bare.split(","))]
    return values if len(values) == 2 and all(map(math.isfinite, values)) else []
