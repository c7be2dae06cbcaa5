"""The arrays that hold a batch. The first axis of each is the env."""

import math
from typing import Any

import numpy as np

from hideseek_env import memory
from hideseek_env.engine.compiler.intrinsics import CACHE_LINE
from hideseek_env.engine.geometry import packed_words, row_bytes
from hideseek_env.engine.observe.critic_state import compact_size
from hideseek_env.engine.state import AGENT, BOX, GAME, OBJECT, OUTCOME, TILE_ROWS
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario
from hideseek_env.world.kernel_settings import Frame, has_tiled_heat
from hideseek_env.world.map_tables import heat_shape, layer_shape, view_shape

INPUTS = ("orders", "actions")  # The caller writes these before each run, so a snapshot leaves them out.


def bytes_per_env(scenario: Scenario, layout: Layout, frame: Frame) -> int:
    plan = array_plan(scenario, layout, frame)
    stored = sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in plan.values())
    return stored + 2 * len(scenario.agents) * layout.high.size  # The observations that two steps return.


def require_room_for_heat(scenario: Scenario, envs: int) -> None:
    """Refuses far too many envs before a large pool is generated. Heat takes a byte per agent and cell."""
    rules = scenario.rules
    if rules.generator and isinstance(rules.pool_size, int):
        least = ((rules.seekers or 1) + (rules.hiders or 1)) * rules.rows * rules.cols
        advice = f"at most {memory.machine_memory() // least:,} envs fit"
        memory.require_memory(envs * least, f"num_envs={envs:,} of {scenario.name!r}", advice)


def require_room_for_batch(scenario: Scenario, frame: Frame, envs: int, bytes_each: int) -> None:
    maps = len(scenario.maps)
    shared = 8 * math.prod(view_shape(maps, scenario.shape, frame.margin, frame.radius))
    memory.require_memory(shared, f"the pool of {maps:,} maps of {scenario.name!r}", "lower pool_size")
    advice = f"at most {(memory.machine_memory() - shared) // bytes_each:,} envs fit"
    memory.require_memory(shared + envs * bytes_each, f"num_envs={envs:,} of {scenario.name!r}", advice)


def allocate(scenario: Scenario, layout: Layout, frame: Frame, envs: int) -> dict[str, np.ndarray]:
    plan = array_plan(scenario, layout, frame)
    arrays = {name: aligned_zeros((envs, *shape), np.dtype(kind)) for name, (shape, kind) in plan.items()}
    arrays["masks"][..., layout.part_starts[:-1]] = 1
    return arrays


def follows_plan(arrays: dict[str, np.ndarray], scenario: Scenario, layout: Layout, frame: Frame) -> bool:
    planned = {
        name: (shape, np.dtype(kind)) for name, (shape, kind) in array_plan(scenario, layout, frame).items()
    }
    return planned == {name: (array.shape[1:], array.dtype) for name, array in arrays.items()}


def aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> np.ndarray:
    """The array starts at a cache line, so that a record spans no more lines than it must."""
    size = math.prod(shape) * kind.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(kind).reshape(shape)


def array_plan(scenario: Scenario, layout: Layout, frame: Frame) -> dict[str, tuple[tuple[int, ...], Any]]:
    """Each array's shape for one env, and its type. A rule that is off takes no memory."""
    rules, agents = scenario.rules, len(scenario.agents)
    layer = layer_shape(scenario.shape, frame.margin)
    boxes = max(len(each.boxes) for each in scenario.maps)
    box_layers = 1 + agents if boxes else 0
    packed_rows = 8 * packed_words(frame.radius) // row_bytes(frame.radius)
    voters = agents if rules.votes else 0
    bands = math.ceil(scenario.shape[0] / TILE_ROWS) if has_tiled_heat(scenario) else 0
    return {
        "games": ((), GAME),
        "agents": ((agents,), AGENT),
        "sees": ((agents,), np.int64),  # The set of opponents in its own sight.
        # (present, row, col) of each flare that an agent observes, nearest first, padded to 16 numbers.
        "listed_flares": ((agents, max(3 * rules.nearest + 1, 16)), np.uint16),
        "places": ((agents + 7, 2), np.uint16),  # Read eight at a time.
        "sight": ((agents, packed_rows), np.uint32),  # Rows beyond the frame are padding.
        "heat": ((agents, *heat_shape(scenario.shape, frame.margin)), np.int8),
        "dirty_tiles": ((agents, bands), np.int64),  # For each row of tiles, the set that a reset must clear.
        "boxes": ((box_layers, boxes), BOX),
        "box_cells": ((box_layers, *layer), np.uint8),
        "objects": ((rules.objects,), OBJECT),
        "labels": ((voters,), np.uint8),
        "met": ((voters,), np.int64),
        "votes": ((voters,) * 3, np.uint8),
        "noises": ((agents if rules.noise else 0,), np.uint32),
        "orders": ((), np.uint8),
        "actions": ((agents, len(layout.parts)), np.int64),
        "obs": ((agents, layout.high.size), np.uint8),
        "final_obs": ((agents, layout.high.size), np.uint8),
        "final_games": ((), GAME),
        "final_states": ((compact_size(agents, boxes, rules.objects),), np.uint8),
        "masks": ((agents, int(layout.part_starts[-1])), np.int8),
        "rewards": ((agents,), np.float32),
        "terminated": ((), np.bool_),
        "truncated": ((), np.bool_),
        "outcomes": ((), OUTCOME),
    }
