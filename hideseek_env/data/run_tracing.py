"""Follows the games of a world step by step, and turns each agent's part into a `Run`."""

from functools import cached_property
from typing import Any

import numpy as np

from hideseek_env.data.player_run import TASKS, Run, cell_centres
from hideseek_env.engine.geometry import offsets
from hideseek_env.engine.state import HIDERS
from hideseek_env.replay.recording import Recording
from hideseek_env.world.global_state import places
from hideseek_env.world.world import World, members_of

_SNAPSHOT = np.dtype(
    [
        ("steps", "i4"),
        ("cell", "i2", 2),
        ("facing", "u1"),
        ("playing", "?"),
        ("caught", "?"),
        ("target", "i2"),  # An index into `Layout.spot_offsets`, or negative if no spot is used.
    ]
)
_YAWS = np.arctan2(*offsets(1).T.astype(float))  # By facing.


class RunTracer:
    """Traces one episode in each env. Call `record_step` before every step, and once after the last."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._snapshots: list[np.ndarray] = []
        self._spot_offsets, self._first_spot_use = world.layout.spot_offsets, world.layout.first_spot_use

    def record_step(self, actions: np.ndarray | None = None) -> None:
        """Stores the state of every agent, and the spots that the coming `actions` use."""
        world, games = self._world, self._world.arrays.games
        now = np.zeros(world.arrays.agents.shape, _SNAPSHOT)
        now["steps"], now["cell"] = games["steps"][:, None], places(world, slice(now.shape[1]))
        now["facing"], now["playing"] = world.arrays.agents["facing"], games["preparation"][:, None] == 0
        now["playing"][:, world.team(HIDERS)] = members_of(games["present"], world.scenario.teams[HIDERS])
        now["playing"] &= ~games["over"][:, None]
        now["caught"], now["target"] = world.arrays.agents["caught_by"] > 0, -1
        if actions is not None and (part := world.layout.part_index("use")) is not None:
            use = actions.reshape(*now.shape, -1)[..., part].astype(int)
            start = world.layout.part_starts[part]
            allowed = np.take_along_axis(world.arrays.masks, start + use[..., None], axis=2)[..., 0] > 0
            now["target"] = np.where(allowed & now["playing"], use - self._first_spot_use, -1)
        self._snapshots.append(now)

    @cached_property
    def _history(self) -> np.ndarray:
        return np.stack(self._snapshots, axis=-1)

    def runs(self, env: int, agent: int, **labels: Any) -> list[Run]:
        """An agent's runs: one for each life, and none for a seeker whose turn never came."""
        snapshots = self._history[env, agent]
        if not len(playing := np.flatnonzero(snapshots["playing"])):
            return []
        snapshots = snapshots[playing[0] : playing[-1] + 2]  # Include the state just after its last step.
        respawns = (
            np.flatnonzero(snapshots["caught"]) if self._world.scenario.rules.respawn else np.zeros(0, int)
        )
        lives = np.split(snapshots, respawns)
        successes = [*[0.0] * len(respawns), self._success(env, agent)]
        return [
            self._run(life, env, agent, success=success, **labels)
            for life, success in zip(lives, successes, strict=True)
            if life["playing"][0]
        ]

    def _run(self, snapshots: np.ndarray, env: int, agent: int, **labels: Any) -> Run:
        scenario = self._world.scenario
        times = (snapshots["steps"] - snapshots["steps"][0]) * scenario.rules.tick_seconds
        ticks = np.unique(times, return_index=True)[1]  # Alternating turns have two snapshots in a tick.
        game_map = scenario.maps[self._world.arrays.games["map"][env]]
        team, spots = int(agent >= scenario.teams[0]), cell_centres(game_map.spots)
        path = cell_centres(snapshots["cell"][ticks])
        if team == HIDERS and not scenario.rules.objects:
            stays = _stays_at(spots, path)
            choices, choice_times = path[stays], times[ticks][stays]
        else:
            used = snapshots["target"] >= 0
            choices = cell_centres(snapshots["cell"][used] + self._spot_offsets[snapshots["target"][used]])
            choice_times = times[used]
        return Run(
            time=times[ticks],
            x=path[:, 0],
            y=path[:, 1],
            yaw=_YAWS[snapshots["facing"][ticks]] if scenario.rules.facing else None,
            task=TASKS[team],
            choices=choices,
            choice_times=choice_times,
            places=spots if len(spots) else None,
            game_map=game_map,
            **labels,
        )

    def _success(self, env: int, agent: int) -> float | None:
        game, scenario = self._world.arrays.games[env], self._world.scenario
        if not game["over"]:
            return None
        found = int(game["found"]) / scenario.to_find if scenario.to_find else None
        if (hider := agent - scenario.teams[0]) < 0:
            return found
        return 1 - (found or 0) if scenario.rules.objects else float(game["free"] >> hider & 1)


def _stays_at(spots: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Whether each point is an arrival at a spot that is not left at once."""
    moved = np.diff(path, axis=0).any(axis=1)
    return np.isin(path @ [1, 1j], spots @ [1, 1j]) & np.r_[True, moved] & np.r_[~moved, True]


def runs_of(recording: Recording) -> list[Run]:
    """The runs of all agents of a recording. Raises a ValueError if the recording does not replay."""
    steps, tracer = iter(recording.actions), None
    for scene in recording.scenes():
        tracer = tracer or RunTracer(scene.world)
        tracer.record_step(next(steps, None))
    assert tracer is not None
    runs = []
    for index, agent in enumerate(recording.scenario.agents):
        policy = recording.seeker if index < recording.scenario.teams[0] else recording.hider
        who = recording.people.get(agent, f"{policy} #{recording.checksum[:8]}")
        runs += tracer.runs(0, index, who=who, is_person=agent in recording.people, recording=recording)
    return runs
