"""`hideseek solve`: the starts from which a catch can be forced."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hideseek_env.cli.options import (
    JsonOption,
    ScenarioArgument,
    SetOption,
    check_writable,
    console,
    parse_rules,
    print_json,
    working,
)
from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import Cell
from hideseek_env.output_files import independent_outputs, replacing

from . import solution, solution_drawing

_SEEKER = "The seeker's start. By default the map's own, or else the free cell nearest the middle."


def solve(
    scenario: ScenarioArgument = "rooms",
    seeker_at: Annotated[str | None, typer.Option(metavar="ROW,COL", help=_SEEKER)] = None,
    map_index: Annotated[int, typer.Option("--map", metavar="N", help="Which map of the pool.")] = 0,
    rules: SetOption = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the map as a picture.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Solve one against one exactly, and draw the hider's starts from which a catch can be forced."""
    chosen = None if seeker_at is None else _cell(seeker_at)
    if png is not None:
        check_writable(png)
    with working("Solving"):
        solved = solution.solve(scenario, map_index, **parse_rules(rules))
    seeker = chosen or _default_start(solved.game_map)
    ticks = solved.ticks(seeker)
    with independent_outputs() as attempt:
        if png is not None:
            with attempt(), replacing(png) as file:
                solution_drawing.as_picture(ticks, seeker).save(file, "PNG")
        if as_json:
            values = [[None if np.isnan(t) else -1 if np.isinf(t) else int(t) for t in row] for row in ticks]
            print_json({"seeker": seeker, "forced_share": solved.forced_share, "ticks": values})
        else:
            console().print(solution_drawing.as_text(ticks, seeker), soft_wrap=True)
            console().print(f"A catch can be forced from {solved.forced_share:.1%} of all pairs of starts.")


def _cell(text: str) -> Cell:
    try:
        row, col = map(int, text.split(","))
    except ValueError:
        raise ValueError(f"--seeker-at takes ROW,COL, as in 3,12, not {text!r}") from None
    return row, col


def _default_start(game_map: GameMap) -> Cell:
    if game_map.seekers:
        return game_map.seekers[0]
    cells = np.argwhere(game_map.spawnable)
    row, col = cells[np.hypot(*(cells - np.divide(game_map.shape, 2)).T).argmin()].tolist()
    return row, col
