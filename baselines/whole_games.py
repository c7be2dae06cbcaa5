"""Adjusts the weights of moves until whole games match people's, by the method of simulated moments.

Small errors in single steps add up over a game, so the most likely weights need not give similar games.
"""

from collections.abc import Sequence

import numpy as np

from grid_searches import SearchTask, play_style
from hideseek_baselines.human.persona.population import MoveModel, Style
from hideseek_env.likeness.classifier import ROUTE_FEATURES, route_features
from hideseek_env.likeness.normalize import MapGrid, grids_of, waypoints
from hideseek_env.replay import Run

_ROUNDS, _STEPS_PER_ROUND, _RATE = 8, 100_000, 0.5
_LEAST_WAYPOINTS = 4


def match_whole_games(task: SearchTask, people: Sequence[Run], style: Style, penalty: np.ndarray) -> Style:
    """Takes Gauss-Newton steps on the gap in the games' statistics, plus the loss in the steps' likelihood.

    `penalty` is the curvature of that likelihood at the weights of `style`.
    """
    grids = {run.game_map: grid for run, grid in grids_of({"people": people}).items()}
    theirs = np.array([_statistics(task, run, grids[run.game_map]) for run in people])
    copies = max(round(_STEPS_PER_ROUND / sum(task.clock or len(run.time) for run in people)), 1)
    maps = [run.game_map for run in people] * copies
    numbers = np.array([task.maps.index(each) for each in maps])
    start, covariance = style.moves.mean(), np.array(style.moves.covariance)
    weights = start
    for seed in range(_ROUNDS):
        runs, scores = play_style(task, maps, style, seed)
        ours = np.array([_statistics(task, run, grids[run.game_map]) for run in runs])
        gaps, centred = np.zeros_like(theirs), np.zeros_like(ours)
        for number in np.unique(numbers):  # Games are compared only with those on the same map.
            own, their_own = numbers == number, numbers[: len(people)] == number
            middle = np.ma.masked_invalid(ours[own]).mean(axis=0).filled(np.nan)
            centred[own], gaps[their_own] = np.nan_to_num(ours[own] - middle), theirs[their_own] - middle
        slopes = centred.T @ scores / len(runs)  # The score-function estimate of each statistic's gradient.
        trust = len(people) * np.linalg.pinv(centred.T @ centred / len(runs), hermitian=True)
        pull = slopes.T @ trust @ np.nan_to_num(gaps).mean(axis=0) - penalty @ (weights - start)
        weights = weights + _RATE * np.linalg.solve(slopes.T @ trust @ slopes + penalty, pull)
        style = style.model_copy(update={"moves": MoveModel.of(weights, covariance)})
    return style


def _statistics(task: SearchTask, run: Run, grid: MapGrid) -> np.ndarray:
    """The first judge's features, or NaN for a short route, and then success or the use of steps."""
    route = waypoints(run, grid)
    shape = route_features(route, grid) if len(route) >= _LEAST_WAYPOINTS else [np.nan] * len(ROUTE_FEATURES)
    if task.clock:
        return np.array([*shape, run.success])
    cells = task.cells_of(run)
    return np.array(
        [*shape, np.log(len(cells)), len(set(cells)) / len(cells), np.mean(cells[2:] == cells[:-2])]
    )
