"""Trains seekers with prioritised level replay and without, and prints the table of level-replay.md."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from printing import print_table, run_script

import hideseek_env as hs
from hideseek_baselines import train
from hideseek_env.arena.intervals import Estimate, difference, estimate

CONFIG = Path(__file__).parents[2] / "configs" / "train-rooms-replay.toml"
METHODS = {"uniform": False, "replay": True}
SEEDS, EPISODES = (0, 1, 2), 4000
POOLS = {"Unseen maps": {"pool": "test", "pool_size": 2048}, "Training maps": {"pool": "train"}}

Runs = Annotated[Path, typer.Argument(help="The folder of the runs.")]


def run(runs: Runs) -> None:
    """Trains what is not yet in the folder, one run at a time."""
    for seed in SEEDS:
        for method, replays in METHODS.items():
            out = runs / f"{method}-{seed}"
            train(config=CONFIG, out=out, seed=seed, level_replay=replays, resume=out.exists())


def score(runs: Runs) -> None:
    """Every run plays the same episodes. Intervals are over the runs, paired by seed for the difference."""
    rows = []
    for maps, rules in POOLS.items():
        players = {f"{method}-{seed}": runs / f"{method}-{seed}" for method in METHODS for seed in SEEDS}
        matches = hs.compare("rooms", players, "coldest", episodes=EPISODES, **rules).matches
        by_name = {match["seeker"]: match["score"] for match in matches}
        uniform, replay = (np.array([by_name[f"{method}-{seed}"] for seed in SEEDS]) for method in METHODS)
        rows += [
            _row(maps, "Uniform", uniform, estimate(uniform)),
            _row(maps, "Level replay", replay, estimate(replay)),
            _row(maps, "Replay less uniform", replay - uniform, difference(replay, uniform)),
        ]
    print_table(
        ["Scored on", "Maps drawn by", *(f"Seed {seed}" for seed in SEEDS), "Mean (95% interval)"], rows
    )


def _row(maps: str, method: str, scores: np.ndarray, mean: Estimate) -> list[str]:
    summary = "{:.1f} ({:.1f} to {:.1f})".format(mean.value, *mean.interval or ())
    return [maps, method, *(f"{each:.1f}" for each in scores), summary]


if __name__ == "__main__":
    run_script(run, score)
