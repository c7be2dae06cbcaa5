"""Reads a table as spreadsheets save it: finds the header, and parses cells as numbers or flags."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from hideseek_env.maps.map_text import LineError, quoted
from hideseek_env.replay.file_format import OtherFileError

FLAGS = {"1": True, "true": True, "yes": True, "y": True, "x": True}
FLAGS |= {"0": False, "false": False, "no": False, "n": False}

_DELIMITERS = ",;\t|"
_HEADER_LINES = 12  # Titles and notes may stand above the header.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
# The first cell of a comment or a summary row.
_NOT_DATA = re.compile(r"#(\s|$)|(grand )?(totals?|sum|mean|average):?$", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_UNIT = re.compile(r"[(\[](.*)[)\]]|[\s_](s|sec|secs|seconds|ms|min|m|cm|px|deg|degrees|rad|radians)$")


class Column(NamedTuple):
    heading: str  # As the file has it.
    unit: str
    cells: list[str]


class Sheet:
    """The columns of a table, by our names for them.

    `names` lists the headings that each column may have. The header is the first row whose set of column
    names satisfies `is_header`.
    """

    def __init__(
        self, text: str, names: Mapping[str, Iterable[str]], is_header: Callable[[set[str]], bool]
    ) -> None:
        self._known = {heading: name for name, headings in names.items() for heading in headings}
        lines = io.StringIO(unicodedata.normalize("NFKC", text), newline=None).readlines()
        top, self._delimiter = self._find_header(lines, is_header)
        self.header_line = top + 1
        reader = csv.reader(lines[top:], delimiter=self._delimiter, skipinitialspace=True)
        try:
            rows = [(top + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise LineError(top + reader.line_num, f"{error}: is a quotation mark left open?") from None
        header = rows[0][1]
        rows = [
            (line, row) for line, row in rows if any(row) and row != header and not _NOT_DATA.match(row[0])
        ]
        self.lines = [line for line, _ in rows]
        for line, row in rows:
            if any(row[len(header) :]):
                cause = f"it has {len(row)} cells and the header {len(header)}"
                raise LineError(line, f"{cause}: put quotes round a cell with {self._delimiter!r} in it")
        self.columns: dict[str, Column] = {}
        for index, heading in enumerate(header):
            name, unit = self._name_and_unit(heading)
            if name in self.columns:
                both = f"{quoted(self.columns[name].heading)} and {quoted(heading)}"
                raise LineError(self.header_line, f"the columns {both} both give the {name}: rename one")
            if name:
                cells = [row[index] if index < len(row) else "" for _, row in rows]
                self.columns[name] = Column(heading, unit, cells)
        self._decimal_marks: dict[str, tuple[int, str]] = {}

    def _name_and_unit(self, heading: str) -> tuple[str, str]:
        plain = heading.strip().lower()
        unit = _UNIT.search(plain)
        name = self._known.get(re.sub(r"[\W_]", "", _UNIT.sub("", plain)), "")
        return name, (unit[1] or unit[2] or "").strip() if unit else ""

    def _find_header(self, lines: list[str], is_header: Callable[[set[str]], bool]) -> tuple[int, str]:
        for top, line in enumerate(lines[:_HEADER_LINES]):
            for delimiter in _DELIMITERS:
                row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
                if is_header({self._name_and_unit(heading)[0] for heading in row}):
                    return top, delimiter
        raise OtherFileError

    def cell_error(self, name: str, row: int, wanted: str) -> LineError:
        heading, _, cells = self.columns[name]
        return LineError(self.lines[row], f"{quoted(heading)} must be {wanted}, not {quoted(cells[row])}")

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for blank cells. Times may be written as m:ss or h:mm:ss."""
        values, cells = np.full(len(self.lines), np.nan), self.texts(name)
        for row, cell in enumerate(cells):
            if cell:
                parts = [number(part) for part in cell.split(":")]
                values[row] = sum(part * 60**place for place, part in enumerate(reversed(parts[-3:])))
                if not math.isfinite(values[row]) or len(parts) > 3:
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


def number(text: str) -> float:
    """Parses a number with a decimal point or comma. Anything else gives NaN."""
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
