"""Every rule, with its default, its limits and its meaning. The defaults are `level3` without its clock."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from hideseek_env import limits
from hideseek_env.engine.state import MAX_NEAREST
from hideseek_env.errors import unknown

CAP_WITHOUT_CLOCK = 10_000
# The rules that build the pool of maps. A file that stores its own maps leaves them out.
POOL_RULES = {"generator", "rows", "cols", "boxes", "spots", "pool", "pool_size", "map_seed"}

# Keywords that end up among the rules when they are misspelt, or given where they do not apply.
_NO_RULES = {
    "seed": "give it to reset(), or as --seed",
    **dict.fromkeys(("seeker", "hider"), "policies have options of their own, and a team's size is a plural"),
    **dict.fromkeys(("role", "opponent", "teammates"), "it is an option of the Gymnasium and SB3 envs"),
    **dict.fromkeys(("num_envs", "threads"), "it is an option of the batched envs"),
    **dict.fromkeys(("render_mode", "obs_dtype"), "it is an option of the adapters"),
    **dict.fromkeys(("keep_caught", "max_cycles"), "it is an option of the PettingZoo envs"),
    "autoreset_mode": "it is an option of the Gymnasium vector env",
    "copy": "it is an option of BatchEnv",
}

Radius = Annotated[int, Field(ge=0, le=limits.MAX_RADIUS)]
Ticks = Annotated[int, Field(ge=0, le=limits.MAX_TICKS)]
FewTicks = Annotated[int, Field(ge=0, le=60_000)]
Side = Annotated[int, Field(ge=1, le=limits.MAX_SIDE)]
Reward = Annotated[float, Field(ge=-1e9, le=1e9)]


def _rule(default: Any, meaning: str, **bounds: Any) -> Any:
    return Field(default, description=meaning, **bounds)


class Rules(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    seekers: int | None = _rule(
        None,
        "How many. None: as on the map, else as on the scenario's own, else 1.",
        ge=1,
        le=limits.MAX_SEEKERS,
    )
    hiders: int | None = _rule(None, "How many. None: likewise, else 3.", ge=1, le=limits.MAX_HIDERS)
    spawn: Literal["map", "random"] = _rule("map", "`map` uses the map's starts and draws those it lacks.")
    seeker_vision: Radius = _rule(3, "Square radius of sight.")
    hider_vision: Radius = _rule(2, "Square radius of sight.")
    seeker_speed: Radius = _rule(1, "Steps in one move.")
    hider_speed: Radius = _rule(1, "Steps in one move.")
    turns: Literal["simultaneous", "alternating"] = _rule(
        "alternating", "Whether hiders choose before or after they see the seekers' move."
    )
    capture: Literal["touch", "adjacent", "sight", "none"] = _rule("touch", "How a hider is caught.")
    respawn: bool = _rule(False, "A caught hider comes back at once, elsewhere.")
    clock: Ticks | None = _rule(None, "Ticks until the hiders win. 0 or none: no clock.")
    max_steps: Annotated[Ticks, Field(ge=1)] | None = _rule(
        None, "Outside cap on ticks, preparation included. None: 10,000 without a clock, else no cap."
    )
    tick_seconds: float = _rule(0.25, "The length of a tick when shown in real time.", gt=0, le=3600)

    reward: Literal["catch", "sight"] = _rule("catch", "`sight` pays ±1 a tick, instead of the next three.")
    tick_reward: Reward = _rule(-1.0, "To the seekers, each tick.")
    catch_reward: Reward = _rule(20.0, "To the seekers, for each hider or object.")
    timeout_reward: Reward = _rule(0.0, "To the seekers, when the clock runs out.")

    flares: bool = _rule(True, "Whether hiders have flares.")
    flare_interval: Annotated[FewTicks, Field(ge=1)] = _rule(10, "Ticks between flares, and that one burns.")
    chosen_flares: bool = _rule(False, "Hiders shoot when they choose to, and never otherwise.")

    preparation: Ticks = _rule(0, "Ticks before the clock starts, with seekers frozen and blind.")
    movable_boxes: bool = _rule(
        False, "If there are boxes, hiders move them in the preparation, and seekers afterwards."
    )
    locks: bool = _rule(False, "A team can lock a box against the other.")
    reach: float = _rule(
        1.5, "Straight-line distance within which a spot is used.", ge=0, le=limits.MAX_RADIUS
    )
    cooldown: FewTicks = _rule(0, "Ticks that must pass after the one in which a spot is used.")
    objects: int = _rule(
        0, "Objects that hiders hide, to be sought in their stead.", ge=0, le=limits.MAX_OBJECTS
    )
    facing: bool = _rule(False, "Agents face one of eight ways, and see only a cone.")
    view_angle: float = _rule(120.0, "The cone's width in degrees.", gt=0, le=360)
    sprint: FewTicks = _rule(0, "A seeker's stamina: ticks at double speed. Each other tick restores one.")
    signals: bool = _rule(False, "Hiders learn of each room that a seeker enters.")
    shared_sight: bool = _rule(False, "A team has one sight, one heatmap and one memory of boxes.")
    messages: int = _rule(0, "Symbols that team mates can send each other.", ge=0, le=limits.MAX_MESSAGES)
    votes: bool = _rule(False, "Players carry anonymous labels, and vote on who is human.")

    observation: Literal["flat", "planes", "map"] = _rule("flat", "The shape of an observation.")
    window: int = _rule(7, "The odd side of the observed square.", ge=1, le=2 * limits.MAX_RADIUS + 1)
    nearest: int = _rule(3, "How many flares, opponents and signals are listed.", ge=1, le=MAX_NEAREST)

    generator: str | None = _rule(None, "The map generator, in place of `map`.")
    rows: Side = _rule(32, "Of generated maps.")
    cols: Side = _rule(32, "Of generated maps.")
    boxes: int = _rule(0, "Boxes added at random to each map.", ge=0, le=limits.MAX_BOXES)
    spots: int = _rule(0, "Spots added at random to each map.", ge=0)
    pool: Literal["train", "test"] = _rule("train", "Which of two disjoint pools of maps to play on.")
    pool_size: int | None = _rule(
        None, "Maps in the pool. None: 256, or as many as a million cells hold.", ge=1
    )
    map_seed: int = _rule(0, "Decides the pools, apart from the seed of `reset`.", ge=0, lt=2**64)

    @field_validator("*", mode="before")
    @classmethod
    def _plain(cls, value: Any) -> Any:
        """Sweeps over rules often come from NumPy."""
        return value.item() if isinstance(value, np.generic) else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        faults = {
            f"window must be odd, not {self.window}": self.window % 2 == 0,
            "locks needs movable_boxes=true": self.locks and not self.movable_boxes,
            "chosen_flares needs flares=true": self.chosen_flares and not self.flares,
            "respawn has no meaning with objects, as the hiders leave": self.objects and self.respawn,
            'reward="sight" has no meaning with objects, as the hiders leave': self.objects
            and self.reward == "sight",
            f"sprint doubles seeker_speed, which must then be from 1 to {limits.MAX_RADIUS // 2}": self.sprint
            and not 1 <= 2 * self.seeker_speed <= limits.MAX_RADIUS,
        }
        for fault, present in faults.items():
            if present:
                raise ValueError(fault)
        return self

    @property
    def top_speed(self) -> int:
        return max(self.seeker_speed * (2 if self.sprint else 1), self.hider_speed, 1)

    @property
    def step_cap(self) -> int | None:
        return self.max_steps or (None if self.clock else CAP_WITHOUT_CLOCK)


def checked_rules(values: Mapping[str, Any]) -> Rules:
    """The rules, or a ValueError of one line that names the rule at fault."""
    for name in values:
        if name not in Rules.model_fields:
            if name in _NO_RULES:
                raise ValueError(f"unknown rule {name!r}: {_NO_RULES[name]}")
            raise unknown("rule", name, [*Rules.model_fields, "map", "placement"], or_else=_NO_RULES)
    try:
        return Rules(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise ValueError(str(fault["ctx"]["error"])) from None
        cause = fault["msg"].removeprefix("Input ")
        raise ValueError(f"rule {fault['loc'][0]} {cause}, not {fault['input']!r}") from None
