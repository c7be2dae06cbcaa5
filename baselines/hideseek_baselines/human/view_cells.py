"""Reads a team's maps and sight as cell numbers, `row * width + col`, for players that go step by step."""

from functools import lru_cache

import numpy as np

from hideseek_env.maps import GameMap

from ..navigation import NOWHERE, WALL, legal_steps, map_marks


@lru_cache(maxsize=4)
def marks_and_exits(maps: tuple[GameMap, ...], blocking: int = WALL) -> tuple[np.ndarray, np.ndarray]:
    marks = map_marks(maps)
    return marks.reshape(len(maps), -1), legal_steps(marks & blocking > 0).reshape(len(maps), -1)


def cells_in_sight(
    sight: np.ndarray, cells: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns index pairs of a case and each cell of the map that it sees."""
    side = sight.shape[1]
    case, down, right = (sight[..., None] >> np.arange(side, dtype=np.uint32) & 1).nonzero()
    rows, cols = cells[case, 0] + down - side // 2, cells[case, 1] + right - side // 2
    inside = (rows >= 0) & (rows < height) & (cols >= 0) & (cols < width)
    return case[inside], (rows * width + cols)[inside]


def nearest_hider(sightings: np.ndarray, cells: np.ndarray, width: int) -> np.ndarray:
    """Returns the cell of the nearest hider in sight. Ties go to the first in row-major order."""
    indices, far = sightings @ [width, 1], 1 << 62
    order = np.square(sightings - cells[:, None]).sum(axis=2) << 32 | indices
    least = np.where(sightings[..., 0] >= 0, order, far).min(axis=1)
    return np.where(least < far, least & 0xFFFFFFFF, NOWHERE)
