"""Validates and normalises the parts of a `GameMap`, and has helpers for cells, boxes and masks."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hideseek_env.errors import printable, whole_number
from hideseek_env.limits import MAX_ODDS, MAX_RADIUS, MAX_SIDE, MAX_TICKS

Cell = tuple[int, int]
Box = tuple[int, int, int, int]

HEADER_RULES = ("clock", "seeker_vision", "seeker_speed", "hider_vision", "hider_speed")


class PartError(ValueError):
    """An error in `field[key]` of a map, which a file reader can trace to a line."""

    def __init__(self, cause: str, field: str = "", key: int | str = 0) -> None:
        super().__init__(cause)
        self.field = field
        self.key = key


def check_size(rows: int, cols: int) -> None:
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise ValueError(f"a map's sides must be from 1 to {MAX_SIDE:,} cells, not {rows} by {cols}")


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def layer(values: Any, field: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """A read-only copy as bool[rows, cols]. Given a `shape`, None gives an empty layer."""
    if values is None and shape is not None:
        return read_only(np.zeros(shape, bool))
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{field} has rows of different lengths") from None
    if array.ndim != 2:
        raise ValueError(f"{field} must have rows and columns, not shape {array.shape}")
    if shape is not None and array.shape != shape:
        raise ValueError(f"{field} has shape {array.shape}, but walls has {shape}")
    check_size(*array.shape)
    if array.dtype != bool and (array.dtype.kind not in "iuf" or ((array != 0) & (array != 1)).any()):
        raise ValueError(f"{field} must hold only True and False, or 1 and 0")
    return read_only(np.array(array, bool, order="C"))


def int_tuples(items: Iterable[Any], field: str, *parts: str) -> list[Any]:
    """A list of tuples of ints, each with one int for each of the named `parts`."""
    try:
        tuples = [tuple(map(operator.index, item)) for item in items]
        if all(len(item) == len(parts) for item in tuples):
            return tuples
    except TypeError:
        pass
    raise ValueError(f"{field} must list ({', '.join(parts)}) in whole numbers")


def named_cells(names: Mapping[str, Any]) -> dict[str, Cell]:
    if not isinstance(names, Mapping):
        raise ValueError("room_names must be a dict from a name to a (row, col)")
    for name in names:
        if not (isinstance(name, str) and name and printable(name) == name):
            raise ValueError(f"a room's name must be printable text, not {name!r}")
    return dict(zip(names, int_tuples(names.values(), "room_names", "row", "col"), strict=True))


def header_rules(header: Mapping[str, Any]) -> dict[str, int | None]:
    if not isinstance(header, Mapping):
        raise ValueError("header must be a dict from a rule to its value")
    rules: dict[str, int | None] = {}
    for rule, value in header.items():
        try:
            if rule not in HEADER_RULES:
                raise ValueError(f"a header holds only {', '.join(HEADER_RULES)}, not {rule!r}")
            if rule == "clock":
                rules[rule] = None if value is None else whole_number(value, rule, 1, MAX_TICKS)
            else:
                rules[rule] = whole_number(value, rule, 0, MAX_RADIUS)
        except ValueError as error:
            raise PartError(str(error), "header", rule) from None
    return rules


def area(box: Box) -> tuple[slice, slice]:
    """The slices that index a box's cells."""
    top, left, bottom, right = box
    return slice(top, bottom + 1), slice(left, right + 1)


def mask_of(cells: Iterable[Cell], shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for cell in cells:
        mask[cell] = True
    return mask


def cells_of(mask: np.ndarray) -> list[Cell]:
    """The true cells, in reading order."""
    return [(row, col) for row, col in np.argwhere(mask).tolist()]


def odds(value: Any, shape: tuple[int, ...]) -> np.ndarray:
    table = np.array(value, object) if isinstance(value, list | tuple) else np.asarray(value)
    whole = table.dtype.kind in "iu" or all(isinstance(entry, int | np.integer) for entry in table.flat)
    if table.shape != shape or not whole or not 0 <= table.min() <= table.max() <= MAX_ODDS:
        wanted = f"{shape[0]} rows of {shape[1]} whole numbers from 0 to {MAX_ODDS:,}"
        raise PartError(f"the odds must be {wanted}", "odds", 0)
    return read_only(table.astype(np.uint16))
