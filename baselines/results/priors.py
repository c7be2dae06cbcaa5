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

import search_datasets
from fit_priors import fit_moves
from hideseek_baselines.human import load_prior
from hideseek_baselines.human.choice_factors import DEFAULT_FACTORS, PAPER_FACTORS
from hideseek_baselines.human.place_choice import (
    ChoiceHistory,
    FactorTables,
    decisions_of,
    fit_tables,
    place_log_probs,
)
from hideseek_env.arena.intervals import estimate
from score_priors import choice_losses

FOLDS = 5
SIMPLE_FEATURES = ("onward", "back", "trodden", "to_nearest_unseen", "to_any_unseen", "pull_0.8", "to_quarry")

Trials = list[tuple[str, ChoiceHistory]]


def folds_of(people: np.ndarray) -> np.ndarray:
    names, index = np.unique(people, return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) % FOLDS)[index]


def print_row(name: str, people: np.ndarray, uniform: float, simple: np.ndarray, ours: np.ndarray) -> None:
    """Prints one data set's row. The gain is a mean over people, with its 95% interval."""
    folds, gains = folds_of(people), simple - ours
    gain = estimate(np.array([gains[people == person].mean() for person in np.unique(people)]))
    won = sum(gains[folds == fold].mean() > 0 for fold in range(FOLDS))
    figures = " | ".join(f"{value:.3f}" for value in (uniform, simple.mean(), ours.mean()))
    low, high = gain.interval or (np.nan, np.nan)
    counts = f"{len(set(people))} | {len(people):,}"
    print(
        f"| `{name}` | {counts} | {figures} | {gain.value:.3f} ({low:.3f} to {high:.3f}) | {won} of {FOLDS} |"
    )


def validate_choices(name: str, trials: Trials) -> FactorTables:
    """Cross-validates and prints a data set's row. Returns the paper's factors, fitted on all of it."""
    people = np.array([person for person, choices in trials for _ in choices.chosen[2:]])
    folds = folds_of(people)
    fold_of, scored, paper_tables = dict(zip(people, folds, strict=True)), [], {}
    for factors in (PAPER_FACTORS, DEFAULT_FACTORS):
        decisions, held_out = decisions_of([choices for _, choices in trials], factors), np.zeros(len(people))
        for fold in range(FOLDS):
            tables = fit_tables(decisions.subset(folds != fold), factors, {})
            held_out[folds == fold] = choice_losses(tables, [t for t in trials if fold_of.get(t[0]) == fold])
        scored.append(held_out)
        paper_tables = paper_tables or fit_tables(decisions, factors, {})
    print_row(name, people, np.log(len(trials[0][1].places)), *scored)
    return paper_tables


def validate_moves(folder: Path) -> None:
    people, names, moves = search_datasets.mazes(folder)
    folds, scored = folds_of(people), []
    simple = replace(moves, features=moves.features[:, [names.index(name) for name in SIMPLE_FEATURES]])
    for decisions in (simple, moves):
        scored.append(np.zeros(len(people)))
        for fold in range(FOLDS):
            weights = fit_moves(decisions.subset(folds != fold))
            scored[-1][folds == fold] = decisions.subset(folds == fold).negative_log_likelihoods(weights)
    print_row(search_datasets.MAZES, people, np.log(moves.sizes).mean(), *scored)


def transfer_losses(priors: Sequence[FactorTables], trials: Trials) -> np.ndarray:
    """Returns each prior's mean negative log-likelihood: of all choices, and of first visits alone."""
    every, first = [], []
    for context, choice in (each for _, choices in trials for each in choices.contexts()):
        log_probs = np.array([place_log_probs(tables, context) for tables in priors])
        every.append(-log_probs[:, choice])
        if context.unchosen[choice]:
            first.append(np.logaddexp.reduce(log_probs[:, context.unchosen], axis=1) - log_probs[:, choice])
    return np.column_stack([np.mean(every, axis=0), np.mean(first, axis=0)])


def main(folder: Path) -> None:
    walks = list(search_datasets.walking(folder / search_datasets.WALKING))
    looks = list(search_datasets.looking(folder / search_datasets.LOOKING))
    print("| Set | People | Choices | Uniform | Simple fit | Ours | Gain for a person | Folds won |")
    print("|---|--:|--:|--:|--:|--:|---|---|")
    priors = {
        "Uniform (L1)": {},
        "Three factors, from the blocks": validate_choices(search_datasets.WALKING, walks),
        "Three factors, from the trees": validate_choices(search_datasets.LOOKING, looks),
        **{f"`{name}`": load_prior(name).seek for name in ("walking", "looking", "default")},
    }
    validate_moves(folder / search_datasets.MAZES)
    print()
    rows = np.hstack([transfer_losses(list(priors.values()), trials) for trials in (walks, looks)])
    print_table(
        ["Prior", "Blocks", "Blocks, first visits", "Trees", "Trees, first visits"],
        ([name, *(f"{value:.2f}" for value in row)] for name, row in zip(priors, rows, strict=True)),
    )


if __name__ == "__main__":
    run_script(main)
