"""Directions and reflections. A cell, a move or a facing is the complex number `row + col * 1j`."""

import numpy as np

from hideseek_env.policy_kit import offsets


def points(pairs: np.ndarray) -> np.ndarray:
    """From (row, col) along the last axis."""
    return pairs[..., 0] + 1j * pairs[..., 1]


WAYS = points(offsets(1))  # By the number of a move or a facing.


def span(vectors: np.ndarray) -> np.ndarray:
    """The length in steps on open ground."""
    return np.maximum(abs(vectors.real), abs(vectors.imag))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Of length 1, but 0 stays 0."""
    return vectors / np.maximum(abs(vectors), 1e-9)


def alignment(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine of the angle between two vectors, or 0 if either is 0."""
    return (unit(first) * unit(second).conj()).real


def turned(vectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Clockwise, as the map is drawn."""
    return vectors * np.exp(-1j * np.radians(degrees))


def bend(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The degrees by which one vector is `turned` into another: above -180, and up to 180."""
    return 180 - (180 - np.angle(start * stop.conj(), deg=True).round(6)) % 360


def nearest_way(vectors: np.ndarray) -> np.ndarray:
    """The nearest of the eight directions by its number, or 0 for no vector."""
    eighths = np.rint(bend(WAYS[1], vectors) / 45).astype(np.int64)
    return np.where(abs(vectors) > 1e-9, eighths % 8 + 1, 0)


def reflected(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The part along the axis stays, and the part across it changes sides."""
    return unit(axis) ** 2 * vectors.conj()


def nearest_legal(
    wanted: np.ndarray, moves: np.ndarray, legal: np.ndarray, ties: np.ndarray | float = 0.0
) -> np.ndarray:
    """For each vector the legal move most like it in direction and length; at a tie, the least of `ties`.

    It is 0 only if no move is wanted, or none is legal.
    """
    wanted = wanted[:, None]
    misses = abs(bend(wanted, moves)) + 60 * abs(span(moves) - np.maximum(span(wanted).round(), 1))
    going = legal & (moves != 0) & (abs(wanted) > 1e-9)
    return np.where(going, (misses + 1e-3 * ties).round(6), np.inf).argmin(axis=1)
