"""Pools of maps for training and for testing, which never share a map.

A hash of a map's content decides which of the two splits it may join, whatever seed made it.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hideseek_env.errors import whole_number
from hideseek_env.maps.furnishing import NoRoomError, check_counts, furnish
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.generators import check_request, generate
from hideseek_env.maps.seeded_draws import RandomStream, check_seed
from hideseek_env.progress import tracked

SPLITS = ("train", "test")
MAX_POOL_MAPS = 2**20
MAX_POOL_CELLS = 2**30
_MAX_DRAWS = 200  # Attempts for one map of a pool. Each has an even chance of belonging to the split.
_MAX_MISFITS = 20  # How many of those attempts may lack room for the boxes and spots.


def pool(
    kind_or_maps: str | Sequence[GameMap],
    *,
    rows: int | None = None,
    cols: int | None = None,
    split: str,
    size: int,
    seed: int,
    boxes: int = 0,
    spots: int = 0,
) -> tuple[GameMap, ...]:
    """`size` maps for the split "train" or "test". A larger pool starts with the maps of a smaller one.

    Given a generator's name, the maps are `rows` by `cols`, and no map of one split has the walls
    of a map of the other. Given maps, the pool holds each in turn with boxes and spots added, and
    the splits differ in those; with none to add, both splits are the maps as they are.
    """
    if split not in SPLITS:
        raise ValueError(f"a pool's split must be 'train' or 'test', not {split!r}")
    size, seed = whole_number(size, "a pool's size", 1, MAX_POOL_MAPS), check_seed(seed)
    boxes, spots = check_counts(boxes, spots)
    source: str | tuple[GameMap, ...]
    if isinstance(kind_or_maps, str):
        source, shape, names = kind_or_maps, check_request(kind_or_maps, rows, cols), []
    else:
        source = tuple(kind_or_maps) if np.iterable(kind_or_maps) else ()
        if not source or not all(isinstance(game_map, GameMap) for game_map in source):
            raise ValueError("a pool needs a generator's name, or a sequence of at least one GameMap")
        if not boxes and not spots:
            return source
        shape = max(source, key=lambda game_map: game_map.walls.size).shape
        names = [game_map.name for game_map in source]
    if size * shape[0] * shape[1] > MAX_POOL_CELLS:
        raise ValueError(
            f"a pool of {size:,} maps of {shape[0]} by {shape[1]} is over the limit of "
            f"{MAX_POOL_CELLS:,} cells: ask for fewer maps"
        )
    return _pool(source, tuple(names), shape, split, size, seed, boxes, spots)


@lru_cache(maxsize=8)
def _pool(
    source: str | tuple[GameMap, ...],
    names: tuple[str, ...],  # Only for the cache, since maps that differ in name alone are equal.
    shape: tuple[int, int],
    split: str,
    size: int,
    seed: int,
    boxes: int,
    spots: int,
) -> tuple[GameMap, ...]:
    stream = RandomStream(seed, purpose=2 + SPLITS.index(split))
    origins = [source] if isinstance(source, str) else source
    return tuple(
        _member(origins[index % len(origins)], shape, split, stream, boxes, spots)
        for index in tracked(range(size), "maps")
    )


def _member(
    origin: str | GameMap, shape: tuple[int, int], split: str, stream: RandomStream, boxes: int, spots: int
) -> GameMap:
    """Draws maps until one belongs to the split."""
    misfits = 0
    for _ in range(_MAX_DRAWS):
        try:
            if isinstance(origin, str):
                drawn = generate(origin, *shape, stream.seed(), boxes, spots)
                content = np.packbits(drawn.walls).tobytes()
            else:
                drawn = furnish(origin, stream.seed(), boxes, spots)
                content = _furnished_content(drawn)
        except NoRoomError:
            misfits += 1
            if misfits == _MAX_MISFITS:
                raise
            continue
        if SPLITS[hashlib.sha256(content).digest()[-1] % 2] == split:
            return drawn
    what = f"{origin!r} at {shape[0]} by {shape[1]}" if isinstance(origin, str) else f"map {origin.name!r}"
    raise ValueError(f"{what} has too few variants to give a {split} pool: use a larger map")


def _furnished_content(game_map: GameMap) -> bytes:
    """The bytes that identify a furnished map, whatever the order of its boxes and spots."""
    placed = repr((sorted(game_map.boxes), sorted(game_map.spots)))
    return np.packbits(game_map.walls).tobytes() + placed.encode()
