"""Scores the shipped parameters on people's choices: python baselines/score_priors.py DIR

DIR holds a folder for each set. It prints JSON from each set's name to the mean negative log-likelihood,
in nats. Nothing is fitted.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import human_sets
from hideseek_baselines.human.choosing import Choices, Tables, log_odds
from hideseek_baselines.human.cloned.player import shipped_weights
from hideseek_baselines.human.prior import load_prior


def surprises(tables: Tables, trials: Iterable[tuple[str, Choices]]) -> np.ndarray:
    """Of each choice from the third on, among all the places."""
    situations = (each for _, choices in trials for each in choices.situations())
    return np.array([-log_odds(tables, situation)[choice] for situation, choice in situations])


def maze_surprises(folder: Path) -> np.ndarray:
    """Of each move from the second on, among the legal ones."""
    _, names, moves = human_sets.mazes(folder)
    return moves.surprises(np.array([shipped_weights()[name] for name in names]))


SCORERS = {
    human_sets.WALKING: lambda folder: surprises(load_prior("walking").seek, human_sets.walking(folder)),
    human_sets.LOOKING: lambda folder: surprises(load_prior("looking").seek, human_sets.looking(folder)),
    human_sets.MAZES: maze_surprises,
}


def score(folder: Path) -> dict[str, float]:
    """Of those sets that are in the folder."""
    scores = {}
    for name, scorer in SCORERS.items():
        if (folder / name).is_dir():
            if not len(scored := scorer(folder / name)):
                raise ValueError(f"{folder / name}: none of its trials is of the kind that is scored")
            scores[name] = round(float(scored.mean()), 4)
    if not scores:
        raise ValueError(f"{folder}: it holds none of the folders {', '.join(SCORERS)}")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    try:
        print(json.dumps(score(parser.parse_args().folder), indent=2))
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
