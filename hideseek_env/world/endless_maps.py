"""Supplies a batch with new maps for ever, for `pool_size="endless"`.

Maps are made in groups. The episodes that a group is good for are shuffled into a queue, and before each run
of the engine every env that lacks one takes the map of its next episode from there, in the order of the envs.
So threads play no part in it, and a generator that fails does so before any env has moved.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Scenario

_MOST_IN_A_GROUP = 64
_MOST_EPISODES_BY_DEFAULT = 100
_ENVS_PER_EPISODE = 10  # By default, so that making maps adds as much to a step in a batch of any size.
NO_NEXT_MAP = -1


class EndlessMaps:
    def __init__(self, scenario: Scenario, envs: int) -> None:
        self._scenario = scenario
        self._group_size = min(envs, _MOST_IN_A_GROUP, len(scenario.maps))
        usual = min(max(envs // _ENVS_PER_EPISODE, 1), _MOST_EPISODES_BY_DEFAULT)
        self._queue_length = self._group_size * (scenario.rules.episodes_per_map or usual)
        self.position = 0, 0  # The seed of the supply, and how many episodes it has supplied.
        self.supplied_in = np.full(envs, NO_NEXT_MAP)  # The episode in which each env was given its next map.
        self.queue = np.zeros(0, np.int32)  # Of slots.
        self._queued: tuple[int, int] | None = None  # The seed and the number of the queue's group.

    def start(self, seed: int) -> None:
        self.position, self._queued, self.queue = (seed, 0), None, self.queue[:0]
        self.supplied_in = np.full(len(self.supplied_in), NO_NEXT_MAP)

    def supply(self, games: np.ndarray, add: Callable[[Sequence[GameMap]], np.ndarray]) -> None:
        """Gives each env the map of its next episode. `add` puts maps into slots, and returns those."""
        episodes = games["episodes"]
        waiting = (episodes != self.supplied_in).nonzero()[0]
        while len(waiting):
            seed, supplied = self.position
            group, first = divmod(supplied, self._queue_length)
            if self._queued != (seed, group):
                self._queue_group(seed, group, add)
            slots = self.queue[first : first + len(waiting)]
            served, waiting = waiting[: len(slots)], waiting[len(slots) :]
            games["chosen_map"][served], self.supplied_in[served] = slots, episodes[served]
            self.position = seed, supplied + len(served)

    def _queue_group(self, seed: int, group: int, add: Callable[[Sequence[GameMap]], np.ndarray]) -> None:
        entropy = np.random.SeedSequence(self._scenario.rules.map_seed, spawn_key=(seed, group))
        map_seed, order_seed = entropy.generate_state(2, np.uint64).tolist()
        slots = add(self._scenario.new_maps(self._group_size, map_seed))
        order = np.random.RandomState(order_seed >> 32).permutation(self._queue_length)
        self.queue, self._queued = slots[order % len(slots)].astype(np.int32), (seed, group)

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        vars(self).update(state, supplied_in=state["supplied_in"].copy())  # It may arrive read-only.
