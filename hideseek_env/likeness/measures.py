"""The thesis's measures of two runs: SSIM of their heatmaps, shared points of interest, and RMSE."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.feature import peak_local_max
from skimage.metrics import structural_similarity

from hideseek_env.data.player_run import Run
from hideseek_env.likeness.normalize import Ground, at_distances, at_even_times

PAIR_MEASURES = ("ssim", "shared_points", "rmse")

BINS, OPENING = 100, 20
# The thesis leaves these open.
POINTS_OF_INTEREST = 5
_BLUR_BINS, _BLUR_CELLS = 2.0, 0.6  # Whichever is wider, so that a walk over cells is a line and not dots.
_NEAR_BINS = 5


class Sketch(NamedTuple):
    """What is compared of a run."""

    heatmap: np.ndarray
    peaks: np.ndarray
    opening: np.ndarray


def sketch(run: Run, ground: Ground, by_samples: bool) -> Sketch:
    heat = heatmap(run, ground)
    peaks = peak_local_max(
        heat, _NEAR_BINS, threshold_rel=0.05, exclude_border=False, num_peaks=POINTS_OF_INTEREST
    )
    return Sketch(heat, peaks, _opening(run, ground, by_samples))


def heatmap(run: Run, ground: Ground) -> np.ndarray:
    """float[y, x]: where the time was spent, smoothed, with 1 at the hottest."""
    x, y = ((ground.snapped(at_even_times(run)) - ground.corner) / ground.size).clip(0, 1).T
    counts = np.histogram2d(y, x, BINS, [[0, 1], [0, 1]])[0]
    smooth = gaussian_filter(
        counts, np.maximum(_BLUR_BINS, _BLUR_CELLS * BINS * ground.cell / ground.size[::-1])
    )
    return (smooth / smooth.max()).astype(np.float32)


def _opening(run: Run, ground: Ground, by_samples: bool) -> np.ndarray:
    """Samples from the first move on, or else points a cell apart. A short run stays at its end."""
    points = run.points
    if not by_samples:
        return at_distances(points, ground.cell * np.arange(1, OPENING + 1))
    first_move = (points != points[0]).any(axis=1).argmax()
    return points[np.minimum(first_move + np.arange(OPENING), len(points) - 1)]


def compared(one: Sketch, other: Sketch) -> tuple[float, float, float]:
    """In the order of `PAIR_MEASURES`."""
    ssim = structural_similarity(one.heatmap, other.heatmap, data_range=1.0)
    rmse = np.sqrt(np.square(one.opening - other.opening).sum(axis=1).mean())
    return float(ssim), _shared(one.peaks, other.peaks), float(rmse)


def _shared(ours: np.ndarray, theirs: np.ndarray) -> int:
    """Two points are the same place if they are near, and each is the other's nearest."""
    if not len(ours) or not len(theirs):
        return 0
    apart = cdist(ours, theirs)
    mutual = apart.argmin(axis=0)[apart.argmin(axis=1)] == np.arange(len(ours))
    return int((mutual & (apart.min(axis=1) <= _NEAR_BINS)).sum())
