"""`Likeness`: each set's figures with their intervals, and the differences between sets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.arena.intervals import with_intervals
from hideseek_env.data.player_run import Run
from hideseek_env.likeness.jackknife import Figure, combined
from hideseek_env.likeness.measures import POINTS_OF_INTEREST
from hideseek_env.likeness.normalize import Ground

VERSION = 1
GATE = 0.2  # The most by which a set's success may differ from the first set's.
BOUNDS = {
    "success": (0, 1),
    "ssim": (-1, 1),
    "shared_points": (0, POINTS_OF_INTEREST),
    "rmse": (0, np.inf),
    "accuracy": (0, 1),
}


class Standing(NamedTuple):
    """One set against the first."""

    name: str
    runs: Sequence[Run]
    pairs: int
    figures: Mapping[str, Figure | None]
    heatmaps: Mapping[Ground, np.ndarray]  # The mean of its runs' on each.

    @property
    def played_by(self) -> str:
        said = {run.is_person for run in self.runs}
        return "people" if said == {True} else "policies" if said == {False} else "unknown"


@dataclass(frozen=True, repr=False)
class Likeness:
    """`ceiling` is a plain dict, and `sets` and `differences` are lists of them, as in the JSON."""

    standings: Sequence[Standing]  # The first is the ceiling.
    by_samples: bool  # Whether RMSE's points are the runs' own samples.

    @cached_property
    def ceiling(self) -> dict[str, Any]:
        return self._row(self.standings[0])

    @cached_property
    def sets(self) -> list[dict[str, Any]]:
        return [self._row(each) | {"passes_gate": self._passes_gate(each)} for each in self.standings[1:]]

    @cached_property
    def differences(self) -> list[dict[str, Any]]:
        """Each set less the ceiling, and each later set less each earlier one."""
        rows = []
        for second, first in combinations(self.standings, 2):
            both = {measure: (first.figures[measure], second.figures[measure]) for measure in BOUNDS}
            gaps = {
                measure: combined((1, one), (-1, other)).estimate() if one and other else None
                for measure, (one, other) in both.items()
            }
            rows.append({"first": first.name, "second": second.name} | with_intervals(gaps))
        return rows

    def to_dict(self) -> dict[str, Any]:
        """What `hideseek likeness --json` prints."""
        return {
            "format": "hideseek-likeness",
            "version": VERSION,
            "release": version("hideseek"),
            "task": self.standings[0].runs[0].task,
            "maps": [ground.name for ground in self.standings[0].heatmaps],
            "rmse_points": "samples" if self.by_samples else "cells",
            "ceiling": self.ceiling,
            "sets": self.sets,
            "differences": self.differences,
        }

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Writes the sets' heatmaps side by side, a row for each of the most played maps."""
        from hideseek_env.likeness.likeness_report import draw

        draw(self, path)

    def __repr__(self) -> str:
        from hideseek_env.arena.comparison_tables import plain_text
        from hideseek_env.likeness.likeness_report import tables

        return plain_text(tables(self))

    def _row(self, standing: Standing) -> dict[str, Any]:
        counts = {"players": len({run.who for run in standing.runs}), "runs": len(standing.runs)}
        estimates = {
            measure: figure.estimate(*bounds) if (figure := standing.figures[measure]) else None
            for measure, bounds in BOUNDS.items()
        }
        head = {"name": standing.name, "played_by": standing.played_by, **counts, "pairs": standing.pairs}
        return head | with_intervals(estimates)

    def _passes_gate(self, standing: Standing) -> bool | None:
        ours, theirs = self.standings[0].figures["success"], standing.figures["success"]
        return abs(ours.value - theirs.value) <= GATE + 1e-9 if ours and theirs else None
