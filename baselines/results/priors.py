"""Prints the tables of priors.md: python baselines/results/priors.py DIR

Each person is in one of five folds, and is scored under a fit on the other four.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from printing import print_table, run_script

sys.path.insert(0, str(Path(__file__).parents[1]))

import human_sets
from fit_priors import fit_moves
from hideseek_baselines.human import load_prior
from hideseek_baselines.human.choosing import Choices, Tables, decisions_of, fit_tables, log_odds
from hideseek_baselines.human.factors import FULL, PAPER
from hideseek_env.arena.intervals import estimate
from score_priors import surprises

FOLDS = 5
SEVEN = ("onward", "back", "trodden", "to_nearest_unseen", "to_any_unseen", "pull_0.8", "to_quarry")

Trials = list[tuple[str, Choices]]


def folds_of(people: np.ndarray) -> np.ndarray:
    names, index = np.unique(people, return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) % FOLDS)[index]


def print_row(name: str, people: np.ndarray, uniform: float, simple: np.ndarray, ours: np.ndarray) -> None:
    """The gain is a mean over people, with its 95% interval."""
    folds, gains = folds_of(people), simple - ours
    gain = estimate(np.array([gains[people == person].mean() for person in np.unique(people)]))
    won = sum(gains[folds == fold].mean() > 0 for fold in range(FOLDS))
    figures = " | ".join(f"{value:.3f}" for value in (uniform, simple.mean(), ours.mean()))
    low, high = gain.interval or (np.nan, np.nan)
    counts = f"{len(set(people))} | {len(people):,}"
    print(
        f"| `{name}` | {counts} | {figures} | {gain.value:.3f} ({low:.3f} to {high:.3f}) | {won} of {FOLDS} |"
    )


def validate_choices(name: str, trials: Trials) -> Tables:
    """Prints the set's row, and gives the paper's three factors as fitted on all of it."""
    people = np.array([person for person, choices in trials for _ in choices.chosen[2:]])
    folds = folds_of(people)
    fold_of, scored, whole = dict(zip(people, folds, strict=True)), [], {}
    for factors in (PAPER, FULL):
        decisions, held_out = decisions_of([choices for _, choices in trials], factors), np.zeros(len(people))
        for fold in range(FOLDS):
            tables = fit_tables(decisions.among(folds != fold), factors, {})
            held_out[folds == fold] = surprises(tables, [t for t in trials if fold_of.get(t[0]) == fold])
        scored.append(held_out)
        whole = whole or fit_tables(decisions, factors, {})
    print_row(name, people, np.log(len(trials[0][1].places)), *scored)
    return whole


def validate_moves(folder: Path) -> None:
    people, names, moves = human_sets.mazes(folder)
    folds, scored = folds_of(people), []
    for decisions in (replace(moves, features=moves.features[:, [names.index(n) for n in SEVEN]]), moves):
        scored.append(np.zeros(len(people)))
        for fold in range(FOLDS):
            weights = fit_moves(decisions.among(folds != fold))
            scored[-1][folds == fold] = decisions.among(folds == fold).surprises(weights)
    print_row(human_sets.MAZES, people, np.log(moves.sizes).mean(), *scored)


def portability(priors: Sequence[Tables], trials: Trials) -> np.ndarray:
    """For each prior: its mean surprise over all choices, and over first visits among the places left."""
    every, first = [], []
    for situation, choice in (each for _, choices in trials for each in choices.situations()):
        odds = np.array([log_odds(tables, situation) for tables in priors])
        every.append(-odds[:, choice])
        if situation.fresh[choice]:
            first.append(np.logaddexp.reduce(odds[:, situation.fresh], axis=1) - odds[:, choice])
    return np.column_stack([np.mean(every, axis=0), np.mean(first, axis=0)])


def main(folder: Path) -> None:
    walks = list(human_sets.walking(folder / human_sets.WALKING))
    looks = list(human_sets.looking(folder / human_sets.LOOKING))
    print("| Set | People | Choices | Uniform | Simple fit | Ours | Gain for a person | Folds won |")
    print("|---|--:|--:|--:|--:|--:|---|---|")
    priors = {
        "Uniform (L1)": {},
        "Three factors, from the blocks": validate_choices(human_sets.WALKING, walks),
        "Three factors, from the trees": validate_choices(human_sets.LOOKING, looks),
        **{f"`{name}`": load_prior(name).seek for name in ("walking", "looking", "default")},
    }
    validate_moves(folder / human_sets.MAZES)
    print()
    rows = np.hstack([portability(list(priors.values()), trials) for trials in (walks, looks)])
    print_table(
        ["Prior", "Blocks", "Blocks, first visits", "Trees", "Trees, first visits"],
        ([name, *(f"{value:.2f}" for value in row)] for name, row in zip(priors, rows, strict=True)),
    )


if __name__ == "__main__":
    run_script(main)
