"""The generative model of Cenkner, Bulitko and Spetch: choose places, then find a way past them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from hideseek_env.data.player_run import Run, Task
from hideseek_env.errors import unknown, whole_number
from hideseek_env.maps import GameMap

from .choosing import HIDDEN, Choices, choose
from .ground import Ground, any_door, as_pairs, ground_of, point_of
from .moving import Leg, Library, legs_through, stop_for
from .prior import Prior, PriorLike, load_prior

Agent = Literal["a1", "a2", "a3", "a4"]


def prior_of(agent: Agent, prior: PriorLike) -> Prior:
    """What the agent keeps of a prior: `a2` and `a4` its choices, and `a3` and `a4` its segments."""
    kept = {"a1": (), "a2": ("seek", "hide"), "a3": ("segments", "shapes"), "a4": tuple(Prior.model_fields)}
    if agent not in kept:
        raise unknown("agent", agent, kept)
    whole = load_prior(prior)
    return whole if agent == "a4" else Prior(**{name: getattr(whole, name) for name in kept[agent]})


def tour(
    ground: Ground,
    start: complex,
    yaw: float,
    visits: Sequence[tuple[complex, float]],
    library: Library | None,
    rng: np.random.Generator,
) -> list[Leg]:
    """A leg for each visit, which is a place and how near it must come."""
    stops = [start]
    for place, reach in visits:
        stops.append(stop_for(ground, stops[-1], place, reach))
    return legs_through(ground, stops, yaw, library, rng)


def generate(
    game_map: GameMap,
    task: Task = "seek",
    choices: int | None = None,
    *,
    agent: Agent = "a4",
    prior: PriorLike = "default",
    seed: int = 0,
    reach: float = 4.0,
    speed: float = 4.0,
    delay: float = 1.0,
) -> Run:
    """A continuous path from the door, within reach of each chosen place in turn, and back.

    No shipped prior has seen people hide: for that task it goes by how they search.

    Args:
        choices: How many. By default 3 to hide, and 60 to seek.
        reach: In cells. The defaults are the paper's, with a cell of half a metre.
        speed: Cells a second.
        delay: The least seconds from one choice to the next.
    """
    if not (reach >= 0 and 0 < speed < np.inf and 0 <= delay < np.inf):
        raise ValueError("reach and delay must be 0 or more, and speed more than 0")
    kept, hiding = prior_of(agent, prior), task == "hide"
    tables, rng = kept.tables(task), np.random.default_rng(whole_number(seed, "seed", 0, 2**64 - 1))
    ground, door = ground_of(game_map, hiding, tuple(game_map.boxes)), point_of(any_door(game_map, task, rng))
    places, yaw = ground.places(door), ground.inward(door)
    usual, most = (min(HIDDEN, len(places)), len(places)) if hiding else (60, 100_000)
    count = whole_number(usual if choices is None else choices, "choices", 0, most)
    chosen = places.points[choose(tables, Choices(places, [], door, yaw), count, not hiding, rng)]
    legs = tour(ground, door, yaw, [*((place, reach) for place in chosen), (door, 0)], kept.library, rng)

    points, yaws, times, ends = [door], [yaw], [0.0], [0.0]
    for number, leg in enumerate(legs):
        points += [*leg.points[1:]]
        yaws += [*leg.yaw[1:]]
        times += [*(ends[-1] + leg.time[1:] / speed)]
        if 0 < number < count and times[-1] < ends[-1] + delay:
            points, yaws, times = [*points, points[-1]], [*yaws, yaws[-1]], [*times, ends[-1] + delay]
        ends.append(times[-1])
    return Run(
        f"{agent} #{seed}",
        np.array(times),
        np.real(points),
        np.imag(points),
        np.angle(np.exp(1j * np.array(yaws))),
        is_person=False,
        task=task,
        choices=as_pairs(chosen),
        choice_times=np.array(ends[1:-1]),
        places=as_pairs(places.points),
        game_map=game_map,
    )
