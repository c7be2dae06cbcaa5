"""What every player knows of a house: its floor, its spots, and the order of its rooms.

A cell is one number, `(row + 1) * width + col + 1`: a margin of wall spares every walk a bounds check.
The *round* is the rooms that have spots, counter-clockwise about their common centre.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.policy_kit import KernelArgs

NOWHERE = -1
WALL, YARD, SPOT = 1, 2, 4  # What `ground` marks on a cell.

PLAN = np.dtype(
    [
        ("spots", "i4"),  # How many.
        ("doorways", "i4"),
        ("stops", "i4"),  # Rooms in the round.
        ("counter", "i4"),  # The spot nearest to the cell that names the kitchen.
        ("corner", "i4"),  # Where the yard ends, to the left of the house.
        ("centre_row", "f8"),
        ("centre_col", "f8"),
    ],
    align=True,
)


@lru_cache(maxsize=4)
def plans_of(maps: tuple[GameMap, ...]) -> KernelArgs:
    """Tables by map. `rooms` is by cell, `stops` by room (its place in the round) and `bearings` by stop."""
    rows, cols = np.max([each.shape for each in maps], axis=0).tolist()
    drawn = [_tables(each, rows + 2, cols + 2) for each in maps]
    tables = {name: _stacked([each[name] for each in drawn]) for name in drawn[0]}
    return KernelArgs(**{**tables, "plans": tables["plans"].reshape(-1)}, width=cols + 2)


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    stack = np.zeros((len(arrays), max(1, *map(len, arrays))), arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[: len(array)] = array
    return stack


def _tables(house: GameMap, height: int, width: int) -> dict[str, np.ndarray]:
    def cells(places: Any) -> np.ndarray:
        return ((np.reshape(places, (-1, 2)) + 1) @ [width, 1]).astype(np.int32)

    inside = np.s_[1 : house.shape[0] + 1, 1 : house.shape[1] + 1]
    ground, rooms = np.full((height, width), WALL, np.uint8), np.zeros((height, width), np.int32)
    ground[inside], rooms[inside] = house.walls * WALL + house.yard * YARD, house.rooms
    for row, col in set(house.spots) & set(house.doorways):  # Every spot must be in some room's search.
        rooms[row + 1, col + 1] = max(rooms[row : row + 3, col : col + 3].max(), 1)
    spots = cells(house.spots)
    ground.flat[spots] |= SPOT

    searched = np.unique(rooms.flat[spots])
    sums = [np.bincount(rooms.ravel(), axis.ravel())[searched] for axis in np.indices(rooms.shape)]
    middles = np.array(sums) / np.bincount(rooms.ravel())[searched] - 1
    centre = middles.mean(axis=1)
    bearings = np.arctan2(centre[0] - middles[0], middles[1] - centre[1])
    stops = np.full(rooms.max() + 1, NOWHERE, np.int32)
    stops[searched[np.argsort(bearings, kind="stable")]] = np.arange(len(searched))

    counter, yard = _behind_the_counter(house), np.argwhere(house.yard)
    plan = (
        len(spots),
        len(house.doorways),
        len(searched),
        cells(counter)[0] if counter else NOWHERE,
        cells(yard[yard[:, 1].argmin()])[0] if len(yard) else NOWHERE,
        *centre,
    )
    return {
        "plans": np.array([plan], PLAN),
        "ground": ground.ravel(),
        "rooms": rooms.ravel(),
        "spots": spots,
        "handy": _handy_spots(house),
        "doorways": cells(house.doorways),
        "stops": stops,
        "bearings": np.sort(bearings),
    }


def _behind_the_counter(house: GameMap) -> tuple[int, int] | None:
    if (kitchen := house.room_names.get("kitchen")) is None:
        return None
    within = [spot for spot in house.spots if house.rooms[spot] == house.rooms[kitchen]]
    return min(within, key=lambda spot: np.hypot(*np.subtract(spot, kitchen)), default=None)


def _handy_spots(house: GameMap) -> np.ndarray:
    """For each spot, whether it is in the half of its room's spots whose farthest doorway is nearest."""
    spots, doorways = (np.array(cells, int).reshape(-1, 2) for cells in (house.spots, house.doorways))
    padded, rooms = np.pad(house.rooms, 1), house.rooms[*spots.T]
    beside = np.array([padded[doorways[:, 0] + i, doorways[:, 1] + j] for i, j in np.ndindex(3, 3)])
    handy = np.zeros(len(spots), bool)
    for room in np.unique(rooms):
        ways_out = doorways[(beside == room).any(axis=0)]
        farthest = abs(spots[rooms == room, None] - ways_out).max(axis=(1, 2), initial=0)
        handy[rooms == room] = farthest <= np.median(farthest)
    return handy
