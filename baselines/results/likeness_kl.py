"""Trains PPO with a growing KL term toward `cloned`, and prints the table of likeness-kl.md."""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from likeness import Folder, figures, game_of, load_people
from matplotlib.figure import Figure
from printing import print_table, run_script

from hideseek_baselines.training.train_command import train
from hideseek_env import save_map
from hideseek_env.likeness import Likeness, likeness, play_like
from hideseek_env.likeness.likeness_report import HEADINGS, check_picture
from hideseek_env.scenarios import Scenario

ANCHOR, WEIGHTS = "cloned", (0, 0.01, 0.03, 0.1, 1)
# Each run is the policy that it first imitates, if any, and the weight of its KL term.
RUNS = [(None, weight) for weight in WEIGHTS] + [(ANCHOR, weight) for weight in (0, 0.01, 0.1, 1)]
EPISODES_PER_RUN = 2
PICTURE = Path(__file__).with_name("likeness-kl.png")
PANELS = {
    "accuracy": "Told apart from people (lower is more human)",
    "ssim": "SSIM (higher)",
    "shared_points": "Shared points of interest (higher)",
    "rmse": "RMSE of the opening (lower)",
}


def trained(game: Scenario, teacher: str | None, weight: float, steps: int, folder: Path) -> Path:
    """Trains on the people's mazes, with the victims placed at random so that it cannot memorise them."""
    maps = [f"{each.name}.toml" for each in game.maps]
    for name, each in zip(maps, game.maps, strict=True):
        save_map(replace(each, hiders=[]), folder / name)
    settings = {
        "opponent": game.hider,
        "steps": steps,
        "evaluations": 1,
        "episodes": 2,
        "seekers": ["random"],
    }
    settings |= {"anchor": ANCHOR, "anchor_weight": weight} if weight else {}
    rules = game.rules.model_dump(exclude_none=True, exclude={"rows", "cols"}) | {"map": maps}
    lines = [[f"{key} = {json.dumps(value)}" for key, value in table.items()] for table in (settings, rules)]
    (config := folder / "train.toml").write_text("\n".join([*lines[0], "[rules]", *lines[1]]), "utf-8")
    with redirect_stdout(sys.stderr):
        train(config=config, teacher=teacher, out=(out := folder / f"{teacher}-{weight:g}"))
    return out


def plot(result: Likeness, victims: int, path: Path) -> None:
    """Plots score against likeness, with a colour for each teacher and larger marks for larger weights."""
    figure = Figure((9, 7), layout="constrained")
    rows = dict(zip(RUNS, result.sets, strict=False))
    series = {
        "PPO from scratch": [row for (teacher, _), row in rows.items() if not teacher],
        f"PPO taught by {ANCHOR}": [row for (teacher, _), row in rows.items() if teacher],
        ANCHOR: result.sets[-1:],
        "people": [result.ceiling],
    }
    sizes = {row["name"]: 4 + 2 * WEIGHTS.index(weight) for (_, weight), row in rows.items()}
    for axes, (measure, heading) in zip(figure.subplots(2, 2, sharey=True).flat, PANELS.items(), strict=True):
        for label, group in series.items():
            (line,) = axes.plot([row[measure] for row in group], [victims * row["success"] for row in group])
            line.set_label(label)
            for row, (x, y) in zip(group, line.get_xydata(), strict=True):
                low, high = row["intervals"]["success"]
                style = {"color": line.get_color(), "linewidth": 0.5}
                axes.plot(row["intervals"][measure], [y, y], [x, x], [victims * low, victims * high], **style)
                axes.plot(x, y, "o", markersize=sizes.get(row["name"], 7), markeredgecolor="white", **style)
        axes.set_xlabel(heading)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(series))
    figure.supylabel(f"Score: victims found, of {victims}")
    figure.suptitle(
        f"Marks grow with the weight of the KL term, from 0 to {WEIGHTS[-1]}. Thin lines are 95% intervals."
    )
    figure.savefig(path)


def main(folder: Folder, steps: int = 400_000, picture: Path = PICTURE) -> None:
    check_picture(picture)
    people = load_people(folder)
    game, episodes = game_of(people), EPISODES_PER_RUN * len(people)
    with tempfile.TemporaryDirectory() as scratch:
        players = {
            f"{weight:g}{', taught' if teacher else ''}": trained(game, teacher, weight, steps, Path(scratch))
            for teacher, weight in RUNS
        }
        sets = {
            name: play_like(player, people, game, episodes=episodes)
            for name, player in (players | {ANCHOR: ANCHOR}).items()
        }
    result, victims = likeness(people, sets), game.teams[1]
    rows = (result.ceiling | {"name": "People"}, *result.sets)
    cells = ([row["name"], f"{victims * row['success']:.1f}", *figures(row)] for row in rows)
    print_table(["Weight", "score", *HEADINGS.values()], cells)
    plot(result, victims, picture)


if __name__ == "__main__":
    run_script(main)
