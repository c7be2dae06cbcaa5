"""A batch's arrays, bound to the engine. `BatchEnv` and the adapters drive it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek_env.engine.batch_kernel import CAST_VIEWS, CHECK, DONE, LEAD, NO_ACTIONS, run
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.rule_changes import RULES_TO_CATCH_UP, catch_up
from hideseek_env.engine.state import RESET, SKIP, STEP_AND_RESTART
from hideseek_env.errors import whole_number
from hideseek_env.layout import Layout, layout_of
from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Rules, Scenario
from hideseek_env.world import map_tables, thread_pool
from hideseek_env.world.batch_maps import BatchMaps
from hideseek_env.world.env_rules import EnvRules, OwnRules
from hideseek_env.world.kernel_settings import frame_of, rule_numbers, rule_tables
from hideseek_env.world.rule_groups import RuleGroups
from hideseek_env.world.specialization import BY_AGENT, constants
from hideseek_env.world.storage import (
    aligned_zeros,
    allocate,
    bytes_per_env,
    follows_plan,
    require_room_for_batch,
    require_room_for_heat,
)

Seed = int | Sequence[int | None] | np.ndarray | None

_INT64 = np.dtype(np.int64)
_BYTES_PER_CONVERTED_ENTRY = 24  # The float32s of two steps, and the bounds of a batched space.


class World:
    def __init__(self, scenario: Scenario, envs: int, threads: int, converted: int = 0) -> None:
        """An adapter hands out the observations of `converted` agents of each env as floats."""
        self.scenario = scenario
        self.envs = whole_number(envs, "num_envs", 1, 2**31 - 1)
        self.threads = min(whole_number(threads, "threads", 1, 1024), self.envs)
        require_room_for_heat(scenario, self.envs)
        self.layout = layout_of(scenario)
        self.frame = frame_of(scenario, self.layout)
        self.started = self._all_stepping = False
        self.lock = threading.RLock()  # The APIs hold it through each call that changes the games.
        self.bytes_per_env = {
            "engine": bytes_per_env(scenario, self.layout, self.frame),
            "adapter": converted * self.layout.high.size * _BYTES_PER_CONVERTED_ENTRY,
        }
        require_room_for_batch(scenario, self.frame, self.envs, sum(self.bytes_per_env.values()))
        self._arrays = allocate(scenario, self.layout, self.frame, self.envs)
        self.env_rules = EnvRules(scenario.rules, self.layout, self.frame, self.envs)
        self.rule_groups = RuleGroups(self.env_rules)
        self.maps = BatchMaps(scenario, self.frame, self.envs)
        self._bind()

    def _bind(self) -> None:
        scenario, (radius, margin) = self.scenario, self.frame
        of_maps = {
            **map_tables.terrain_tables(scenario.maps, scenario.shape, margin, radius),
            **map_tables.room_tables(scenario.maps if scenario.rules.signals else (), scenario.shape, margin),
            "starts": map_tables.starts(scenario, margin),
            "placement_totals": map_tables.placement_totals(
                scenario.maps, scenario.shape, bool(scenario.rules.objects)
            ),
            **self.maps.tables,
        }
        checked = aligned_zeros(self._arrays["actions"].shape, np.dtype(np.uint16))
        variant, numbers = (
            self.env_rules.of_batch.kernel_args,
            rule_numbers(scenario, self.layout, self.frame),
        )
        self._start_faults = map_tables.start_faults(
            scenario.maps, scenario.teams, bool(scenario.rules.objects)
        )
        self._require_starts(scenario.rules.spawn)
        arrays = KernelArgs(
            constants().shapes,
            BY_AGENT,
            **self._arrays,
            rules=KernelArgs(constants().rules, **numbers, variant=variant),
            variant=variant,
            variant_addresses=self.env_rules.addresses,
            **rule_tables(scenario, self.layout, self.frame),
            **of_maps,
            checked_actions=checked,
            flat_checked_actions=checked.reshape(-1),
            flat_heat=self._arrays["heat"].reshape(-1),
            cells=self._arrays["places"].view(np.uint32)[..., 0],
            view_words=of_maps["views"].reshape(-1),
            chunk_table=thread_pool.chunk_table(self.envs, len(scenario.agents), self.threads),
            threads=self.threads,
            thread_starts=thread_pool.thread_starts(self.envs, self.threads),
        )
        self.arrays = arrays = arrays.replace(usual_sets=arrays.specialization)
        kernel = run.compiled_for(arrays, LEAD, NO_ACTIONS)
        if map_tables.is_cast_beforehand(arrays.views) and not self.maps.slots.has_changed:
            kernel(arrays, CAST_VIEWS, NO_ACTIONS)
        self._flat_actions = arrays.actions.reshape(-1)
        self._check: Callable[[], int] = partial(kernel, arrays, CHECK, self._flat_actions)
        self._lead: Callable[[np.ndarray], int] = partial(kernel, arrays, LEAD)
        if self.threads > 1:
            self._lead = thread_pool.ThreadPool(arrays).lead
        self.obs = arrays.obs.reshape(self.envs, -1, *self.layout.high.shape)
        self.results = self.obs, arrays.rewards, arrays.terminated, arrays.truncated
        self.actions = arrays.actions[..., 0] if len(self.layout.parts) == 1 else arrays.actions
        self._action_shape = self.actions.shape

    @contextmanager
    def changing_maps(self) -> Iterator[BatchMaps]:
        """Afterwards binds the engine again, but only if a table of the maps has been replaced."""
        try:
            yield self.maps
        finally:
            if any(getattr(self.arrays, name) is not table for name, table in self.maps.tables.items()):
                self._bind()

    def _add_maps(self, new: Sequence[GameMap]) -> np.ndarray:
        with self.changing_maps() as maps:
            return maps.add(self._arrays, new)

    def __getstate__(self) -> dict[str, Any]:
        bound = ("lock", "arrays", "_check", "_lead", "obs", "results", "actions", "_flat_actions")
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _all_stepping=False, lock=threading.RLock())
        if "maps" not in state or not follows_plan(self._arrays, self.scenario, self.layout, self.frame):
            raise ValueError("this env was pickled by another release of hideseek: make it anew")
        # Unpickled arrays may be read-only, or lie in the sender's buffers.
        self._arrays = {
            name: np.require(array, requirements=["C", "O", "W"]) for name, array in self._arrays.items()
        }
        self._bind()

    @property
    def stored(self) -> Mapping[str, np.ndarray]:
        """Every array that has a row for each env."""
        return self._arrays

    def team(self, team: int) -> slice:
        seekers = self.scenario.teams[0]
        return slice(seekers, len(self.scenario.agents)) if team else slice(0, seekers)

    def observations(self, team: int | None = None) -> np.ndarray:
        """What the learners of a team, or of both, are given. Policies always get the game's own `obs`."""
        return self.obs if team is None else self.obs[:, self.team(team)]

    def final_observations(self, team: int | None = None) -> np.ndarray:
        """The same, from before each env's last automatic reset."""
        final = self.arrays.final_obs.reshape(self.obs.shape)
        return final if team is None else final[:, self.team(team)]

    def observation_space(self, team: int | None = None) -> spaces.Box:
        return spaces.Box(0, self.layout.high, dtype=np.uint8)

    def observation_layout(self, team: int) -> Layout | None:
        """None where an `observation_fn` does not say what its entries are."""
        return self.layout

    def note_restored(self, envs: np.ndarray) -> None:
        """Is called once a snapshot has been written into these envs."""

    def alive(self) -> np.ndarray:
        seekers, hiders = self.scenario.teams
        alive = np.ones((self.envs, seekers + hiders), bool)
        alive[:, seekers:] = members_of(self.arrays.games["free"], hiders)
        return alive

    def run(self) -> None:
        """Carries out `arrays.orders` with `actions`, or refuses them and changes nothing."""
        if self.maps.endless:
            self.maps.endless.supply(self._arrays["games"], self._add_maps)
        if (refused := self._lead(self._flat_actions)) != DONE:
            raise self._refusal(self._flat_actions, refused)

    def step_all(self, actions: Any) -> None:
        """Steps every env, and restarts those that end. A fitting int64 array is not copied here."""
        if not self._all_stepping:
            self.require_started()
            self.arrays.orders.fill(STEP_AND_RESTART)
            self._all_stepping = True
        if type(actions) is np.ndarray and actions.dtype is _INT64 and actions.shape == self._action_shape:
            given = actions.ravel()
        else:
            put_actions(self.actions, actions)
            given = self._flat_actions
        if self.maps.endless:
            self.maps.endless.supply(self._arrays["games"], self._add_maps)
        if (refused := self._lead(given)) != DONE:
            raise self._refusal(given, refused)

    def check_actions(self) -> None:
        if (refused := self._check()) != DONE:
            raise self._refusal(self._flat_actions, refused)

    def _refusal(self, given: np.ndarray, index: int) -> ValueError:
        env, agent, part = np.unravel_index(index, self.arrays.actions.shape)
        value = given[index]
        self.arrays.actions[:] = 0
        where = f" in env {env}" if self.envs > 1 else ""
        return self.layout.parts[part].out_of_range(f"{self.scenario.agents[agent]}{where}", value)

    def require_started(self) -> None:
        if not self.started:
            raise ValueError("call reset() first")

    def reset(self, seed: Seed = None, mask: Any = None, maps: Any = None) -> None:
        """Seeds and restarts the envs of a mask. A map chosen here holds until the next such reset."""
        chosen = self._mask(mask)
        wanted = self.maps.chosen(maps, self.envs)
        seeded, roots = _root_seeds(seed, self.envs)
        games = self.arrays.games
        if not self.started:  # Seeds are drawn only now, so that copies made earlier play different games.
            games["root_seed"] = np.random.SeedSequence().generate_state(self.envs, np.uint64)
        self._begin_streams(chosen & seeded, roots)
        if not self.maps.endless:
            games["chosen_map"][chosen] = wanted[chosen]
        elif not self.started or (chosen & seeded).all():
            self.started = False  # If the generator fails now, no game has a map to go on with.
            self.maps.start_supply(self._arrays)
        self.restart(chosen)
        self.started = True

    def seed(self, seed: Seed) -> None:
        """Seeds the envs' next episodes, and leaves the running ones as they are."""
        self._begin_streams(*_root_seeds(seed, self.envs))

    def _begin_streams(self, envs: np.ndarray, roots: np.ndarray) -> None:
        self.arrays.games["root_seed"][envs], self.arrays.games["episodes"][envs] = roots[envs], 0
        self.maps.note_reseeded(envs)

    def restart(self, mask: np.ndarray, order: int = RESET) -> None:
        self._all_stepping = False
        self.arrays.orders[:] = np.where(mask, order, SKIP)
        self.run()

    def _mask(self, mask: Any) -> np.ndarray:
        chosen = np.ones(self.envs, bool) if mask is None else np.asarray(mask)
        if chosen.dtype != bool or chosen.shape != (self.envs,):
            raise ValueError(
                f"a mask must be {self.envs} booleans, not {chosen.dtype} of shape {chosen.shape}"
            )
        if not self.started and not chosen.all():
            raise ValueError("the first reset must be of all envs")
        return chosen

    def indices(self, envs: Any, name: str = "indices") -> np.ndarray:
        """The envs that an index, a list of them, a slice or a mask picks. None picks all."""
        every = np.arange(self.envs)
        try:
            return np.ravel(every if envs is None else every[list(envs) if type(envs) is tuple else envs])
        except IndexError:
            raise ValueError(f"{name} must pick envs from 0 to {self.envs - 1}, not {envs!r}") from None

    def scenario_of(self, env: int) -> Scenario:
        """The scenario with the rules that this env plays by."""
        variant = self.env_rules.variants[env]
        return self.scenario.with_changed(variant.rules) if variant.own else self.scenario

    def set_rules(self, changes: Mapping[str, Any], envs: Any = None) -> None:
        """Changes the batch's rules, or the own rules of some envs. A refusal changes nothing."""
        if envs is None:
            checked = self.env_rules.checked(changes)
            self._require_starts(checked.get("spawn"))
            self.env_rules.change_all(checked)
            self.scenario = self.scenario.with_changed(self.env_rules.of_batch.rules)
        else:
            envs = self.indices(envs, "envs")
            for_each = self.env_rules.checked_for_each(changes, len(envs))
            self._require_starts(*{each.get("spawn") for each in for_each})
            self.env_rules.change(envs, for_each)
        if self.started and changes.keys() & RULES_TO_CATCH_UP:
            catch_up(self.arrays, self.indices(envs))

    def restore_rules(self, envs: np.ndarray, own: Sequence[OwnRules], of_batch: Rules) -> None:
        """Gives restored games their own rules back. They were saved under the batch's rules `of_batch`."""
        if self.env_rules.any_own or any(own):
            self.env_rules.set_own(envs, own)
        if any(getattr(of_batch, name) != getattr(self.scenario.rules, name) for name in RULES_TO_CATCH_UP):
            catch_up(self.arrays, envs)

    def _require_starts(self, *spawns: str | None) -> None:
        for spawn in self._start_faults.keys() & set(spawns):
            raise ValueError(self._start_faults[spawn])


def members_of(sets: np.ndarray, size: int) -> np.ndarray:
    """Sets held as the bits of a number, as booleans along a new last axis."""
    return ((sets[..., None] >> np.arange(size)) & 1).astype(bool)


def put_actions(buffer: np.ndarray, actions: Any, whose: str = "actions") -> None:
    """Copies actions of exactly the buffer's shape. The engine checks their range."""
    try:
        given = np.asarray(actions)
    except ValueError:
        raise ValueError(f"{whose} must have shape {buffer.shape}, and are ragged") from None
    if given.shape != buffer.shape:
        raise ValueError(f"{whose} must have shape {buffer.shape}, not {given.shape}")
    if given.dtype.kind not in "iu":
        raise ValueError(f"{whose} must be integers, not {given.dtype}")
    buffer[...] = given


def one_action(action: Any, layout: Layout) -> np.ndarray:
    """One agent's action as an array, of the right shape and type."""
    given, parts = np.asarray(action), len(layout.parts)
    if given.dtype.kind not in "iu" or given.shape != (() if parts == 1 else (parts,)):
        names = ", ".join(part.name for part in layout.parts)
        wanted = "an integer" if parts == 1 else f"{parts} integers"
        raise ValueError(f"an action must be {wanted} ({names}), not {action!r}")
    return given


def _root_seeds(seed: Seed, envs: int) -> tuple[np.ndarray, np.ndarray]:
    """Which envs get a new seed, and what. An env seeded from a list plays as a single env with that seed."""

    def spawn(entropy: Any, count: int) -> np.ndarray:
        return np.random.SeedSequence(whole_number(entropy, "a seed", 0, 2**64 - 1)).generate_state(
            count, np.uint64
        )

    if seed is None:
        return np.zeros(envs, bool), np.zeros(envs, np.uint64)
    if not isinstance(seed, list | tuple | range | np.ndarray):
        return np.ones(envs, bool), spawn(seed, envs)
    if np.shape(np.array(seed, object)) != (envs,):
        raise ValueError(f"a list of seeds must have one for each of {envs} envs")
    roots = [0 if each is None else spawn(each, 1)[0] for each in seed]
    return np.array([each is not None for each in seed]), np.array(roots, np.uint64)
