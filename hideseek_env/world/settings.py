"""A scenario's rules as the numbers and tables that kernels read."""

from typing import Any, NamedTuple

import numpy as np

from hideseek_env.engine import geometry
from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.state import CAPTURES, FLARE_RANGE
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario

_NEVER = 2**31 - 1
_MOST_CELLS_CLEARED_AT_ONCE = 80 * 80  # On larger maps a reset clears only the tiles that were warmed.


class Frame(NamedTuple):
    radius: int  # Of the square round an agent that holds its sight, its window and its reach.
    margin: int  # Of the walls round the map.


def frame_of(scenario: Scenario, layout: Layout) -> Frame:
    rules = scenario.rules
    reach = 0 if layout.plane_index("spots") is None else int(rules.reach)
    window = 0 if rules.observation == "map" else rules.window // 2
    radius = max(rules.seeker_vision, rules.hider_vision, window, reach)
    return Frame(radius, max(radius, rules.top_speed, FLARE_RANGE))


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
    numbers = Bundle(
        **rules.model_dump(
            include={
                *("seeker_speed", "hider_speed", "sprint", "signals", "shared_sight", "messages", "nearest"),
                *("chosen_flares", "preparation", "cooldown", "objects"),
            }
        ),
        **{name: float(getattr(rules, name)) for name in ("tick_reward", "catch_reward", "timeout_reward")},
        **{f"{name}_part": layout.part_index(name) or 0 for name in ("turn", "use", "flare", "message")},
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
        seekers=seekers,
        agents=seekers + hiders,
        to_find=rules.objects or hiders,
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
    return {
        "rules": numbers,
        "offsets": geometry.offsets(frame.margin),
        "targets": np.ascontiguousarray(targets),
        "target_index": target_index,
        "cones": np.array([geometry.cones(frame.radius, vision, rules.view_angle) for vision in visions]),
        "shadows": geometry.shadows(frame.radius),
        "part_starts": layout.part_starts,
    }
