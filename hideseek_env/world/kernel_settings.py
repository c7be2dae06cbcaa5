"""A scenario's rules as the numbers and tables that kernels read."""

from typing import Any, NamedTuple

import numpy as np

from hideseek_env.engine import geometry
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.compiler.square_simd import SQUARE_RADIUS, SQUARE_SIDE
from hideseek_env.engine.state import BY_TOUCH, CAPTURES, FLARE_RANGE
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario
from hideseek_env.world.map_tables import has_lazy_squares

_NEVER = 2**31 - 1
_MOST_CELLS_CLEARED_AT_ONCE = 80 * 80  # On larger maps a reset clears only the tiles that were warmed.

# The engine has faster copies of its step (see `Bundle`): one for the grid game's rules and observations,
# and one for those with two against two who move at once, as in `rooms`.
USUAL_SHAPES = (
    {
        "checked": (1,),
        "masks": (9,),
        "obs": (269,),
        "sight": (8,),
        "places": (2,),
        "offsets": (2,),
        "listed_flares": (16,),
        "square_cones": (9,),
    },
    {
        "checked": (4, 1),
        "masks": (4, 9),
        "obs": (4, 269),
        "sight": (4, 8),
        "rewards": (4,),
        "agents": (4,),
        "sees": (4,),
        "listed_flares": (4, 16),
        "places": (11, 2),
        "cells": (11,),
    },
)
BY_AGENT = ("agents", "obs", "sight", "masks", "listed_flares", "sees", "checked")
_USUALLY_OFF = (
    *("boxes", "movable_boxes", "spots", "yard", "lock_plane", "object_plane", "objects", "longer_vector"),
    *("shared_sight", "sprint", "signals", "chosen_flares", "sight_reward"),
    *("respawn", "turn_part", "vote_part"),
)
_USUAL_RULES = (
    {
        "square_frame": 1,
        "nearest": 3,
        "vector_start": 245,
        "capture": BY_TOUCH,
        **dict.fromkeys(_USUALLY_OFF, 0),
    },
    {"agents": 4, "seekers": 2, "alternating": 0, "preparation": 0},
)


class Frame(NamedTuple):
    radius: int  # Of the square round an agent that holds its sight, its window and its reach.
    margin: int  # Of the walls round the map.


def frame_of(scenario: Scenario, layout: Layout) -> Frame:
    rules = scenario.rules
    reach = 0 if layout.plane_index("spots") is None else int(rules.reach)
    window = 0 if rules.observation == "map" else rules.window // 2
    radius = max(rules.seeker_vision, rules.hider_vision, window, reach)
    return Frame(radius, max(radius, rules.top_speed, FLARE_RANGE))


def has_square_frame(scenario: Scenario, frame: Frame) -> bool:
    rules = scenario.rules
    fits = frame.radius == rules.window // 2 == SQUARE_RADIUS
    return fits and rules.observation != "map" and not rules.shared_sight


def has_tiled_heat(scenario: Scenario) -> bool:
    return scenario.shape[0] * scenario.shape[1] > _MOST_CELLS_CLEARED_AT_ONCE


def settings(scenario: Scenario, layout: Layout, frame: Frame) -> dict[str, Any]:
    rules, (seekers, hiders) = scenario.rules, scenario.teams
    boxes = max(len(each.boxes) for each in scenario.maps)
    movable = bool(boxes and rules.movable_boxes)
    poorest = min(scenario.maps, key=lambda each: len(each.spots))
    if len(poorest.spots) < rules.objects:
        raise ValueError(
            f"objects={rules.objects} needs as many spots, and map {poorest.name!r} has "
            f"{len(poorest.spots)}: add some with the rule spots"
        )
    longer_vector = layout.high.size > layout.vector_start + 6 + 6 * rules.nearest
    numbers = Bundle(
        _USUAL_RULES,
        **rules.model_dump(
            include={
                *("seeker_speed", "hider_speed", "sprint", "signals", "shared_sight", "messages", "nearest"),
                *("chosen_flares", "preparation", "cooldown", "objects", "respawn", "seeker_vision"),
            }
        ),
        **{name: float(getattr(rules, name)) for name in ("tick_reward", "catch_reward", "timeout_reward")},
        **{
            f"{name}_part": layout.part_index(name) or 0
            for name in ("turn", "use", "flare", "message", "vote")
        },
        **frame._asdict(),
        spot_plane=layout.plane_index("spots") or 0,
        lock_plane=layout.plane_index("locks") or 0,
        object_plane=layout.plane_index("objects") or 0,
        self_plane=layout.plane_index("self") or 0,
        vector_start=layout.vector_start,
        window_radius=rules.window // 2,
        rows=scenario.shape[0],
        cols=scenario.shape[1],
        tiled_heat=has_tiled_heat(scenario),
        square_frame=has_square_frame(scenario, frame),
        lazy_squares=has_lazy_squares(len(scenario.maps), scenario.shape),
        longer_vector=longer_vector,
        yard=any(each.yard.any() for each in scenario.maps),
        per_clock=255 / (rules.clock or 1),
        per_flare_timer=0.0 if rules.chosen_flares or not rules.flares else 255 / rules.flare_interval,
        per_find=255 / (rules.objects or hiders),
        seekers=seekers,
        all_hiders=(1 << hiders) - 1 if hiders < 64 else -1,
        agents=seekers + hiders,
        to_find=scenario.to_find or _NEVER,
        alternating=rules.turns == "alternating",
        capture=CAPTURES.index(rules.capture),
        sight_reward=rules.reward == "sight",
        timed=bool(rules.clock),
        clock=rules.clock or _NEVER,
        max_steps=rules.step_cap or _NEVER,
        flare_interval=rules.flare_interval if rules.flares else 0,
        boxes=boxes,
        movable_boxes=movable,
        box_uses=movable * (12 if rules.locks else 8),
        spots=layout.plane_index("spots") is not None,
    )
    targets = geometry.targets(rules.reach)
    target_index = np.full((2 * int(rules.reach) + 1,) * 2, -1, np.int16)
    target_index[tuple((targets + int(rules.reach)).T)] = np.arange(len(targets))
    visions = (rules.seeker_vision, rules.hider_vision)
    squares = np.array([geometry.cones(SQUARE_RADIUS, vision, rules.view_angle) for vision in visions])
    return {
        "rules": numbers,
        "square_cones": (squares.astype(np.int64) << 8 * np.arange(SQUARE_SIDE)).sum(axis=-1),
        "quarter_shadows": geometry.quarter_shadows(),
        "offsets": geometry.offsets(frame.margin),
        "packed_offsets": geometry.offsets(frame.margin) @ np.array([1, 1 << 16], np.int32),
        "targets": np.ascontiguousarray(targets),
        "target_index": target_index,
        "cones": np.array([geometry.cones(frame.radius, vision, rules.view_angle) for vision in visions]),
        "shadows": geometry.shadows(frame.radius),
        "part_starts": layout.part_starts,
        # Repeated, so that one loop of vector instructions checks the actions of many agents.
        "part_sizes": np.tile(np.diff(layout.part_starts).astype(np.uint16), 256),
    }
