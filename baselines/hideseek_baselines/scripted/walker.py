"""The base of players that find their way: it hands a kernel the view, a chart and a route per member."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline, random_word
from hideseek_env.view import TeamView

from ..choices import move_offsets, spot_offsets
from .base import CompiledPolicy
from .charts import NOWHERE, WALL, YARD, atlas, chart_shape
from .routes import ROUTE_CELLS
from .search import new_search

MIND = np.dtype(
    [
        ("seed", "u8"),  # Of the episode in which it last acted.
        ("step", "i4"),  # When it last acted.
        ("map", "i4"),  # That its chart shows.
        ("moved_box", "i4"),  # One that it has just found in a new place.
        ("goal", "i4"),  # Where its route ends.
        ("planned", "i4"),  # Cells in its route.
        ("walked", "i4"),  # Which of them it should be on.
        ("errand", "i4"),  # A cell that it keeps to over many routes.
        ("level", "i4"),  # The heat that it is heading for.
        ("home_row", "i4"),
        ("home_col", "i4"),
    ],
    align=True,
)


class Walker(CompiledPolicy):
    """A subclass names its `kernel`, which takes the bundle of `members` and of its memory."""

    kernel: ClassVar[Kernel]
    senses: ClassVar[tuple[str, ...]] = ("acting", "places")  # What is copied from the view in each turn.

    def kernel_for(self, view: TeamView) -> Kernel:
        return self.kernel

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        each, cells = (view.num_envs, view.size), math.prod(chart_shape(view.maps))
        minds = np.zeros(each, MIND)
        minds["map"] = minds["step"] = -1
        return {
            "minds": minds,
            "marks": np.zeros((*each, cells), np.uint8),
            "exits": np.zeros((*each, cells), np.uint8),
            "drawn_boxes": np.zeros(view.boxes.shape, np.int32),
            "routes": np.zeros((*each, ROUTE_CELLS), np.int32),
        }

    def members(self, view: TeamView) -> dict[str, Any]:
        """Live arrays of the view, tables, rules and scratch space."""
        layout, rules, (rows, width) = view.layout, view.rules, chart_shape(view.maps)
        barred = WALL if view.role == "seeker" else WALL | YARD
        map_marks, map_exits = atlas(view.maps, barred)
        moves, spot_uses = move_offsets(view), spot_offsets(view)
        top_speed, use_part = int(moves.max()), layout.part_index("use") or 0
        return {
            "masks": view.masks,
            "seeds": view.seeds,
            "steps": view.steps,
            "preparation": view.preparation,
            "maps": view.map_indices,
            "heat": view.heat,
            "map_marks": map_marks,
            "map_exits": map_exits,
            "barred": barred,
            "rows": rows,
            "cols": view.heat.shape[3],
            "shift": width.bit_length() - 1,
            "top_speed": top_speed,
            "move_index": _index_of(moves, top_speed),
            "target_index": _index_of(spot_uses, int(rules.reach)),
            "part_starts": layout.part_starts,
            "turn_part": layout.part_index("turn") or 0,
            "use_part": use_part,
            "first_spot_use": layout.parts[use_part].size - len(spot_uses),
            "search": new_search(rows, width),
            "choices": np.zeros(9, np.int32),
        }

    def bind(self, view: TeamView, memory: dict[str, np.ndarray], actions: np.ndarray) -> Callable[[], Any]:
        sensed = {name: np.array(getattr(view, name), order="C") for name in (*self.senses, "boxes")}
        choose = self.kernel_for(view).bind(
            KernelArgs(**self.members(view), **memory, **sensed, actions=actions)
        )
        changing = [item for item in sensed.items() if item[0] != "boxes" or item[1].size]

        def sense_and_choose() -> None:
            for name, array in changing:
                array[...] = getattr(view, name)
            actions.fill(0)
            choose()

        return sense_and_choose


def _index_of(cells: np.ndarray, radius: int) -> np.ndarray:
    """Over the square round an agent, each cell's place in a list of offsets, or -1."""
    index = np.full((2 * radius + 1, 2 * radius + 1), -1, np.int16)
    index[*(cells + radius).T] = np.arange(len(cells))
    return index


@inline
def begin_turn(team: KernelArgs, e: int, m: int) -> bool:
    """Whether the member must think afresh: in a new episode, or one that it has not followed to here."""
    mind, step = team.minds[e, m], team.steps[e]
    fresh = step == 0 or mind.seed != team.seeds[e] or not 0 <= step - mind.step <= 1
    mind.seed, mind.step = team.seeds[e], step
    if fresh:
        mind.goal = mind.errand = mind.home_row = NOWHERE
        mind.planned = mind.walked = mind.level = 0
    return fresh


@inline
def luck_of(team: KernelArgs, e: int, m: int) -> Any:
    """The member's random word for this turn. `random_word` makes more from it."""
    return random_word(team.seeds[e], np.int64(team.steps[e]) * team.masks.shape[1] + m)


@inline
def has_choice(team: KernelArgs, e: int, m: int) -> bool:
    """Whether its masks allow anything but the 0 of each part. Not so if it is frozen or caught."""
    for part in range(len(team.part_starts) - 1):
        for choice in range(team.part_starts[part] + 1, team.part_starts[part + 1]):
            if team.masks[e, m, choice]:
                return True
    return False
