"""What each entry of an observation and each part of an action means. The docs' tables come from here."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from hideseek_env.engine.geometry import targets
from hideseek_env.engine.state import FARTHEST_OFFSET, OBSERVED_HEAT
from hideseek_env.limits import MAX_VOTERS
from hideseek_env.scenarios import Scenario

_OFFSET = (1, 2 * FARTHEST_OFFSET, 2 * FARTHEST_OFFSET)
_AS_OFFSET = f"present, row offset + {FARTHEST_OFFSET}, column offset + {FARTHEST_OFFSET}"


class Field(NamedTuple):
    name: str
    highs: tuple[int, ...]  # The largest value of each entry; a plane has one for all its cells.
    meaning: str


class Part(NamedTuple):
    name: str
    size: int
    meaning: str

    def out_of_range(self, whose: str, choice: int) -> ValueError:
        return ValueError(f"the {self.name} of {whose} is {choice}: it must be from 0 to {self.size - 1}")


@dataclass(frozen=True)
class Layout:
    """Two scenarios with equal layouts can share a learned policy."""

    observation: str
    plane_shape: tuple[int, int]
    planes: tuple[Field, ...]
    vector: tuple[Field, ...]
    parts: tuple[Part, ...]

    @property
    def vector_start(self) -> int:
        return len(self.planes) * math.prod(self.plane_shape)

    @cached_property
    def high(self) -> np.ndarray:
        """Each entry's bound, in the observation's shape. As planes, the vector is folded into the last."""
        cells = math.prod(self.plane_shape)
        high = [np.full(cells, plane.highs[0]) for plane in self.planes] + [
            field.highs for field in self.vector
        ]
        flat = np.concatenate(high).astype(np.uint8)
        if self.observation == "flat":
            return flat
        return np.pad(flat, (0, -len(flat) % cells), constant_values=1).reshape(-1, *self.plane_shape)

    @cached_property
    def part_starts(self) -> np.ndarray:
        """Where each part begins in a mask, and where the last one ends."""
        return np.cumsum([0, *(part.size for part in self.parts)])

    def plane_index(self, name: str) -> int | None:
        return next((i for i, plane in enumerate(self.planes) if plane.name == name), None)

    def part_index(self, name: str) -> int | None:
        return next((i for i, part in enumerate(self.parts) if part.name == name), None)

    def split(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        """Observations, with any leading axes, as their named planes and fields."""
        flat = observations.reshape(*observations.shape[: observations.ndim - self.high.ndim], -1)
        planes = flat[..., : self.vector_start].reshape(*flat.shape[:-1], -1, *self.plane_shape)
        named = {plane.name: planes[..., i, :, :] for i, plane in enumerate(self.planes)}
        at = self.vector_start
        for field in self.vector:
            named[field.name] = flat[..., at : at + len(field.highs)]
            at += len(field.highs)
        return named

    def action_space(self) -> spaces.Space[Any]:
        sizes = [part.size for part in self.parts]
        return spaces.Discrete(sizes[0]) if len(sizes) == 1 else spaces.MultiDiscrete(sizes)


def layout_of(scenario: Scenario) -> Layout:
    rules = scenario.rules
    boxes, spots = (any(getattr(each, name) for each in scenario.maps) for name in ("boxes", "spots"))
    movable, whole, listed = boxes and rules.movable_boxes, rules.observation == "map", rules.nearest
    locks, players = movable and rules.locks, len(scenario.agents)
    if rules.votes and players > MAX_VOTERS:
        raise ValueError(f"votes needs at most {MAX_VOTERS} seekers and hiders in all, not {players}")
    heat = f"Its heat, clipped to ±{OBSERVED_HEAT}, + {OBSERVED_HEAT}."
    planes = [
        (True, Field("walls", (1,), "Walls, and all beyond the map's edge.")),
        (True, Field("sight", (1,), "Cells in sight.")),
        (True, Field("opponents", (1,), "Opponents in sight.")),
        (True, Field("mates", (1,), "Team mates in sight; all of them with `shared_sight`.")),
        (True, Field("heat", (2 * OBSERVED_HEAT,), heat)),
        (boxes, Field("boxes", (1,), "Boxes, where it last saw them.")),
        (spots, Field("spots", (1,), "Spots.")),
        (locks, Field("locks", (2,), "Boxes locked by its team (1) or by the other (2), as last seen.")),
        (rules.objects, Field("objects", (1,), "Objects found; for a hider while it hides, those hidden.")),
        (whole, Field("self", (1,), "Its own cell.")),
    ]
    vector = [
        (True, Field("place", (255, 255), "Row and column, as shares of the map.")),
        (True, Field("role", (1,), "0 for a seeker, 1 for a hider.")),
        (True, Field("clock", (255,), "The share of the clock left; full without one.")),
        (True, Field("flare_timer", (255,), "The share of the interval left until the next timed flares.")),
        (True, Field("remaining", (255,), "For a seeker, the share of hiders or objects not yet found.")),
        (True, Field("flares", _OFFSET * listed, f"Each of the nearest flares: {_AS_OFFSET}.")),
        (True, Field("nearest", _OFFSET * listed, f"Each of the nearest opponents in sight: {_AS_OFFSET}.")),
        (rules.preparation, Field("preparation", (255,), "The share of the preparation left.")),
        (rules.facing, Field("facing", (2, 2), "The row and column of a step ahead, + 1.")),
        (rules.sprint, Field("stamina", (255,), "The share of stamina left.")),
        (rules.cooldown, Field("cooldown", (255,), "The share of the wait left until it can use a spot.")),
        (rules.objects, Field("carried", (255,), "For a hider, the share of objects not yet hidden.")),
        (rules.objects, Field("start", _OFFSET, f"Its start: {_AS_OFFSET}.")),
        (
            rules.signals,
            Field(
                "signals",
                (*_OFFSET, 1) * listed,
                f"For a hider, the middle of each of the nearest signalled rooms: {_AS_OFFSET}, is in it.",
            ),
        ),
        (rules.messages, Field("messages", (1,) * rules.messages, "Each symbol that a team mate just sent.")),
        (rules.votes, Field("label", (players - 1,), "Its own label.")),
        (
            rules.votes,
            Field(
                "players",
                (*_OFFSET, 2, 2, 1) * players,
                f"For each label, if in its own sight: {_AS_OFFSET}, facing as above, is an opponent.",
            ),
        ),
        (
            rules.votes,
            Field(
                "votes",
                (2, players - 1, players - 1) * players,
                "For each label: its own vote (1 human, 2 bot), and how many others it saw vote each way.",
            ),
        ),
    ]
    moves = (2 * rules.top_speed + 1) ** 2
    farther = f"; 9 to {moves - 1} go farther, ring by ring, clockwise from north" if moves > 9 else ""
    use_size, use_meaning = 1, "0 nothing"
    for present, size, meaning in (
        (movable, 4, "push the box to the N, E, S, W"),
        (movable, 4, "pull it"),
        (locks, 4, "lock or unlock it"),
        (spots, len(targets(rules.reach)), "use the spot on a cell in reach, in the order of the moves"),
    ):
        if present:
            use_meaning += f"; {use_size} to {use_size + size - 1} {meaning}"
            use_size += size
    parts = [
        (True, Part("move", moves, f"0 stays; 1 to 8 go N, NE, E, SE, S, SW, W, NW{farther}.")),
        (rules.facing, Part("turn", 9, "0 keeps the facing; 1 to 8 face as the moves go.")),
        (use_size > 1, Part("use", use_size, f"{use_meaning}.")),
        (rules.chosen_flares, Part("flare", 2, "1 shoots a flare.")),
        (rules.messages, Part("message", 1 + rules.messages, "0 says nothing; any other sends that symbol.")),
        (rules.votes, Part("vote", 1 + 2 * players, "0 no vote; 1 + 2 * label human; 2 + 2 * label bot.")),
    ]
    return Layout(
        rules.observation,
        scenario.shape if whole else (rules.window, rules.window),
        tuple(plane for present, plane in planes if present),
        tuple(field for present, field in vector if present),
        tuple(part for present, part in parts if present),
    )
