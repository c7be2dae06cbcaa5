"""Fits the shipped priors and `cloned` on the four public sets: python baselines/fit_priors.py DIR

DIR holds a folder for each set. The parameters go into hideseek_baselines/human/fitted/, and no data does.
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

import first_person
import human_sets
from hideseek_baselines.human.choosing import decisions_of, fit_tables
from hideseek_baselines.human.cloned.player import WEIGHTS
from hideseek_baselines.human.factors import FULL
from hideseek_baselines.human.prior import FITTED, Prior
from hideseek_baselines.human.segments import Shapes, fit_shapes, segments_of
from hideseek_baselines.human.softmax import Decisions, fit_softmax, joined
from hideseek_env.replay import Run

WU = (
    "Wu, Deffner, Kahl, Meder, Ho and Kurvers (2025), Adaptive mechanisms of social and asocial learning in "
    "immersive collective foraging, doi:10.1101/2023.06.28.546887"
)
GREEN = "Green, Foraging: introducing our gaze-contingent eye-tracking paradigm for studying foraging"
RITA = "DOLL and MIT CSAIL (2020), RITA, Theory of Mind project in Minecraft, Dataset I"
KRYVEN = (
    "Kryven, Yu, Kleiman-Weiner, Ullman and Tenenbaum (2024), Approximate planning in spatial search, "
    "doi:10.1371/journal.pcbi.1012582"
)


def fit_moves(decisions: Decisions) -> np.ndarray:
    count = decisions.features.shape[1]
    return fit_softmax(decisions, np.zeros(count), np.eye(count))


def shapes_of(people: Iterable[Run]) -> list[Shapes]:
    """Of the first-person set's paths, between the gaps in its log."""
    stretches = (
        replace(run, time=run.time[part], x=run.x[part], y=run.y[part], yaw=run.yaw[part])
        for run in people
        for part in first_person.unbroken_stretches(run)
    )
    return fit_shapes(segment for run in stretches for segment in segments_of(run))


def fit_priors(folder: Path) -> dict[str, Prior]:
    walks = [choices for _, choices in human_sets.walking(folder / human_sets.WALKING)]
    looks = decisions_of([choices for _, choices in human_sets.looking(folder / human_sets.LOOKING)], FULL)
    shapes = shapes_of(first_person.load_people(folder))
    sets = {
        "walking": (WU, decisions_of(walks, FULL)),
        "looking": (GREEN, looks),
        # An opened block is gone, so it is the trees alone that tell how often people go back.
        "default": (f"{WU}; and {GREEN}", joined([decisions_of(walks, FULL, again=False), looks])),
    }
    return {
        name: Prior(
            source=f"Choices from {credit}. Shapes from {RITA}. No set shows people hiding.",
            seek=fit_tables(decisions, FULL, {}),
            shapes=shapes,
        )
        for name, (credit, decisions) in sets.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    folder = parser.parse_args().folder
    try:
        priors = fit_priors(folder)
        _, names, moves = human_sets.mazes(folder / human_sets.MAZES)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    for name, prior in priors.items():
        prior.save(FITTED / f"{name}.json")
    weights = dict(zip(names, fit_moves(moves).round(3).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps({"source": KRYVEN, "weights": weights}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
