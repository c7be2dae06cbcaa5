"""The arrays that hold a batch. The first axis of each is the env."""

import math
from functools import cache
from typing import Any

import numpy as np
import psutil

from hideseek_env.engine.observe.critic_state import compact_size
from hideseek_env.engine.state import AGENT, BOX, GAME, OBJECT, OUTCOME, SQUARE, TILE_ROWS
from hideseek_env.engine.compiler.intrinsics import CACHE_LINE
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario
from hideseek_env.world.map_tables import heat_shape, layer_shape, view_shape
from hideseek_env.world.kernel_settings import Frame, has_square_frame, has_tiled_heat

INPUTS = ("orders", "actions")  # What a run is told, so no part of a snapshot.


def bytes_per_env(scenario: Scenario, layout: Layout, frame: Frame) -> int:
    plan = _plan(scenario, layout, frame)
    stored = sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in plan.values())
    return stored + 2 * len(scenario.agents) * layout.high.size  # What two steps hand out.


def require_memory(scenario: Scenario, frame: Frame, envs: int, each: int) -> None:
    """Refuses so many envs of `each` bytes, if they would not fit in this machine's memory."""
    maps, memory = len(scenario.maps), _machine_memory()
    shared = math.prod(view_shape(maps, scenario.shape, frame.margin, frame.radius))
    if has_square_frame(scenario, frame):
        shared = maps * math.prod(heat_shape(scenario.shape, frame.margin)) * SQUARE.itemsize
    if shared > memory:
        raise ValueError(
            f"the {maps:,} maps of {scenario.name!r} need {shared / 2**30:,.1f} GiB of memory, "
            f"and this machine has {memory / 2**30:,.1f} GiB: lower pool_size"
        )
    if shared + envs * each > memory:
        raise ValueError(
            f"num_envs={envs:,} of {scenario.name!r} needs {(shared + envs * each) / 2**30:,.1f} GiB of "
            f"memory, and this machine has {memory / 2**30:,.1f} GiB: "
            f"at most {(memory - shared) // each:,} envs fit"
        )


@cache
def _machine_memory() -> int:
    return psutil.virtual_memory().total


def allocate(scenario: Scenario, layout: Layout, frame: Frame, envs: int) -> dict[str, np.ndarray]:
    plan = _plan(scenario, layout, frame)
    arrays = {name: aligned_zeros((envs, *shape), np.dtype(kind)) for name, (shape, kind) in plan.items()}
    arrays["masks"][..., layout.part_starts[:-1]] = 1
    return arrays


def follows_plan(arrays: dict[str, np.ndarray], scenario: Scenario, layout: Layout, frame: Frame) -> bool:
    planned = {
        name: (shape, np.dtype(kind)) for name, (shape, kind) in _plan(scenario, layout, frame).items()
    }
    return planned == {name: (array.shape[1:], array.dtype) for name, array in arrays.items()}


def aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> np.ndarray:
    """From the start of a cache line, so that a record spans no more lines than it must."""
    size = math.prod(shape) * kind.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(kind).reshape(shape)


def _plan(scenario: Scenario, layout: Layout, frame: Frame) -> dict[str, tuple[tuple[int, ...], Any]]:
    """Each array's shape for one env, and its type. A rule that is off takes no memory."""
    rules, agents = scenario.rules, len(scenario.agents)
    layer = layer_shape(scenario.shape, frame.margin)
    boxes = max(len(each.boxes) for each in scenario.maps)
    box_layers = 1 + agents if boxes else 0
    voters = agents if rules.votes else 0
    bands = math.ceil(scenario.shape[0] / TILE_ROWS) if has_tiled_heat(scenario) else 0
    return {
        "games": ((), GAME),
        "agents": ((agents,), AGENT),
        "sees": ((agents,), np.int64),  # The set of opponents in its own sight.
        # (1, row, col) of the flares that it observes, nearest first; then 0s. Read 16 at a time.
        "listed_flares": ((agents, max(3 * rules.nearest + 1, 16)), np.uint16),
        "places": ((agents + 7, 2), np.uint16),  # Read eight at a time.
        "sight": ((agents, 2 * frame.radius + 2), np.uint32),  # The last row is spare.
        "heat": ((agents, *heat_shape(scenario.shape, frame.margin)), np.int8),
        "warmed": ((agents, bands), np.int64),  # For each row of tiles, the set that a reset must clear.
        "boxes": ((box_layers, boxes), BOX),
        "box_cells": ((box_layers, *layer), np.uint8),
        "pooled_sight": ((int(rules.shared_sight), *layer), np.uint8),
        "objects": ((rules.objects,), OBJECT),
        "labels": ((voters,), np.uint8),
        "met": ((voters,), np.int64),
        "votes": ((voters,) * 3, np.uint8),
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
