"""Compares the seekers with the people of the first-person data set, and prints the tables of likeness.md."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from printing import print_table, run_script

sys.path.insert(0, str(Path(__file__).parents[1]))

from first_person_dataset import VICTIMS, cells_walked, load_people
from fit_priors import shapes_of
from hideseek_baselines.human.agents import A3, A4
from hideseek_baselines.human.prior import Prior, load_prior
from hideseek_env import load_scenario
from hideseek_env.likeness import likeness, play_like
from hideseek_env.likeness.likeness_report import HEADINGS, check_picture, format_estimate, is_significant
from hideseek_env.replay import Run
from hideseek_env.scenarios import Scenario

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The first-person set, or the folder that holds it.")
]

SEEKERS = ("a1", "a2", "a3", "a4", "cloned", "heatmap", "random")
FOLDS, EPISODES_PER_RUN = 2, 2


def game_of(people: Sequence[Run]) -> Scenario:
    """Builds the data set's task, with as many ticks as its people walked cells (about one a second)."""
    maps = list(dict.fromkeys(run.game_map for run in people))
    rules = {"seekers": 1, "hiders": VICTIMS, "spawn": "map", "flares": False, "facing": True}
    rules |= {
        "seeker_vision": 7,
        "clock": cells_walked(people),
        "tick_seconds": 1.0,
        "tick_reward": 0,
        "catch_reward": 1,
    }
    return replace(load_scenario("rooms", map=maps, **rules), hider="still")


def figures(row: Mapping[str, Any], sign: str = "") -> list[str]:
    """Formats a row. A success that fails the gate is bold, as is a difference whose interval excludes 0."""
    cells = []
    for measure in HEADINGS:
        value, interval = format_estimate(row, measure, sign)
        is_bold = (
            is_significant(row, measure) if sign else measure == "success" and row.get("passes_gate") is False
        )
        cells.append(f"{f'**{value}**' if is_bold else value} ({interval.replace('..', ' to ')})")
    return cells


def main(folder: Folder, heatmaps: Path | None = None) -> None:
    if heatmaps:
        check_picture(heatmaps)
    people = load_people(folder)
    game, sets = game_of(people), {name: [] for name in SEEKERS}
    fold_of = {who: number % FOLDS for number, who in enumerate(dict.fromkeys(run.who for run in people))}
    folds = {run: fold_of[run.who] for run in people}
    for fold in range(FOLDS):
        left_out = [run for run in people if folds[run] == fold]
        shapes = shapes_of(run for run in people if folds[run] != fold)
        prior = Prior(seek=load_prior().seek, shapes=shapes)  # Its choices come from other sets.
        for name in SEEKERS:
            policy = {"a3": A3(prior), "a4": A4(prior)}.get(name, name)
            runs = play_like(policy, left_out, game, episodes=EPISODES_PER_RUN * len(left_out), seed=fold)
            sets[name] += runs
            folds |= dict.fromkeys(runs, fold)

    result = likeness(people, sets, folds=folds)
    rows = [
        ["People", *figures(result.ceiling)],
        *([f"`{row['name']}`", *figures(row)] for row in result.sets),
    ]
    print(f"{game.rules.clock} ticks\n")
    print_table(["Against people", *HEADINGS.values()], rows)
    gaps = [row for row in result.differences if row["second"] == "a1" and row["first"] in SEEKERS[:5]]
    rows = [[f"`{row['first']}` less `a1`", *figures(row, "+")] for row in gaps]
    print_table(["Difference", *HEADINGS.values()], rows)
    if heatmaps:
        result.draw(heatmaps)


if __name__ == "__main__":
    run_script(main)
