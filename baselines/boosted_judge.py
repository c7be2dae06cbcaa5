"""The second judge of the maze games: boosted trees over single moves and their times.

It is for the final test alone, and nothing is fitted or chosen by it. It shares no feature with the
classifier of `hideseek likeness`, which sees only waypoints three cells apart.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold

from hideseek_env.likeness.jackknife import Statistic, combined, mean_of_runs
from hideseek_env.replay import Run

_FOLDS, _OPENING = 5, 12
_QUANTILES = (0, 0.25, 0.5, 0.75, 1)


def boosted_accuracy(people: Sequence[Run], others: Sequence[Run], timed: bool = True) -> Statistic:
    """The balanced accuracy on players left out of the training. Both sets weigh alike on each map."""
    by_map = defaultdict(lambda: ([], []))
    for side, runs in enumerate((people, others)):
        for run in runs:
            by_map[run.game_map][side].append(run)
    examples = [
        (_features(run, timed), index, side, min(map(len, sides)) / len(runs), f"{side} {run.who}")
        for index, sides in enumerate(filter(all, by_map.values()))
        for side, runs in enumerate(sides)
        for run in runs
    ]
    if len({who for _, _, side, _, who in examples if not side}) < _FOLDS:
        raise ValueError(f"the second judge needs {_FOLDS} people or more")
    features, maps, labels, weights, ids = map(np.array, zip(*examples, strict=True))
    correct = np.zeros(len(labels))
    for training, test in GroupKFold(_FOLDS).split(features, groups=ids):
        # Balancing each map again keeps the trees from learning which side a fold has left short on it.
        cells = 2 * maps[training] + labels[training]
        balanced = np.bincount(maps, weights)[maps[training]] / 2 / np.bincount(cells)[cells]
        known = np.column_stack([features, maps])[:, [*~np.isnan(features[training]).all(axis=0), True]]
        trees = HistGradientBoostingClassifier(
            max_iter=100, max_leaf_nodes=15, early_stopping=False, random_state=0
        )
        correct[test] = (
            trees.fit(known[training], labels[training], balanced).predict(known[test]) == labels[test]
        )
    sides = (labels == 0, labels == 1)
    return combined(*((0.5, mean_of_runs(correct[own], ids[own], weights[own])) for own in sides))


def _features(run: Run, timed: bool) -> np.ndarray:
    """The opening moves, counts of each kind of move, and how long each kind takes."""
    moves = np.diff(run.x + 1j * run.y)
    ways = np.rint(np.angle(moves, deg=True) / 90) % 4
    changes = np.append(np.nan, np.diff(ways) % 4)
    back = changes == 2
    values = [
        *_opening(ways),
        len(moves),
        *((ways == way).sum() for way in range(4)),
        back.sum(),
        *((back[gap:] & back[:-gap]).sum() for gap in (1, 2, 3)),
        np.append(np.flatnonzero(back), -1)[0],
    ]
    if timed:
        times = np.log(np.diff(run.time) + 0.01)
        later, middle = times[1:], np.median(times)
        kinds = (changes == 0, changes % 2 == 1, back, np.append(False, back[:-1]))
        values += [*_opening(times - middle)[:4], times[0], times[-1] - middle, later.std()]
        values += [*np.quantile(later, _QUANTILES), *np.diff(np.quantile(later, _QUANTILES))]
        values += [
            np.median(abs(np.diff(times))),
            (later - middle) @ np.linspace(-1, 1, len(later)) / len(later),
        ]
        values += [times[kind].mean() - middle if kind.any() else np.nan for kind in kinds]
    return np.array(values, float)


def _opening(values: np.ndarray) -> np.ndarray:
    return np.append(values, np.full(_OPENING, np.nan))[:_OPENING]
