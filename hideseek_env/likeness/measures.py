"""The measures of a pair of runs in van der Jagt's thesis: SSIM, shared points of interest, and RMSE."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.feature import peak_local_max
from skimage.metrics import structural_similarity

from hideseek_env.data.player_run import Run
from hideseek_env.likeness.normalize import MapGrid, at_distances, at_even_times, interpolated

PAIR_MEASURES = ("ssim", "shared_points", "rmse")

BINS = 100  # Per side of a heatmap.
OPENING = 20  # RMSE compares this many points from the start of each run.
# The thesis does not specify these.
POINTS_OF_INTEREST = 5
# The wider blur is used, so that a walk over cells is a line and not dots.
_BLUR_BINS, _BLUR_CELLS = 2.0, 0.6
_NEAR_BINS = 5


class RunSummary(NamedTuple):
    """The parts of a run that the measures compare."""

    heatmap: np.ndarray
    peaks: np.ndarray
    opening: np.ndarray


def summarize(run: Run, grid: MapGrid, by_samples: bool, rmse_seconds: float | None = None) -> RunSummary:
    heat = heatmap(run, grid)
    peaks = peak_local_max(
        heat, _NEAR_BINS, threshold_rel=0.05, exclude_border=False, num_peaks=POINTS_OF_INTEREST
    )
    opening = _timed_opening(run, rmse_seconds) if rmse_seconds else _opening(run, grid, by_samples)
    return RunSummary(heat, peaks, opening)


def heatmap(run: Run, grid: MapGrid) -> np.ndarray:
    """float[y, x]: where the time was spent, smoothed, with 1 at the hottest."""
    x, y = ((grid.snapped(at_even_times(run)) - grid.corner) / grid.size).clip(0, 1).T
    counts = np.histogram2d(y, x, BINS, [[0, 1], [0, 1]])[0]
    smooth = gaussian_filter(counts, np.maximum(_BLUR_BINS, _BLUR_CELLS * BINS * grid.cell / grid.size[::-1]))
    return (smooth / smooth.max()).astype(np.float32)


def _opening(run: Run, grid: MapGrid, by_samples: bool) -> np.ndarray:
    """The run's first points: samples from its first move on, or points a cell apart. The last may repeat."""
    points = run.points
    if not by_samples:
        return at_distances(points, grid.cell * np.arange(1, OPENING + 1))
    first_move = (points != points[0]).any(axis=1).argmax()
    return points[np.minimum(first_move + np.arange(OPENING), len(points) - 1)]


def _timed_opening(run: Run, seconds: float) -> np.ndarray:
    """The places at even times over the first seconds of movement, which starts at the last still sample."""
    start = run.time[max((run.points != run.points[0]).any(axis=1).argmax() - 1, 0)]
    return interpolated(run.points, run.time, start + seconds * np.arange(1, OPENING + 1) / OPENING)


def pair_measures(one: RunSummary, other: RunSummary) -> tuple[float, float, float]:
    """The measures of two runs, in the order of `PAIR_MEASURES`."""
    ssim = structural_similarity(one.heatmap, other.heatmap, data_range=1.0)
    rmse = np.sqrt(np.square(one.opening - other.opening).sum(axis=1).mean())
    return float(ssim), _shared(one.peaks, other.peaks), float(rmse)


def _shared(ours: np.ndarray, theirs: np.ndarray) -> int:
    """Counts the pairs of peaks that are near each other and are each other's nearest."""
    if not len(ours) or not len(theirs):
        return 0
    apart = cdist(ours, theirs)
    mutual = apart.argmin(axis=0)[apart.argmin(axis=1)] == np.arange(len(ours))
    return int((mutual & (apart.min(axis=1) <= _NEAR_BINS)).sum())
