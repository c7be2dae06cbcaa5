"""A scenario: rules, and the maps that they are played on."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hideseek_env.custom_functions import GROUPS, FunctionLike, checked_function
from hideseek_env.documents import find_file
from hideseek_env.errors import unknown
from hideseek_env.maps import GENERATORS, GameMap, load_map, pool
from hideseek_env.progress import tracked
from hideseek_env.scenarios.placement import Placement, placement_of, with_odds
from hideseek_env.scenarios.rules import Rules, checked_rules

_MAPS_FOLDER = Path(__file__).parent / "maps"
_DEFAULT_POOL_SIZE, _DEFAULT_POOL_CELLS = 256, 2**20


@dataclass(frozen=True)
class Scenario:
    name: str
    rules: Rules
    drawn_maps: tuple[GameMap, ...] = ()  # The maps given by `map`. Empty if a generator makes the maps.
    seeker: str = "heatmap"  # The default policies.
    hider: str = "coldest"
    description: str = ""
    # The team sizes on maps without starts. `with_rules` carries over those of the maps that it replaces.
    usual_teams: tuple[int, int] = (1, 3)
    placement: Placement | None = None
    # What learners are paid and given. A name is imported only when an env is made.
    reward_fn: FunctionLike | None = None
    observation_fn: FunctionLike | None = None

    def with_rules(self, changes: Mapping[str, Any], folder: Path = Path()) -> "Scenario":
        """A copy with these rules changed. Paths in `map` and `placement` are relative to `folder`."""
        changes = dict(changes)
        functions: Any = {kind: checked_function(kind, changes.pop(kind)) for kind in changes.keys() & GROUPS}
        drawn = self.drawn_maps
        if (chosen := changes.pop("map", None)) is not None:
            if changes.get("generator"):
                raise ValueError("give either map or generator, not both")
            drawn, changes["generator"] = _load_maps(chosen, folder), None
        placement = (
            placement_of(changes.pop("placement"), folder) if "placement" in changes else self.placement
        )
        rules = checked_rules({**self.rules.model_dump(), **changes})
        if rules.generator is not None and rules.generator not in GENERATORS:
            raise unknown("generator", rules.generator, GENERATORS)
        if not rules.generator and (sized := {"rows", "cols"} & changes.keys()):
            raise ValueError(f"rule {min(sized)} sizes generated maps, and this scenario has no generator")
        usual = _starts_on(self.drawn_maps, self.usual_teams)
        return replace(
            self,
            rules=rules,
            drawn_maps=() if rules.generator else drawn,
            usual_teams=usual,
            placement=placement,
            **functions,
        )

    def with_changed(self, rules: Rules) -> "Scenario":
        """A copy with rules that differ only in `CHANGEABLE_RULES`. It shares the maps that are made."""
        changed = replace(self)
        vars(changed).update(vars(self), rules=rules)
        return changed

    @cached_property
    def maps(self) -> tuple[GameMap, ...]:
        """The pool that episodes are drawn from."""
        rules = self.rules
        if not rules.generator and not self.drawn_maps:
            raise ValueError(f"scenario {self.name!r} needs a map or a generator")
        cells = max((drawn.walls.size for drawn in self.drawn_maps), default=rules.rows * rules.cols)
        size = rules.pool_size or max(
            min(_DEFAULT_POOL_SIZE, _DEFAULT_POOL_CELLS // cells), len(self.drawn_maps), 1
        )
        maps = pool(
            rules.generator or self.drawn_maps,
            rows=rules.rows,
            cols=rules.cols,
            split=rules.pool,
            size=size,
            seed=rules.map_seed,
            boxes=rules.boxes,
            spots=rules.spots,
        )
        if not self.placement:
            return maps
        return tuple(with_odds(each, self.placement) for each in tracked(maps, "maps weighted"))

    @cached_property
    def known_maps(self) -> tuple[tuple[GameMap, ...], ...]:
        """The pool as the seekers know it, and as the hiders do: without the other team's starts."""
        return (
            tuple(replace(each, hiders=[]) if each.hiders else each for each in self.maps),
            tuple(replace(each, seekers=[]) if each.seekers else each for each in self.maps),
        )

    @cached_property
    def teams(self) -> tuple[int, int]:
        """How many seekers and hiders play."""
        seekers, hiders = _starts_on(self.maps, self.usual_teams)
        return self.rules.seekers or seekers, self.rules.hiders or hiders

    @property
    def to_find(self) -> int | None:
        """How many hiders or objects the seekers need to win. None where hiders come back."""
        return None if self.rules.respawn else self.rules.objects or self.teams[1]

    @cached_property
    def agents(self) -> tuple[str, ...]:
        seekers, hiders = self.teams
        return (*(f"seeker_{i}" for i in range(seekers)), *(f"hider_{i}" for i in range(hiders)))

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The rows and columns that fit every map. Smaller maps get walls to the south and east."""
        rows, cols = np.max([each.shape for each in self.maps], axis=0).tolist()
        return rows, cols

    def __getstate__(self) -> dict[str, Any]:
        """Leaves the pool out of a pickle, since it can be made again from the rules."""
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Scenario":
        return self


def _starts_on(maps: tuple[GameMap, ...], otherwise: tuple[int, int]) -> tuple[int, int]:
    """The largest number of seekers' starts, and of hiders', on any of the maps."""
    seekers, hiders = (
        max((len(getattr(each, team)) for each in maps), default=0) for team in ("seekers", "hiders")
    )
    return seekers or otherwise[0], hiders or otherwise[1]


def _load_maps(chosen: Any, folder: Path) -> tuple[GameMap, ...]:
    entries = chosen if isinstance(chosen, list | tuple) else [chosen]
    if not entries or not all(isinstance(entry, str | os.PathLike | GameMap) for entry in entries):
        raise ValueError(f"rule map should be a name, a file, a GameMap or a list of them, not {chosen!r}")
    return tuple(entry if isinstance(entry, GameMap) else _named_map(entry, folder) for entry in entries)


def _named_map(name: str | os.PathLike[str], folder: Path) -> GameMap:
    built_in = {path.stem: path for path in _MAPS_FOLDER.glob("*.toml")}
    return load_map(built_in[name] if name in built_in else find_file(name, folder, "map", built_in))
