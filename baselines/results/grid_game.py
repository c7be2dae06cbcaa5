"""Plays the grid game's own maps, and prints the table of grid-game.md."""

from pathlib import Path
from typing import Annotated

import typer
from printing import print_table, run_script

from hideseek_env.arena import compare

# The mean score of that game's program over 40 runs, with scores that start from 0.
THEIR_SCORES = {"l1_m1": -10.0, "l2_m2": -3.5, "l3_m1": 7.2}


def main(
    folder: Annotated[Path, typer.Argument(help="The folder maps/ of github.com/hikawi/hide-and-seek.")],
) -> None:
    rows = []
    for name, theirs in THEIR_SCORES.items():
        played = compare(folder / f"{name}.txt", ["heatmap", "belief"], "coldest", episodes=1000)
        heatmap, belief = (
            "{:.1f} ({:.1f} to {:.1f})".format(match["score"], *match["intervals"]["score"])
            for match in played.matches
        )
        gap = played.matches[0]["score"] - theirs
        rows.append([f"`{name}`", f"{theirs:.1f}", heatmap, f"{gap:+.1f}", belief])
    print_table(["Map", "Their program", "`heatmap`", "Gap", "`belief`"], rows)


if __name__ == "__main__":
    run_script(main)
