"""Reads the first-person data set, `rita_minecraft_search`, into runs and maps.

Fourteen people search five 24 by 24 Minecraft mazes for eight victims. The set is by DOLL and MIT CSAIL
(RITA, "Theory of Mind project in Minecraft"), under Apache-2.0.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hideseek_env import GameMap
from hideseek_env.replay import Run
from search_datasets import rows_of

NAME = "rita_minecraft_search"
VICTIMS = 8
JUMP = 2  # Consecutive samples this many cells apart, or more, have a gap in the log between them.


def load_maps(folder: Path) -> dict[str, GameMap]:
    """Loads the mazes, with victims as hiders' starts. Doors open and gravel breaks, so both are floor."""
    maps = {}
    for path in sorted(_dataset_folder(folder).glob("maps/test?.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = np.array(list(csv.reader(file)))
        starts, victims = (np.argwhere(np.isin(cells, marks)).tolist() for marks in (["S"], ["V", "VV"]))
        maps[path.stem] = GameMap(cells == "W", starts, victims, name=path.stem)
    return maps


def load_people(folder: Path) -> list[Run]:
    """Loads a run for each trial. The log's clock has steps of 10 s, too coarse to give speeds."""
    maps, samples = load_maps(folder), defaultdict(list)
    for row in rows_of(_dataset_folder(folder) / "paths.csv", "player map step clock x z yaw"):
        samples[row["player"], row["map"]].append(row)
    runs = []
    for trial in rows_of(_dataset_folder(folder) / "trials.csv", "player map score_total"):
        rows = sorted(samples[trial["player"], trial["map"]], key=lambda row: int(row["step"]))
        x, y, yaw = (np.array([row[name] for row in rows], float) for name in ("x", "z", "yaw"))
        run = Run(
            trial["player"],
            _times([row["clock"] for row in rows]),
            x,
            y,
            np.radians((yaw + 270) % 360 - 180),  # Minecraft's 0 points down the rows.
            is_person=True,
            success=int(trial["score_total"]) / VICTIMS,
            game_map=maps[trial["map"]],
        )
        runs.append(run)
    return runs


def cells_walked(people: Sequence[Run]) -> int:
    """The mean length of their paths."""
    return round(np.mean([np.hypot(np.diff(run.x), np.diff(run.y)).sum() for run in people]))


def unbroken_stretches(run: Run) -> list[np.ndarray]:
    """Returns the indices of the run's points, split at each gap in the log."""
    jumps = np.abs(np.diff(np.floor(run.points), axis=0)).max(axis=1) >= JUMP
    return np.split(np.arange(len(run.time)), np.flatnonzero(jumps) + 1)


def _times(clocks: list[str]) -> np.ndarray:
    """Converts stamps like T23595 (hours, minutes, tens of seconds) to seconds, spreading out equal ones."""
    tens = np.array([360 * int(clock[1:3]) + 6 * int(clock[3:5]) + int(clock[5]) for clock in clocks])
    tens = (tens - tens[0]) % (24 * 360)
    _, first, which, count = np.unique(tens, return_index=True, return_inverse=True, return_counts=True)
    return 10 * (tens + (np.arange(len(tens)) - first[which]) / count[which])


def _dataset_folder(folder: Path) -> Path:
    """Finds the data set's folder, given either that or the folder of all the data sets."""
    for found in (Path(folder) / NAME, Path(folder)):
        if (found / "paths.csv").is_file():
            return found
    raise ValueError(f"{folder}: neither it nor its folder {NAME} holds paths.csv")
