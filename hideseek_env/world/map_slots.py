"""The maps that a batch holds, when they can be replaced while it runs.

The engine knows a map by its *slot*: its row in the tables of maps. At first, slot and index in the pool are
the same, and the tables are those that all envs of the process share. A new map takes a free slot in tables
of the batch's own, so no running episode sees its map change. A slot is free again when neither the pool nor
any env refers to it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.memory import require_memory
from hideseek_env.scenarios import Scenario
from hideseek_env.world import map_tables
from hideseek_env.world.kernel_settings import Frame

_ADVICE = "make the env with a pool that has such a map"


class MapSlots:
    """The first `fixed` slots never change, so a policy that sizes its memory by the maps keeps its sizes."""

    def __init__(self, scenario: Scenario, frame: Frame) -> None:
        self._scenario, self._frame, self._endless = scenario, frame, scenario.is_endless
        self.maps = self._first_maps()
        self.fixed = len(self.maps)
        self.pool_slots = np.arange(self.fixed, dtype=np.uint32)  # The slot of each index of the pool.
        self.indices = np.arange(self.fixed)  # The index that each slot's map has, or had, in the pool.
        self.tables: dict[str, np.ndarray] = {}  # Empty until a map is added.
        self._known: list[tuple[GameMap, ...] | None] = [None, None]

    def _first_maps(self) -> tuple[GameMap, ...]:
        pool = self._scenario.maps
        if not self._endless:
            return pool
        sizes = np.array([(*each.shape, len(each.boxes), len(each.spots)) for each in pool])
        return tuple(pool[index] for index in np.unique(sizes.argmax(axis=0)))

    @property
    def has_changed(self) -> bool:
        return bool(self.tables)

    @property
    def pool(self) -> tuple[GameMap, ...]:
        """The maps that users index. An endless pool's indices are its slots."""
        if self._endless or not self.has_changed:
            return self.maps
        return tuple(map(self.maps.__getitem__, self.pool_slots.tolist()))

    def known_to(self, team: int) -> tuple[GameMap, ...]:
        """The maps without the other team's starts. It is the same tuple until a map is added."""
        if (known := self._known[team]) is None:
            starts = ("hiders", "seekers")[team]
            fixed = () if self._endless else self._scenario.known_maps[team]
            none: Any = {starts: []}
            added = (
                replace(each, **none) if getattr(each, starts) else each for each in self.maps[len(fixed) :]
            )
            known = self._known[team] = (*fixed, *added) if len(self.maps) > len(fixed) else fixed
        return known

    def holds(self, slot: int, game_map: GameMap, index: int) -> bool:
        return slot < len(self.maps) and self.maps[slot] == game_map and self.indices[slot] == index

    def add(self, maps: Sequence[GameMap], indices: Any, in_use: Iterable[np.ndarray]) -> np.ndarray:
        """Puts maps into free slots, and returns those. `indices` are their places in the pool.

        `in_use` has the slots that envs refer to. A refusal changes nothing.
        """
        self._require_fit(maps)
        rows = map_tables.rows_of_maps(tuple(maps), self._scenario, *self._frame)
        taken = np.zeros(len(self.maps) + len(maps), bool)
        taken[: self.fixed] = True
        for slots in in_use if self._endless else (*in_use, self.pool_slots):
            taken[slots] = True
        slots = np.flatnonzero(~taken)[: len(maps)]
        taken[slots] = True
        count = int(np.flatnonzero(taken)[-1]) + 1
        self._store(rows, slots, count)

        listed = [*self.maps, *maps][:count]
        for slot, each in zip(slots.tolist(), maps, strict=True):
            listed[slot] = each
        self.maps, self._known = tuple(listed), [None, None]
        self.indices[slots] = slots if self._endless else indices
        return slots

    def _require_fit(self, maps: Sequence[GameMap]) -> None:
        """The spaces and the arrays of each env were sized for the scenario's pool."""
        scenario, (boxes, spots, yard) = self._scenario, self._scenario.most_on_a_map
        for each in maps:
            faults = {
                "is {} by {}, and this env has room for {} by {}".format(*each.shape, *scenario.shape): (
                    each.shape[0] > scenario.shape[0] or each.shape[1] > scenario.shape[1]
                ),
                f"has {len(each.boxes)} boxes, and this env has room for {boxes}": len(each.boxes) > boxes,
                "has spots, and this env observes none": each.spots and not spots,
                "has a yard, and this env has none": not yard and each.yard.any(),
            }
            for fault in (fault for fault, present in faults.items() if present):
                raise ValueError(f"map {each.name!r} {fault}: {_ADVICE}")
            if len(each.spots) < (objects := scenario.rules.objects):
                raise ValueError(
                    f"objects={objects} needs as many spots, and map {each.name!r} has {len(each.spots)}"
                )
        request = scenario.teams, bool(scenario.rules.objects)
        for spawn, fault in map_tables.start_faults.__wrapped__(tuple(maps), *request).items():
            if spawn not in map_tables.start_faults(scenario.maps, *request):
                raise ValueError(fault)

    def _store(self, rows: dict[str, np.ndarray], slots: np.ndarray, count: int) -> None:
        """Writes the rows into the tables, which grow first if they must."""
        tables = self.tables or map_tables.rows_of_maps(self.maps, self._scenario, *self._frame)
        capacity = len(self.indices) if count <= len(self.indices) else count + count // 2
        shapes = {
            name: (capacity, *np.maximum(tables[name].shape[1:], new.shape[1:]).astype(int).tolist())
            for name, new in rows.items()
        }
        if not self.tables or any(shape != tables[name].shape for name, shape in shapes.items()):
            self._allocate(tables, shapes, capacity)
        else:
            self.tables["views"][slots] = 0
        for name, new in rows.items():
            self.tables[name][slots] = 0
            filled: Any = (slots, *map(slice, new.shape[1:]))
            self.tables[name][filled] = new

    def _allocate(self, old: dict[str, np.ndarray], shapes: dict[str, Any], capacity: int) -> None:
        """Makes larger tables with the same rows, and with no views cast."""
        views = map_tables.view_shape(capacity, self._scenario.shape, self._frame.margin, self._frame.radius)
        work = f"holding {capacity:,} maps of {self._scenario.name!r}"
        require_memory(8 * math.prod(views), work, "use fewer or smaller maps")
        tables = {name: np.zeros(shape, old[name].dtype) for name, shape in shapes.items()}
        for name, table in tables.items():
            table[tuple(map(slice, old[name].shape))] = old[name]
        self.tables = tables | {"views": np.zeros(views, np.int64)}
        self.indices = np.concatenate([self.indices, np.arange(len(self.indices), capacity)])
        if self._endless:
            self.pool_slots = np.arange(capacity, dtype=np.uint32)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the tables and the scenario's pool, which can be made again."""
        return {
            **vars(self),
            "maps": self.maps[self.fixed :],
            "tables": self.has_changed,
            "_known": [None, None],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            state, tables={}, pool_slots=state["pool_slots"].copy(), indices=state["indices"].copy()
        )
        self.maps = self._first_maps() + self.maps
        if state["tables"]:
            rows = map_tables.rows_of_maps(self.maps, self._scenario, *self._frame)
            capacity = len(self.indices)
            self._allocate(rows, {name: (capacity, *each.shape[1:]) for name, each in rows.items()}, capacity)
