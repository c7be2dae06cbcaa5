"""Formats a `Likeness` as terminal tables, and draws its heatmaps."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import RenderableType, group
from rich.text import Text

from hideseek_env.arena.comparison_tables import name_cell, new_table
from hideseek_env.arena.table_cells import is_significant
from hideseek_env.errors import file_error, printable
from hideseek_env.likeness.result import GATE, Likeness
from hideseek_env.likeness.tells import describe_tells
from hideseek_env.output_files import check_writable, replacing

HEADINGS = {
    "success": "success",
    "ssim": "SSIM",
    "shared_points": "shared points",
    "rmse": "RMSE",
    "accuracy": "told apart",
}
CEILINGS = {
    "people": "people against other people",
    "policies": "its runs against each other; they are generated, so it is no ceiling of people",
    "unknown": "its players against each other; the files do not say whether they are people",
}
_FORMATS = {"success": ".0%", "ssim": ".3f", "shared_points": ".2f", "rmse": ".2f", "accuracy": ".0%"}
_MAX_MAPS, _INCHES, _LONGEST_TITLE = 6, 1.9, 24
_PICTURES = (".png", ".svg", ".pdf")


def format_estimate(row: Mapping[str, Any], measure: str, sign: str = "") -> tuple[str, str]:
    """A measure's value and its interval, as text."""
    value, interval, style = row[measure], row["intervals"][measure], f"{sign}z{_FORMATS[measure]}"
    ends = [f"{end:{style}}".removesuffix("%") for end in interval or ()]
    return "n/a" if value is None else f"{value:{style}}", (".." if sign else "-").join(ends)


@group()
def tables(result: Likeness) -> Iterator[RenderableType]:
    ceiling, summary = result.ceiling, result.to_dict()
    maps = f"{len(summary['maps'])} map{'s' * (len(summary['maps']) > 1)}"
    yield name_cell(f"Likeness to {ceiling['name']}: {summary['task']}, {maps}, 95% intervals over players")
    yield f"Ceiling: {CEILINGS[ceiling['played_by']]}\n"
    table = new_table(["set"], ["runs", *HEADINGS.values()])
    rows = [ceiling | {"name": "ceiling"}, *result.sets]
    for row in rows:
        figures = (format_estimate(row, measure) for measure in HEADINGS)
        table.add_row(
            name_cell(row["name"] + " !" * (row.get("passes_gate") is False)),
            Text.assemble(f" {row['runs']:,}\n ", (f"by {row['players']:,}", "dim")),
            *(Text.assemble(f" {value}\n ", (interval, "dim")) for value, interval in figures),
        )
    yield table
    if any(row["passes_gate"] is False for row in result.sets):
        yield f"! fails the gate: its success is over {100 * GATE:.0f} points from the ceiling's."
    if any(row[measure] is None for row in rows for measure in HEADINGS):
        yield "n/a: the runs do not say, or too few players share a map, or they hardly move."
    if result.rmse_seconds:
        yield f"RMSE covers the first {result.rmse_seconds:g} s of movement."
    if judged := [each for each in result.set_results if each.tells]:
        yield "\nWhat gives each away (gaps in standard deviations)"
        for each in judged:
            yield Text(f"{printable(each.name)} {describe_tells(each.tells)}.")
    if result.differences:
        yield "\nDifferences (* where the interval leaves out 0)"
        table = new_table(["first - second"], [f"{heading} " for heading in HEADINGS.values()])
        for row in result.differences:
            second = "ceiling" if row["second"] == ceiling["name"] else row["second"]
            gaps = (
                f" {format_estimate(row, each, '+')[0]}{'*' if is_significant(row, each) else ' '}"
                for each in HEADINGS
            )
            table.add_row(name_cell(f"{row['first']} - {second}"), *gaps)
        yield table


def check_picture(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in _PICTURES:
        raise file_error(path, f"the name must end in {', '.join(_PICTURES[:-1])} or {_PICTURES[-1]}")
    check_writable(path)


def draw(result: Likeness, path: str | os.PathLike[str]) -> None:
    from matplotlib.figure import Figure

    check_picture(path)
    grids, set_results = list(result.set_results[0].heatmaps)[:_MAX_MAPS], result.set_results
    figure = Figure((_INCHES * len(set_results) + 0.3, _INCHES * len(grids) + 0.3), layout="constrained")
    for grid, row in zip(grids, figure.subplots(len(grids), len(set_results), squeeze=False), strict=True):
        row[0].set_ylabel(_label(grid.name), parse_math=False)
        box = (0, grid.size[0], grid.size[1], 0)
        for set_result, axes in zip(set_results, row, strict=True):
            heat = set_result.heatmaps.get(grid, np.zeros((1, 1)))
            axes.imshow(heat, "hot", vmin=0, vmax=heat.max() or 1, extent=box)
            if grid.game_map is not None:
                axes.imshow(grid.game_map.walls[..., None] * [0.45, 0.55, 0.7, 0.9], extent=box)
            axes.set(xticks=[], yticks=[])
            if grid is grids[0]:
                axes.set_title(_label(set_result.name), fontsize="medium", parse_math=False)
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())


def _label(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_TITLE else f"...{name[3 - _LONGEST_TITLE :]}")
