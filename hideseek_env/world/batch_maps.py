"""All that a batch knows of maps: which it holds, which it draws, and where new ones come from.

The methods take `stored`, the arrays that have a row for each env.
"""

from collections.abc import Mapping, Sequence
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Scenario
from hideseek_env.world.endless_maps import NO_NEXT_MAP, EndlessMaps
from hideseek_env.world.kernel_settings import Frame
from hideseek_env.world.map_draws import MapDraws, pool_indices
from hideseek_env.world.map_slots import MapSlots

Stored = Mapping[str, np.ndarray]


class SavedMaps(NamedTuple):
    """What a snapshot needs besides the scenario's own pool."""

    added: dict[int, tuple[GameMap, int]]  # By slot: a map, and its index in the pool.
    position: tuple[int, int] | None = None  # These two are those of `EndlessMaps`.
    supplied_in: np.ndarray | None = None


class BatchMaps:
    def __init__(self, scenario: Scenario, frame: Frame, envs: int) -> None:
        self._scenario = scenario
        self.slots, self.draws = MapSlots(scenario, frame), MapDraws(len(scenario.maps))
        self.endless = EndlessMaps(scenario, envs) if scenario.is_endless else None
        if self.endless:  # Every env is told its map, but the engine still draws one.
            self.draws.change([0], None)

    @property
    def tables(self) -> dict[str, np.ndarray]:
        """The engine's arrays that are the batch's own. They replace shared ones of the same name."""
        return {**self.draws.tables, **self.slots.tables, "pool_slots": self.slots.pool_slots}

    def chosen(self, maps: Any, envs: int) -> np.ndarray:
        """The argument `maps` of a reset, as an index for each env, or -1 where a map is to be drawn."""
        wanted = np.asarray(-1 if maps is None else maps)
        if (wanted != -1).any():
            self._require_finite("choosing a map")
            pool_indices(maps, -1, self.draws.pool_size)
        if wanted.shape not in ((), (envs,)):
            raise ValueError(f"maps must be one index, or one for each of {envs} envs, not {wanted.shape}")
        return np.broadcast_to(wanted, envs)

    def set_draws(self, maps: Any, weights: Any) -> None:
        self._require_finite("set_maps")
        self.draws.change(maps, weights)

    def replace(self, stored: Stored, indices: Any, maps: Any) -> None:
        self._require_finite("replace_maps")
        chosen = pool_indices(indices, 0, self.draws.pool_size, "indices").ravel().astype(np.int64)
        new = list(maps) if np.iterable(maps) else [maps]
        if not all(isinstance(each, GameMap) for each in new):
            raise ValueError(f"replace_maps takes a GameMap for each index, not {brief(maps)}")
        if len(new) != len(chosen) or len(np.unique(chosen)) < len(chosen):
            raise ValueError(
                f"replace_maps needs {len(new)} different indices, one for each map: {brief(indices)}"
            )
        if new:
            placed = self._scenario.with_placement(new)
            self.slots.pool_slots[chosen] = self.slots.add(placed, chosen, self._slots_in_use(stored))

    def _require_finite(self, request: str) -> None:
        if self.endless:
            raise ValueError(f'{request} needs a pool with a number for pool_size, and this one is "endless"')

    def with_indices(self, outcomes: np.ndarray) -> np.ndarray:
        """Turns the slots in a copy of the engine's outcomes into indices of the pool."""
        if self.slots.has_changed:
            outcomes["map"] = self.slots.indices[outcomes["map"]]
        return outcomes

    def add(self, stored: Stored, maps: Sequence[GameMap]) -> np.ndarray:
        """Takes in the new maps of an endless pool, and returns their slots."""
        return self.slots.add(maps, None, self._slots_in_use(stored))

    def start_supply(self, stored: Stored) -> None:
        """Begins an endless pool anew from the envs' seeds. It frees every slot, so reset all envs next."""
        if self.endless:
            self.endless.start(int(np.bitwise_xor.reduce(stored["games"]["root_seed"])))
            for slots in self._references(stored):
                slots[:] = 0

    def note_reseeded(self, envs: np.ndarray) -> None:
        """These envs count their episodes from 0 again."""
        if self.endless:
            self.endless.supplied_in[envs] = NO_NEXT_MAP

    def _references(self, stored: Stored) -> list[np.ndarray]:
        """The fields that hold slots: those of the running episode, the last that ended, and the next."""
        games = stored["games"]
        return [games["map"], stored["outcomes"]["map"], *([games["chosen_map"]] if self.endless else [])]

    def _slots_in_use(self, stored: Stored) -> list[np.ndarray]:
        return [*self._references(stored), *([self.endless.queue] if self.endless else [])]

    def save(self, saved: Stored, envs: np.ndarray) -> SavedMaps:
        """`saved` has the rows of these envs."""
        slots = self.slots
        used = np.unique(np.concatenate(self._references(saved))).tolist() if slots.has_changed else []
        added = {slot: (slots.maps[slot], int(slots.indices[slot])) for slot in used if slot >= slots.fixed}
        if self.endless:
            return SavedMaps(added, self.endless.position, self.endless.supplied_in[envs])
        return SavedMaps(added)

    def restore(self, stored: Stored, envs: np.ndarray, rows: Stored, saved: SavedMaps) -> Stored:
        """Brings back the maps that saved envs were on. Returns their `rows` with those maps' new slots."""
        slots = self.slots
        gone = {slot: entry for slot, entry in saved.added.items() if not slots.holds(slot, *entry)}
        if gone:
            kept = np.array([slot for slot in saved.added if slot not in gone], np.int64)
            maps, indices = zip(*gone.values(), strict=True)
            moved = np.arange(max(saved.added) + 1)
            moved[list(gone)] = slots.add(maps, indices, [*self._slots_in_use(stored), kept])
            rows = {**rows, "games": rows["games"].copy(), "outcomes": rows["outcomes"].copy()}
            for field in self._references(rows):
                field[:] = moved[field]
        if self.endless and saved.position:
            self.endless.supplied_in[envs] = saved.supplied_in
            if len(rows["games"]) == len(stored["games"]):
                self.endless.position = saved.position
        return rows
