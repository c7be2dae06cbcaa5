"""A table as a spreadsheet saves it: its header is looked for, and its cells are read as numbers or flags."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from hideseek_env.maps.map_text import LineError, shown
from hideseek_env.replay.file_format import OtherFileError

FLAGS = {"1": True, "true": True, "yes": True, "y": True, "x": True}
FLAGS |= {"0": False, "false": False, "no": False, "n": False}

_DELIMITERS = ",;\t|"
_HEADER_LINES = 12  # Titles and notes may stand above the header.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_ASIDE = re.compile(r"#(\s|$)|(grand )?(totals?|sum|mean|average):?$", re.IGNORECASE)  # Starts no data.
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_UNIT = re.compile(r"[(\[](.*)[)\]]|[\s_](s|sec|secs|seconds|ms|min|m|cm|px|deg|degrees|rad|radians)$")


class Column(NamedTuple):
    heading: str  # As the file has it.
    unit: str
    cells: list[str]


class Sheet:
    """`names` lists the headings that each column may have. The header is the first row that `is_header`."""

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
        rows = [(line, row) for line, row in rows if any(row) and row != header and not _ASIDE.match(row[0])]
        self.lines = [line for line, _ in rows]
        for line, row in rows:
            if any(row[len(header) :]):
                cause = f"it has {len(row)} cells and the header {len(header)}"
                raise LineError(line, f"{cause}: put quotes round a cell with {self._delimiter!r} in it")
        self.columns: dict[str, Column] = {}
        for index, heading in enumerate(header):
            name, unit = self._meaning(heading)
            if name in self.columns:
                both = f"{shown(self.columns[name].heading)} and {shown(heading)}"
                raise LineError(self.header_line, f"the columns {both} both give the {name}: rename one")
            if name:
                cells = [row[index] if index < len(row) else "" for _, row in rows]
                self.columns[name] = Column(heading, unit, cells)
        self._marks: dict[str, tuple[int, str]] = {}

    def _meaning(self, heading: str) -> tuple[str, str]:
        plain = heading.strip().lower()
        unit = _UNIT.search(plain)
        name = self._known.get(re.sub(r"[\W_]", "", _UNIT.sub("", plain)), "")
        return name, (unit[1] or unit[2] or "").strip() if unit else ""

    def _find_header(self, lines: list[str], is_header: Callable[[set[str]], bool]) -> tuple[int, str]:
        for top, line in enumerate(lines[:_HEADER_LINES]):
            for delimiter in _DELIMITERS:
                row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
                if is_header({self._meaning(heading)[0] for heading in row}):
                    return top, delimiter
        raise OtherFileError

    def fault(self, name: str, row: int, wanted: str) -> LineError:
        heading, _, cells = self.columns[name]
        return LineError(self.lines[row], f"{shown(heading)} must be {wanted}, not {shown(cells[row])}")

    def numbers(self, name: str) -> np.ndarray:
        """NaN for a blank cell. Minutes and hours may come before colons."""
        values, cells = np.full(len(self.lines), np.nan), self.texts(name)
        for row, cell in enumerate(cells):
            if cell:
                parts = [number(part) for part in cell.split(":")]
                values[row] = sum(part * 60**place for place, part in enumerate(reversed(parts[-3:])))
                if not math.isfinite(values[row]) or len(parts) > 3:
                    raise self.fault(name, row, "a number, without units or thousands separators")
                for mark in {".", ","}.intersection(cell):
                    self._marks.setdefault(mark, (self.lines[row], cell))
        if len(self._marks) > 1:
            (first, one), (line, other) = sorted(self._marks.values())
            raise LineError(line, f"{shown(other)} and {shown(one)} of line {first} differ in decimal mark")
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and self._delimiter != ";" and all(_THOUSANDS.fullmatch(cells[row]) for row in commas):
            raise self.fault(name, commas[0], "written without a comma, which may part thousands or decimals")
        return values

    def words(self, name: str, meanings: Mapping[str, object], wanted: str) -> list[object]:
        """None for a blank cell, and for every row if there is no such column."""
        cells = [cell.lower() for cell in self.texts(name)]
        for row, cell in enumerate(cells):
            if cell and cell not in meanings:
                raise self.fault(name, row, wanted)
        return [meanings.get(cell) for cell in cells]

    def texts(self, name: str) -> list[str]:
        """With the usual words for a missing value left blank."""
        return ["" if cell.lower() in _BLANKS else cell for cell in self.labels(name)]

    def labels(self, name: str) -> list[str]:
        return self.columns[name].cells if name in self.columns else [""] * len(self.lines)


def number(text: str) -> float:
    """With a decimal point or comma; NaN for anything else."""
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
