"""Turns one player's part of a recording into a clip, as JSON for a judge's browser.

A clip has a frame for each tick, made only from the engine's states. It holds no key press, name, seed or
time of day, and this module is never told whether a person played.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.data.player_run import Run
from hideseek_env.data.run_tracing import RunTracer
from hideseek_env.replay import Recording
from hideseek_env.web.board_json import map_json
from hideseek_env.web.database import Pace

# A turn-by-turn game records no thinking time, so any pause would give an agent away.
# In real time, a longer pause is taken to be an interruption.
MAX_PAUSE_SECONDS: dict[Pace, float] = {"turns": 0.0, "real-time": 5.0}


class Frame(NamedTuple):
    cell: list[int]
    facing: int | None  # In degrees clockwise from east, where the rules have a facing.
    choice: list[int] | None  # The row and column of the spot used, and 1 if it has an object or else 0.
    others: list[list[int]]  # The index, team, row and column of each other agent on the map.
    boxes: list[tuple[int, ...]]


def clip_of(recording: Recording, agent: int, pace: Pace, speed: float) -> dict[str, Any]:
    """The clip of one agent, from its first action to its last."""
    scenario = recording.scenario
    frames = _trim_idle_ends(_frames(recording, agent))
    if pace == "turns":
        frames = _split_moves_from_choices(frames)
    return {
        "ground": map_json(scenario.maps[0])["ground"],  # Clients read this key, so it must not change.
        "team": int(agent >= scenario.teams[0]),
        "objects": scenario.rules.objects,
        "frame_seconds": scenario.rules.tick_seconds / speed,
        "frames": _without_pauses(frames, int(MAX_PAUSE_SECONDS[pace] / scenario.rules.tick_seconds)),
    }


def _frames(recording: Recording, agent: int) -> list[Frame]:
    scenario, actions = recording.scenario, iter(recording.actions)
    seekers, hides_objects = scenario.teams[0], scenario.rules.objects and agent >= scenario.teams[0]
    tracer, first = None, 0
    surroundings: dict[int, tuple[list[list[int]], list[tuple[int, ...]]]] = {}  # Others and boxes, by tick.
    for scene in recording.scenes():
        tracer = tracer or RunTracer(scene.world)
        tracer.record_step(next(actions, None))
        others = [
            [other, int(other >= seekers), *cell]
            for other, cell in scene.places().items()
            if other != agent and not (scenario.rules.objects and (other < seekers) != (agent < seekers))
        ]
        tick, objects = int(scene.game["steps"]), scene.objects()
        surroundings.setdefault(tick, (others, [box[:4] for box in scene.boxes().values()]))
        if scene.game["preparation"]:
            first = (tick + 1) * (agent < seekers)  # A seeker's run starts after the preparation.
        elif hides_objects:
            break
    assert tracer is not None
    run, *_ = tracer.runs(0, agent, who="")  # If a hider respawns, only its first life.
    choices = _choices(run, set(objects), scenario.rules.tick_seconds)
    facings = [None] * len(run.time) if run.yaw is None else np.degrees(run.yaw).round().astype(int).tolist()
    return [
        Frame(cell, facing, choices.get(tick), *surroundings[first + tick])
        for tick, (cell, facing) in enumerate(zip(_cells(run.points), facings, strict=True))
    ]


def _choices(run: Run, objects: set[tuple[int, int]], tick_seconds: float) -> dict[int, list[int]]:
    """The spots used, by the frame after each use. Only a spot's first use hides or finds an object."""
    choices = {}
    for seconds, (row, col) in zip(run.choice_times, _cells(run.choices), strict=True):
        choices[round(seconds / tick_seconds) + 1] = [row, col, int((row, col) in objects)]
        objects.discard((row, col))
    return choices


def _cells(points: np.ndarray) -> list[list[int]]:
    return points[:, ::-1].astype(int).tolist()


def _trim_idle_ends(frames: list[Frame]) -> list[Frame]:
    """Drops idle frames at both ends: a person is slow to start, and may let the clock run out."""
    active = [at for at in range(1, len(frames)) if frames[at].choice or frames[at][:2] != frames[at - 1][:2]]
    return frames[active[0] - 1 : active[-1] + 1] if active else frames[:1]


def _split_moves_from_choices(frames: list[Frame]) -> list[Frame]:
    """Splits a frame that both moves and uses a spot, if no other agent moves: one key cannot do both."""
    split = frames[:1]
    for before, frame in pairwise(frames):
        if frame.choice and frame.cell != before.cell and frame.others == before.others:
            split += [before._replace(choice=frame.choice), frame._replace(choice=None)]
        else:
            split.append(frame)
    return split


def _without_pauses(frames: list[Frame], longest: int) -> list[Frame]:
    """Shortens each run of unchanged frames to at most `longest` repeats."""
    kept, paused = frames[:1], 0
    for frame in frames[1:]:
        paused = paused + 1 if frame == kept[-1]._replace(choice=None) else 0
        if paused <= longest:
            kept.append(frame)
    return kept
