"""Says what gave a set of runs away to the classifier, in words and in a plot."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hideseek_env.errors import printable
from hideseek_env.likeness.classifier import ROUTE_FEATURES
from hideseek_env.likeness.jackknife import Statistic
from hideseek_env.output_files import replacing

_MOST_NAMED = 3


def tell_rows(tells: Mapping[str, Statistic]) -> list[dict[str, Any]]:
    """A row for each feature of a route, from the largest gap to the smallest."""
    return [
        {
            "feature": name,
            "gap": gap.value,
            "interval": gap.estimate().interval,
            "words": ROUTE_FEATURES[name][gap.value > 0],
        }
        for name, gap in sorted(tells.items(), key=lambda item: -abs(item[1].value))
    ]


def _is_clear(row: Mapping[str, Any]) -> bool:
    return bool(row["interval"]) and row["interval"][0] * row["interval"][1] > 0


def describe_tells(tells: Mapping[str, Statistic]) -> str:
    """Names the largest gaps whose intervals leave out 0."""
    clear = [f"{row['words']} ({abs(row['gap']):.1f})" for row in tell_rows(tells) if _is_clear(row)]
    return ", ".join(clear[:_MOST_NAMED]) or "differs clearly in no single feature"


def draw_tells(sets: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    """Draws each set's gaps with their intervals. `sets` are the rows of a `Likeness`."""
    from matplotlib.figure import Figure

    judged, names = [row for row in sets if row["tells"]], list(ROUTE_FEATURES)
    figure = Figure((9, 4 + 0.4 * len(judged)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="grey", linewidth=1)
    marks: list[Any] = []
    for number, row in enumerate(judged):
        gaps = np.array([tell["gap"] for tell in row["tells"]])
        errors = np.array([tell["interval"][1] for tell in row["tells"]]) - gaps
        heights = [
            names.index(tell["feature"]) + 0.7 * ((number + 0.5) / len(judged) - 0.5) for tell in row["tells"]
        ]
        marks.append(axes.errorbar(gaps, heights, xerr=errors, fmt="o"))
    axes.set_yticks(range(len(names)), [lower for lower, _ in ROUTE_FEATURES.values()])
    axes.secondary_yaxis("right").set_yticks(
        range(len(names)), [higher for _, higher in ROUTE_FEATURES.values()]
    )
    axes.set(
        ylim=(len(names) - 0.5, -0.5),
        xlabel="Gap from the first set, in standard deviations, with 95% intervals",
    )
    if judged:
        labels = [printable(row["name"]).replace("$", r"\$") for row in judged]
        figure.legend(marks, labels, loc="outside upper center", ncols=min(len(judged), 4))
    else:
        axes.set_title("No set has enough players and moves for the classifier")
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
