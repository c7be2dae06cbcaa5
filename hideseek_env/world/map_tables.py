"""The arrays made from a pool of maps. All envs of a process that play on that pool share them."""

from functools import lru_cache
from typing import Any

import numpy as np

from hideseek_env.engine.geometry import packed_words
from hideseek_env.engine.state import BOX
from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import mask_of
from hideseek_env.scenarios import Scenario

_MOST_BYTES_CAST_AT_ONCE = 2**25
_TOTAL_WEIGHT = 2**31  # The engine draws from 32 bits.


def layer_shape(shape: tuple[int, int], margin: int) -> tuple[int, int]:
    """Rows and bytes of a layer of bits, padded so that eight rows can be read from the last cell on."""
    return shape[0] + 2 * margin + 8, (shape[1] + 2 * margin + 7) // 8


def heat_shape(shape: tuple[int, int], margin: int) -> tuple[int, int]:
    """Rows and columns of a heatmap, padded so that a word can be read from the last cell."""
    cols = shape[1] + 2 * margin
    return shape[0] + 2 * margin + 7 // cols + 1, cols


def view_shape(maps: int, shape: tuple[int, int], margin: int, radius: int) -> tuple[int, ...]:
    """Of each cell's view (see `engine.observe.sight`). It lies where its frame does in a heatmap."""
    return maps, *heat_shape(shape, margin), 2 * packed_words(radius)


def is_cast_beforehand(views: np.ndarray) -> bool:
    """Whether all views are worth casting at once: they are small and few, and none is cast yet."""
    return views.shape[-1] == 2 and views.nbytes <= _MOST_BYTES_CAST_AT_ONCE and not views[0].any()


@lru_cache(maxsize=8)
def terrain_tables(
    maps: tuple[GameMap, ...], shape: tuple[int, int], margin: int, radius: int
) -> dict[str, np.ndarray]:
    rows, row_bytes = layer_shape(shape, margin)
    terrain = np.empty((len(maps), 4, rows, row_bytes), np.uint8)
    boxes = np.zeros((len(maps), max(len(each.boxes) for each in maps)), BOX)
    spots = np.zeros((len(maps), max(len(each.spots) for each in maps), 2), np.uint16)
    for index, each in enumerate(maps):
        layers = np.zeros((4, rows, 8 * row_bytes), bool)
        layers[:2] = True
        inside = layers[:, margin : margin + each.shape[0], margin : margin + each.shape[1]]
        inside[:] = each.walls, each.walls | each.yard, mask_of(each.spots, each.shape), each.spawnable
        terrain[index] = np.packbits(layers, axis=-1, bitorder="little")
        for slot, (top, left, bottom, right) in enumerate(each.boxes):
            boxes[index, slot] = top + margin, left + margin, bottom - top + 1, right - left + 1, 0
        spots[index, : len(each.spots)] = np.reshape(each.spots, (-1, 2)) + margin
    return {
        "terrain": terrain,
        "views": np.zeros(view_shape(len(maps), shape, margin, radius), np.int64),  # Filled as agents look.
        "map_shapes": np.array([each.shape for each in maps], np.int32),
        "map_boxes": boxes,
        "spot_places": spots,
        "spot_counts": np.array([len(each.spots) for each in maps], np.int32),
        "row_shares": shares_along(shape[0], margin),
        "col_shares": shares_along(shape[1], margin),
    }


def shares_along(length: int, margin: int) -> np.ndarray:
    """How far along a side of the map each row or column lies, from 0 to 255."""
    return np.pad(255 * np.arange(length) // max(length - 1, 1), margin).astype(np.uint8)


@lru_cache(maxsize=8)
def room_tables(maps: tuple[GameMap, ...], shape: tuple[int, int], margin: int) -> dict[str, np.ndarray]:
    """Each cell's room, and each room's middle: the mean of its cells, rounded down."""
    rooms = np.zeros((len(maps), shape[0] + 2 * margin, shape[1] + 2 * margin), np.uint16)
    middles = np.zeros((len(maps), 1 + max((each.rooms.max() for each in maps), default=0), 2), np.int16)
    for index, each in enumerate(maps):
        rooms[index, margin : margin + each.shape[0], margin : margin + each.shape[1]] = each.rooms
        sizes = np.bincount(each.rooms.ravel()).clip(1)
        for axis, along in enumerate(np.indices(each.shape)):
            middles[index, : len(sizes), axis] = (
                margin + np.bincount(each.rooms.ravel(), along.ravel()) // sizes
            )
    return {"rooms": rooms, "middles": middles}


@lru_cache(maxsize=8)
def placement_totals(maps: tuple[GameMap, ...], shape: tuple[int, int], of_objects: bool) -> np.ndarray:
    """Running totals of each map's `odds`, over the cells that an object or a hider can be put on."""
    if all(each.odds is None for each in maps):
        return np.zeros((len(maps), 0), np.int64)
    table = np.zeros((len(maps), *shape))
    for index, each in enumerate(maps):
        if each.odds is not None:
            usable = mask_of(each.spots, each.shape) if of_objects else each.spawnable & ~each.yard
            if not each.odds[usable].any():
                where = "spot" if of_objects else "cell that a hider can start on"
                raise ValueError(f"the odds of map {each.name!r} are 0 on every {where}")
            table[index, : each.shape[0], : each.shape[1]] = each.odds * usable / each.odds[usable].sum()
    return np.rint(table.reshape(len(maps), -1).cumsum(axis=1) * _TOTAL_WEIGHT).astype(np.int64)


def rows_of_maps(
    maps: tuple[GameMap, ...], scenario: Scenario, radius: int, margin: int
) -> dict[str, np.ndarray]:
    """The tables that have a row for each map, but for the caches of sight. They are shared with no one."""
    shape, objects = scenario.shape, bool(scenario.rules.objects)
    terrain = terrain_tables.__wrapped__(maps, shape, margin, radius)
    return {
        **{
            name: terrain[name]
            for name in ("terrain", "map_shapes", "map_boxes", "spot_places", "spot_counts")
        },
        **(room_tables.__wrapped__(maps, shape, margin) if scenario.rules.signals else {}),
        "starts": _starts.__wrapped__(maps, scenario.teams, objects, margin),
        "placement_totals": placement_totals.__wrapped__(maps, shape, objects),
    }


def starts(scenario: Scenario, margin: int) -> np.ndarray:
    """Each agent's start on each map under `spawn="map"`, or (0, 0) where one is to be drawn."""
    return _starts(scenario.maps, scenario.teams, bool(scenario.rules.objects), margin)


@lru_cache(maxsize=8)
def _starts(maps: tuple[GameMap, ...], teams: tuple[int, int], with_objects: bool, margin: int) -> np.ndarray:
    table = np.zeros((len(maps), sum(teams), 2), np.uint16)
    for index, each in enumerate(maps):
        for first, cells in zip((0, teams[0]), _given_starts(each, teams, with_objects), strict=True):
            table[index, first : first + len(cells)] = np.reshape(cells, (-1, 2)) + margin
    return table


def _given_starts(game_map: GameMap, teams: tuple[int, int], with_objects: bool) -> tuple[Any, Any]:
    by_odds = game_map.odds is not None and not with_objects
    return game_map.seekers[: teams[0]], [] if by_odds else game_map.hiders[: teams[1]]


@lru_cache(maxsize=8)
def start_faults(maps: tuple[GameMap, ...], teams: tuple[int, int], with_objects: bool) -> dict[str, str]:
    """For each value of the rule `spawn` that some map has no room for, the message that says so."""
    (seekers, hiders), faults = teams, dict[str, str]()
    for each in maps:
        free, for_hiders = np.count_nonzero(each.spawnable), np.count_nonzero(each.spawnable & ~each.yard)
        for spawn, given in (("map", _given_starts(each, teams, with_objects)), ("random", ([], []))):
            # Seekers are drawn first, so they must leave the hiders a cell however they fall.
            cramped = len(given[0]) < seekers and free <= len(set(given[1]))
            if cramped or (len(given[1]) < hiders and for_hiders <= seekers):
                faults.setdefault(
                    spawn,
                    f"map {each.name!r} has too few connected free cells to draw starts for "
                    f"{seekers} seekers and {hiders} hiders",
                )
    return faults
