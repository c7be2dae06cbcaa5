"""A clip: one player's part of a recording, as a judge sees it.

It is made from the engine's scenes alone, a frame for each tick. It holds no key, name, seed or time of day,
and this module never asks whether a person played.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.data.player_run import Run
from hideseek_env.data.run_tracing import RunTracer
from hideseek_env.replay import Recording
from hideseek_env.web.board_json import ground_of
from hideseek_env.web.database import Pace

# In seconds. Turn by turn the clock waits while a person thinks, so pauses would tell of the pace alone.
# In real time a longer one is an interruption.
LONGEST_PAUSE: dict[Pace, float] = {"turns": 0.0, "real-time": 5.0}


class Frame(NamedTuple):
    cell: list[int]
    facing: int | None  # In degrees clockwise from east, where the rules have a facing.
    choice: list[int] | None  # The row and column of the spot that it uses, and 1 for an object there.
    others: list[list[int]]  # The index, team, row and column of each other agent on the map.
    boxes: list[tuple[int, ...]]


def clip_of(recording: Recording, agent: int, pace: Pace, speed: float) -> dict[str, Any]:
    """From the player's first deed to its last."""
    scenario = recording.scenario
    frames = _trimmed(_frames(recording, agent))
    if pace == "turns":
        frames = _one_deed_each(frames)
    return {
        "ground": ground_of(scenario.maps[0])["ground"],
        "team": int(agent >= scenario.teams[0]),
        "objects": scenario.rules.objects,
        "frame_seconds": scenario.rules.tick_seconds / speed,
        "frames": _without_pauses(frames, int(LONGEST_PAUSE[pace] / scenario.rules.tick_seconds)),
    }


def _frames(recording: Recording, agent: int) -> list[Frame]:
    scenario, actions = recording.scenario, iter(recording.actions)
    seekers, hides_objects = scenario.teams[0], scenario.rules.objects and agent >= scenario.teams[0]
    tracer, first = None, 0
    settings: dict[int, tuple[list[list[int]], list[tuple[int, ...]]]] = {}  # Others and boxes, by tick.
    for scene in recording.scenes():
        tracer = tracer or RunTracer(scene.world)
        tracer.record_step(next(actions, None))
        others = [
            [other, int(other >= seekers), *cell]
            for other, cell in scene.places().items()
            if other != agent and not (scenario.rules.objects and (other < seekers) != (agent < seekers))
        ]
        tick, objects = int(scene.game["steps"]), scene.objects()
        settings.setdefault(tick, (others, [box[:4] for box in scene.boxes().values()]))
        if scene.game["preparation"]:
            first = (tick + 1) * (agent < seekers)  # A seeker's run starts after the preparation.
        elif hides_objects:
            break
    assert tracer is not None
    run, *_ = tracer.runs(0, agent, who="")  # Of a hider who comes back, the first life.
    choices = _choices(run, set(objects), scenario.rules.tick_seconds)
    facings = [None] * len(run.time) if run.yaw is None else np.degrees(run.yaw).round().astype(int).tolist()
    return [
        Frame(cell, facing, choices.get(tick), *settings[first + tick])
        for tick, (cell, facing) in enumerate(zip(_cells(run.points), facings, strict=True))
    ]


def _choices(run: Run, objects: set[tuple[int, int]], tick_seconds: float) -> dict[int, list[int]]:
    """By the frame that follows each. An object is hidden, or found, at the first choice of its spot."""
    choices = {}
    for seconds, (row, col) in zip(run.choice_times, _cells(run.choices), strict=True):
        choices[round(seconds / tick_seconds) + 1] = [row, col, int((row, col) in objects)]
        objects.discard((row, col))
    return choices


def _cells(points: np.ndarray) -> list[list[int]]:
    return points[:, ::-1].astype(int).tolist()


def _trimmed(frames: list[Frame]) -> list[Frame]:
    """A person takes a while to find the keys, and may leave the clock to run out."""
    deeds = [at for at in range(1, len(frames)) if frames[at].choice or frames[at][:2] != frames[at - 1][:2]]
    return frames[deeds[0] - 1 : deeds[-1] + 1] if deeds else frames[:1]


def _one_deed_each(frames: list[Frame]) -> list[Frame]:
    """Turn by turn, a key either moves or chooses. Both at once get a frame each, if no other moves."""
    parted = frames[:1]
    for before, frame in pairwise(frames):
        if frame.choice and frame.cell != before.cell and frame.others == before.others:
            parted += [before._replace(choice=frame.choice), frame._replace(choice=None)]
        else:
            parted.append(frame)
    return parted


def _without_pauses(frames: list[Frame], longest: int) -> list[Frame]:
    """Keeps `longest` frames of each stretch in which nothing in the picture changes."""
    kept, paused = frames[:1], 0
    for frame in frames[1:]:
        paused = paused + 1 if frame == kept[-1]._replace(choice=None) else 0
        if paused <= longest:
            kept.append(frame)
    return kept
