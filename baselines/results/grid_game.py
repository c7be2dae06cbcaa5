"""Plays the grid game's own maps, and prints the table of grid-game.md."""

from pathlib import Path
from typing import Annotated

import typer

from hideseek_env.arena import compare

# The mean score of that game's program over 40 runs, counted from 0.
THEIR_SCORES = {"l1_m1": -10.0, "l2_m2": -3.5, "l3_m1": 7.2}


def main(
    folder: Annotated[Path, typer.Argument(help="The folder maps/ of github.com/hikawi/hide-and-seek.")],
) -> None:
    rows = ["| Map | Their program | `heatmap` | Gap | `belief` |", "|---|--:|--:|--:|--:|"]
    for name, theirs in THEIR_SCORES.items():
        try:
            played = compare(folder / f"{name}.txt", ["heatmap", "belief"], "coldest", episodes=1000)
        except ValueError as error:
            typer.echo(error, err=True)
            raise typer.Exit(2) from None
        heatmap, belief = (
            "{:.1f} ({:.1f} to {:.1f})".format(match["score"], *match["intervals"]["score"])
            for match in played.matches
        )
        gap = played.matches[0]["score"] - theirs
        rows.append(f"| `{name}` | {theirs:.1f} | {heatmap} | {gap:+.1f} | {belief} |")
    print("\n".join(rows))


if __name__ == "__main__":
    typer.run(main)
