"""What the house's hiders and seekers share: their needs, their senses and their chance."""

from typing import Any, ClassVar

import numpy as np

from hideseek_env.policy_kit import FARTHEST_OFFSET, KernelArgs, inline, random_below, random_word
from hideseek_env.view import TeamView

from ..scripted.walker import Walker
from .paths import ROUTE_CELLS, cell_at, new_search
from .plans import NOWHERE, WALL, YARD, plans_of

MIND = np.dtype(
    [
        ("seed", "u8"),  # Of the episode in which it last acted.
        ("step", "i4"),  # When it last acted.
        ("draws", "i4"),  # Random numbers used in that turn.
        ("goal", "i4"),  # Where its route ends.
        ("planned", "i4"),  # Cells in its route.
        ("walked", "i4"),  # Which of them it should be on.
        # A fleeing hider's:
        ("settled", "i4"),  # Whether it has weighed the latest signals from its spot.
        # A seeker's:
        ("checks", "i4"),  # Spots checked so far.
        ("stop", "i4"),  # The room that it is searching, by its place in the round.
        ("began", "i4"),  # `checks` when it turned to that room.
        ("way", "i4"),  # 1 counter-clockwise, -1 clockwise.
        ("searched", "i4"),  # Rooms finished so far.
        ("rush", "i4"),  # Rooms that it has yet to run into before it begins.
    ],
    align=True,
)
_OF_WALKER = (
    *("masks", "seeds", "steps", "maps", "top_speed", "move_index", "target_index"),
    *("part_starts", "turn_part", "use_part", "first_spot_use"),
)


class HousePlayer(Walker):
    """A walker that goes by the house's plan, in place of a chart."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ("spots",)  # Lists of a map that must not be empty.

    def new_memory(self, view: TeamView) -> dict[str, np.ndarray]:
        for house in view.maps:
            if missing := [need for need in self.needs if not getattr(house, need)]:
                raise ValueError(
                    f"{self.name} needs {' and '.join(missing)}, and the map {house.name!r} has none"
                )
        minds = np.zeros((view.num_envs, view.size), MIND)
        return {"minds": minds, "routes": np.zeros((*minds.shape, ROUTE_CELLS), np.int32)}

    def members(self, view: TeamView) -> dict[str, Any]:
        walker, house, seeks = super().members(view), plans_of(view.maps), view.role == "seeker"
        return {
            **{name: walker[name] for name in _OF_WALKER},
            **new_search(house.ground.shape[1]),
            "house": house,
            "barred": WALL if seeks else WALL | YARD,
            "speed": view.rules.seeker_speed if seeks else view.rules.hider_speed,
            "signals": view.signals,
            "nearest": view.layout.split(view.observations)["nearest"],
        }


@inline
def begin_turn(team: KernelArgs, e: int, m: int) -> bool:
    """Whether the member must think afresh: in a new episode, or one that it has not followed to here."""
    mind, step = team.minds[e, m], team.steps[e]
    fresh = step == 0 or mind.seed != team.seeds[e] or not 0 <= step - mind.step <= 1
    mind.seed, mind.step, mind.draws = team.seeds[e], step, 0
    if fresh:
        mind.goal, mind.planned, mind.walked = NOWHERE, 0, 0
    return fresh


@inline
def draw(team: KernelArgs, e: int, m: int, bound: int) -> int:
    """A random number under `bound`, from the episode's seed and the turn alone."""
    mind = team.minds[e, m]
    mind.draws += 1
    luck = random_word(team.seeds[e], np.int64(team.steps[e]) * team.minds.shape[1] + m)
    return random_below(random_word(luck, mind.draws), bound)


@inline
def opponent_in_sight(team: KernelArgs, e: int, m: int) -> int:
    """The cell of the nearest, or NOWHERE."""
    seen, here = team.nearest[e, m], team.places[e, m]
    if not seen[0]:
        return NOWHERE
    return cell_at(team, here[0] + seen[1] - FARTHEST_OFFSET, here[1] + seen[2] - FARTHEST_OFFSET)
