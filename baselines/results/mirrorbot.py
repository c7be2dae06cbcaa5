"""Prints the tables of mirrorbot.md, and draws the picture of the docs."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from printing import print_table, run_script

import hideseek_env as hs
from hideseek_baselines.mirror import MirrorBot, PlainBot
from hideseek_baselines.mirror.directions import DIRECTIONS, nearest_direction, to_complex
from hideseek_baselines.mirror.padded_maps import UNREACHABLE, distances, values_at
from hideseek_env.arena.intervals import estimate
from hideseek_env.arena.table_cells import format_mean
from hideseek_env.replay import Run, record

sys.path.append(str(Path(__file__).parents[1]))
import first_person_dataset

TICK = 0.25  # A cell a tick is then about a walk in Minecraft.


def crowd(episodes: int = 64) -> None:
    """Prints the catches in a game for each seeker and hider, and the share of ticks spent mirroring."""
    bots = {"`mirrorbot`": "mirrorbot", "mirroring off": PlainBot}
    seekers = {f"`{name}`": name for name in ("random", "heatmap", "belief")} | bots
    hiders = {f"`{name}`": name for name in ("random", "coldest", "evader")} | bots
    matches = hs.compare("crowd", seekers, hiders, episodes=episodes).matches
    cells = np.reshape([" ".join(format_mean(match, "caught")) for match in matches], (len(seekers), -1))
    rows = ([name, *row] for name, row in zip(seekers, cells, strict=True))
    print_table(["Seekers \\ hiders", *hiders], rows)

    batch, policies = hs.BatchEnv("crowd", episodes), (MirrorBot(), MirrorBot())
    batch.reset(0)
    teams = list(zip(policies, map(batch.view, ("seeker", "hider")), strict=True))
    for policy, view in teams:
        policy.start(view, 0)
    mirroring = []
    for _ in range(batch.scenario.rules.clock or 0):
        batch.step(np.hstack([policy.act(view) for policy, view in teams]))
        mirroring.append([(policy.partners >= 0).mean(axis=1) for policy in policies])
    shares = [percent(*estimate(each)) for each in np.mean(mirroring, axis=0)]
    print_table(["All six are `mirrorbot`", "Seekers", "Hiders"], [["Ticks spent mirroring", *shares]])


def percent(value: float, interval: list[float] | None, sign: str = "") -> str:
    low, high = interval or (np.nan, np.nan)
    return f"{value:{sign}.1%} ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})"


def replay_map(run: Run, role: str) -> hs.GameMap:
    """Returns the person's maze with two agents at the person's start. Two seekers get a walled-in hider."""
    walls = np.pad(run.walls, ((0, 0), (0, 2)), constant_values=True)
    start, aside = (int(run.y[0]), int(run.x[0])), (0, walls.shape[1] - 1)
    walls[aside] = False
    return hs.GameMap(walls, *(([start, start], [aside]) if role == "seeker" else ([start], [start])))


def beside(people: Sequence[Run], policy: hs.Policy, role: str) -> tuple[list[Run], np.ndarray, np.ndarray]:
    """Agent 0 retraces each person's run, and the policy plays agent 1 for as long.

    Returns the policy's runs, and each run's share of ticks spent mirroring and with agent 0 on track.
    """
    maps = [replay_map(run, role) for run in people]
    lengths = [int(run.time[-1] / TICK) + 1 for run in people]
    teams = {"seekers": len(maps[0].seekers), "hiders": 1}
    rules = {"map": maps, "capture": "none", "tick_seconds": TICK, "clock": max(lengths) + 1, **teams}
    batch, every = hs.BatchEnv("crowd", len(people), **rules), np.arange(len(people))
    batch.reset(0, maps=every)
    seekers, view, member = batch.view("seeker"), batch.view(role), int(role == "seeker")
    policy.start(view, 0)

    times = TICK * np.arange(1, max(lengths) + 1)
    samples = [np.searchsorted(run.time, times, "right") - 1 for run in people]
    cells = np.array([(run.y // 1 + run.x // 1 * 1j)[i] for run, i in zip(people, samples, strict=True)])
    facings = np.array([1j * np.exp(-1j * run.yaw[i]) for run, i in zip(people, samples, strict=True)])
    blocked = np.pad(seekers.walls, ((0, 0), (1, 1), (1, 1)), constant_values=True)
    places, mirroring, on_track = [], [], []
    for cell, facing in zip(cells.T, facings.T, strict=True):
        places.append(view.places[:, member])
        actions = np.zeros((len(people), len(batch.agents), 3), np.int64)
        actions[:, 1] = policy.act(view)[:, member]
        steps = distances(blocked, cell)  # It takes a shortest path across any gap in the log.
        left = values_at(steps, to_complex(seekers.places[:, :1]) + DIRECTIONS)
        actions[:, 0, 0] = np.where(seekers.masks[:, 0, :9], left, UNREACHABLE).argmin(axis=1)
        actions[:, 0, 1] = nearest_direction(facing)
        batch.step(actions)
        mirroring.append(policy.partners[:, member] >= 0 if isinstance(policy, MirrorBot) else every < 0)
        on_track.append(to_complex(seekers.places[:, 0]) == cell)

    paths, runs = np.array(places) + 0.5, []
    for env, (run, length) in enumerate(zip(people, lengths, strict=True)):
        y, x = paths[:length, env].T
        path = {"time": times[:length] - TICK, "x": x, "y": y, "yaw": None, "success": None}
        runs.append(replace(run, who=f"beside {run.who}", is_person=False, **path))
    during = np.arange(len(times))[:, None] < lengths
    return runs, np.mean(mirroring, axis=0, where=during), np.mean(on_track, axis=0, where=during)


def likeness(folder: Annotated[Path, typer.Argument(help="The set rita_minecraft_search.")]) -> None:
    """Prints how well a classifier tells its routes from people's, when it plays beside their replays."""
    from hideseek_env.likeness import likeness

    people = first_person_dataset.load_people(folder)
    person_ids, rows = np.array([run.who for run in people]), []
    for role, title in (("seeker", "A fellow seeker"), ("hider", "The hider")):
        (on, mirrored, on_track), (off, *_) = (beside(people, bot(), role) for bot in (MirrorBot, PlainBot))
        result = likeness(people, {"off": off, "on": on})
        without, with_it, gap, ceiling = (
            (row["accuracy"], row["intervals"]["accuracy"])
            for row in (*result.sets, result.differences[-1], result.ceiling)
        )
        share = estimate(np.array([mirrored[person_ids == who].mean() for who in np.unique(person_ids)]))
        rows.append([title, percent(*with_it), percent(*without), percent(*gap, "+"), percent(*share)])
    print_table(["It plays", "Accuracy, mirroring on", "Off", "On less off", "Ticks spent mirroring"], rows)
    print(f"People against other people: {percent(*ceiling)}.")
    print(f"The replayed player was on the person's cell in {on_track.mean():.1%} of ticks.")


class Greeter:
    """Faces east and dances, looks about, stands still, and then attacks."""

    def start(self, view: hs.TeamView, seed: int) -> None:
        dance = [(int(move), 3) for move in "00001010505050501010707000"]
        glances = [(0, int(turn)) for turn in "222333222333"]
        self.script = [*dance, *glances, *[(0, 3)] * 20, *[(3, 3)] * 6, *[(0, 3)] * 16]

    def act(self, view: hs.TeamView) -> np.ndarray:
        return np.array([[(*self.script[step], 0)] for step in view.steps])


def gif(path: Path) -> None:
    """Draws the picture of docs/mirrorbot.md."""
    walls = np.zeros((11, 21), bool)
    walls[2:4, 15] = walls[7:9, 16] = walls[8, 17] = True
    rules = {"map": hs.GameMap(walls, [(5, 8)], [(5, 11)]), "seekers": 1, "hiders": 1, "clock": 80}
    record("crowd", Greeter(), "mirrorbot", **rules).render(path, speed=0.6)


if __name__ == "__main__":
    run_script(crowd, likeness, gif)
