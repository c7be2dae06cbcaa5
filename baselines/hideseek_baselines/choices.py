"""Samples one of an action's choices by their weights, for players that are written in NumPy."""

import numpy as np


def sample_choice(weights: np.ndarray, random_bits: np.ndarray) -> np.ndarray:
    """Picks an index along the last axis of `weights`, which need not sum to 1, from one random word each."""
    cumulative = weights.cumsum(axis=-1, dtype=np.float64)
    uniform = (random_bits >> np.uint64(32)) / 2**32
    return (cumulative <= uniform[..., None] * cumulative[..., -1:]).sum(axis=-1)
