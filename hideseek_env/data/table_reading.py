"""Reads a table as spreadsheets save it: finds the header, and parses cells as numbers or flags."""

import csv
import io
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from hideseek_env.maps.map_text import LineError, quoted
from hideseek_env.replay.file_format import OtherFileError

# Spreadsheets write true and false in the language of their menus.
FLAGS = dict.fromkeys("1 true yes y x wahr vrai verdadero verdadeiro vero waar ja oui".split(), True)  # noqa: SIM905
FLAGS |= dict.fromkeys("✓✔☑✅", True)
FLAGS |= dict.fromkeys("0 false no n falsch faux falso onwaar nein nee non".split(), False)  # noqa: SIM905

_DELIMITERS = ",;\t|"
_END = "\ue000"  # A last line, which only a quotation mark that is left open takes into a cell.
_HEADER_LINES = 12  # Titles and notes may stand above the header.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_WIDE_FORMS = re.compile(r"[\xa0\u2000-\u200a\u202f\u3000\uff01-\uff5e]+")
_COMMENT = re.compile(r"#(\s|$)")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|sd|std):?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_UNIT = re.compile(r"[(\[](.*)[)\]]|[\s_](s|sec|secs|seconds|ms|min|m|cm|px|deg|degrees|rad|radians)$")


class Column(NamedTuple):
    heading: str  # As the file has it.
    unit: str
    cells: list[str]


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet:
    """The columns of a table, by our names for them.

    `names` lists the headings that each column may have, and `fallbacks` those that count where it has none
    of them. The header is the first row whose set of column names satisfies `is_header`. The columns named
    in `measures` hold a number in every row of data.

    Attributes:
        lines: The line of each row of data.
        left_out: The rows that are not blank and hold no data: titles, comments, totals, repeated headers.
        ignored: The columns that have none of our names.
    """

    def __init__(
        self,
        text: str,
        names: Mapping[str, Iterable[str]],
        fallbacks: Mapping[str, str],
        measures: Iterable[str],
        is_header: Callable[[set[str]], bool],
    ) -> None:
        self._known = {heading: name for name, headings in names.items() for heading in headings}
        lines = io.StringIO(plain_forms(text)).readlines()
        top, self._delimiter = self._find_header(lines, is_header)
        self.header_line = top + 1
        (_, header), *rows = self._rows(lines, top)
        indices = self._column_indices(header, fallbacks)
        titles = [Row(line, [title.strip()]) for line, title in enumerate(lines[:top], 1)]
        self.left_out = [row for row in titles if re.search(r"\w", row.cells[0].removeprefix("sep="))]
        rows = self._data_rows(rows, header, [indices[name] for name in measures if name in indices])
        self.lines = [row.line for row in rows]
        columns = [
            Column(heading, _heading_and_unit(heading)[1], [row.cells[index] for row in rows])
            for index, heading in enumerate(header)
        ]
        self.columns = {name: columns[index] for name, index in indices.items()}
        self.ignored = [column for index, column in enumerate(columns) if index not in indices.values()]
        self._decimal_marks: dict[str, tuple[int, str]] = {}

    def _name(self, heading: str) -> str:
        return self._known.get(_heading_and_unit(heading)[0], "")

    def _find_header(self, lines: list[str], is_header: Callable[[set[str]], bool]) -> tuple[int, str]:
        for delimiters in (_DELIMITERS, " "):
            for top, line in enumerate(lines[:_HEADER_LINES]):
                for delimiter in delimiters:
                    row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
                    # A sentence may have the words x and y too, but no numbers under it.
                    below = " ".join(lines[top + 1 : top + 4]).split()
                    is_table = delimiter != " " or _count_numbers(below) >= max(2, len(below) / 4)
                    if is_table and is_header(set(map(self._name, row))):
                        return top, delimiter
        raise OtherFileError

    def _rows(self, lines: list[str], top: int) -> Iterator[Row]:
        """The header and the rows under it that are not blank, each with its first line."""
        body = [line.rstrip("\n") + "\n" for line in lines[top:]]
        if self._delimiter == " ":
            body = [line.replace("\t", " ").strip() + "\n" for line in body]
            body[0] = re.sub(r" +(?=[(\[])", "", body[0])  # A unit belongs to the heading before it.
        reader, line = csv.reader([*body, _END], delimiter=self._delimiter, skipinitialspace=True), top + 1
        left_open = "a quotation mark is left open, and would take the next rows into one cell: close it"
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                for cell in cells:
                    if "\n" in cell and (self._holds_rows(cell) or cell.endswith("\n" + _END)):
                        raise LineError(line, left_open)
                if any(cells := [cell.strip() for cell in cells]):
                    yield Row(line, cells)
                line = top + reader.line_num + 1
        except csv.Error as error:
            raise LineError(line, f"{error}: is a quotation mark left open?") from None

    def _holds_rows(self, cell: str) -> bool:
        """Whether a cell of several lines has taken in a row. A list with a number on each line has not."""
        counts = [_count_numbers(line.split(self._delimiter)) for line in cell.split("\n")]
        return sum(counts) >= 3 and max(counts) >= 2

    def _column_indices(self, header: list[str], fallbacks: Mapping[str, str]) -> dict[str, int]:
        indices: dict[str, int] = {}
        for index, heading in enumerate(header):
            if (name := self._name(heading)) in indices:
                both = f"{quoted(header[indices[name]])} and {quoted(heading)}"
                raise LineError(self.header_line, f"the columns {both} both give the {name}: rename one")
            if name:
                indices[name] = index
        plain = [_heading_and_unit(heading)[0] for heading in header]
        for heading, name in fallbacks.items():
            if heading in plain:
                indices.setdefault(name, plain.index(heading))
        return indices

    def _data_rows(self, rows: list[Row], header: list[str], measures: list[int]) -> list[Row]:
        """Moves the other rows to `left_out`, and pads short rows with blank cells."""
        padded = [Row(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows]
        lines = {row.line for row in padded if row.cells == header or _COMMENT.match(row.cells[0])}
        lines |= _summary_lines([row for row in padded if row.line not in lines], measures)
        self.left_out += [row for row in rows if row.line in lines]
        for line, cells in rows:
            cause = f"it has {len(cells)} cells and the header {len(header)}"
            if line not in lines and self._delimiter == " " and len(cells) != len(header):
                advice = "write NA for a blank cell and quote one with a space, or part them by commas"
                raise LineError(line, f"{cause}, as the cells are parted by spaces: {advice}")
            if line not in lines and any(cells[len(header) :]):
                raise LineError(line, f"{cause}: put quotes round a cell with {self._delimiter!r} in it")
        return [row for row in padded if row.line not in lines]

    def cell_error(self, name: str, row: int, wanted: str) -> LineError:
        heading, _, cells = self.columns[name]
        return LineError(self.lines[row], f"{quoted(heading)} must be {wanted}, not {quoted(cells[row])}")

    def numbers(self, name: str, parse: Callable[[str], float] | None = None) -> np.ndarray:
        """A column as floats, with NaN for blank cells."""
        values, cells = np.full(len(self.lines), np.nan), self.texts(name)
        for row, cell in enumerate(cells):
            if cell:
                values[row] = (parse or number)(cell)
                if not math.isfinite(values[row]):
                    raise self.cell_error(name, row, "a number, without units or thousands separators")
                for mark in {".", ","}.intersection(cell):
                    self._decimal_marks.setdefault(mark, (self.lines[row], cell))
        if len(self._decimal_marks) > 1:
            (first, one), (line, other) = sorted(self._decimal_marks.values())
            raise LineError(line, f"{quoted(other)} and {quoted(one)} of line {first} differ in decimal mark")
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and self._delimiter != ";" and all(_THOUSANDS.fullmatch(cells[row]) for row in commas):
            raise self.cell_error(name, commas[0], "free of commas, which may mark thousands or decimals")
        return values

    def words(self, name: str, meanings: Mapping[str, object], wanted: str) -> list[object]:
        """A column looked up in `meanings`. Blank cells, and all cells of a missing column, give None."""
        cells = [cell.lower() for cell in self.texts(name)]
        for row, cell in enumerate(cells):
            if cell and cell not in meanings:
                raise self.cell_error(name, row, wanted)
        return [meanings.get(cell) for cell in cells]

    def texts(self, name: str) -> list[str]:
        """A column's cells, with the usual words for a missing value made blank."""
        return ["" if cell.lower() in _BLANKS else cell for cell in self.labels(name)]

    def labels(self, name: str) -> list[str]:
        return self.columns[name].cells if name in self.columns else [""] * len(self.lines)


def plain_forms(text: str) -> str:
    """The text with plain line ends, spaces and letters for wide ones, and with accents composed."""
    narrow = _WIDE_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", narrow).replace("\r\n", "\n").replace("\r", "\n")


def _heading_and_unit(heading: str) -> tuple[str, str]:
    """The heading without case, spaces, punctuation and unit, and its unit."""
    plain = heading.strip().lower()
    unit = _UNIT.search(plain)
    return re.sub(r"[\W_]", "", _UNIT.sub("", plain)), (unit[1] or unit[2] or "").strip() if unit else ""


def _count_numbers(cells: Iterable[str]) -> int:
    return sum(math.isfinite(seconds(cell.strip())) for cell in cells)


def _summary_lines(rows: list[Row], measures: list[int]) -> set[int]:
    """The lines of totals and means.

    Sum may also be a person's name. It is one if it has several rows, and in any of them all `measures`
    are there, and are neither the sums nor the means of the rows above, rounded as the cells are.
    """
    is_summary = [bool(_SUMMARY.fullmatch(row.cells[0])) for row in rows]
    if not any(is_summary):
        return set()
    values = np.array([[number(row.cells[index]) for index in measures] for row in rows])
    sums = np.nan_to_num(np.where(np.c_[is_summary], 0, values)).cumsum(axis=0)
    counts, previous = np.cumsum(np.logical_not(is_summary)), None
    by_word, names = defaultdict(list), set()
    for index in np.flatnonzero(is_summary):
        spans = [(sums[index], counts[index])]
        if previous is not None:  # A subtotal covers the rows since the last one.
            spans.append((sums[index] - sums[previous], counts[index] - counts[previous]))
        expected = [total / divisor for total, count in spans if count for divisor in (1, count)]
        rounding = np.where(values[index] % 1, 0.051, 0.5)
        adds_up = any(np.allclose(values[index], each, rtol=1e-3, atol=rounding) for each in expected)
        by_word[rows[index].cells[0]].append(rows[index].line)
        if np.isfinite(values[index]).all() and not adds_up:
            names.add(rows[index].cells[0])
        if index + 1 < len(rows) and not is_summary[index + 1]:
            previous = index
    totals = (lines for word, lines in by_word.items() if word not in names or len(lines) == 1)
    return {line for lines in totals for line in lines}


def seconds(text: str) -> float:
    """Parses a number, m:ss, h:mm:ss, or an ISO date with a time. Anything else gives NaN."""
    if ":" not in text:
        return number(text)
    if re.fullmatch(r"-?[0-9]{1,9}(:[0-9]{1,2}){1,2}([.,][0-9]+)?", text):
        parts = reversed(text.removeprefix("-").split(":"))
        return sum(number(part) * 60**place for place, part in enumerate(parts)) * (-1 if "-" in text else 1)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return math.nan


def number(text: str) -> float:
    """Parses a number with a decimal point or comma. Anything else gives NaN."""
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
