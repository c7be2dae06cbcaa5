"""Vector arithmetic for directions. A cell, a move or a facing is the complex number `row + col * 1j`."""

import numpy as np

from hideseek_env.policy_kit import move_offsets


def to_complex(pairs: np.ndarray) -> np.ndarray:
    """Converts (row, col) pairs along the last axis."""
    return pairs[..., 0] + 1j * pairs[..., 1]


DIRECTIONS = to_complex(move_offsets(1))  # Indexed by the number of a move or a facing.


def step_length(vectors: np.ndarray) -> np.ndarray:
    """Returns the Chebyshev length, which is the number of steps on open ground."""
    return np.maximum(abs(vectors.real), abs(vectors.imag))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales to length 1. The zero vector stays 0."""
    return vectors / np.maximum(abs(vectors), 1e-9)


def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the cosine of the angle between two vectors, or 0 if either is 0."""
    return (unit(first) * unit(second).conj()).real


def rotated(vectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Rotates clockwise, as the map is drawn."""
    return vectors * np.exp(-1j * np.radians(degrees))


def angle_between(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Returns the clockwise angle from `start` to `stop` in degrees, in (-180, 180]."""
    return 180 - (180 - np.angle(start * stop.conj(), deg=True).round(6)) % 360


def nearest_direction(vectors: np.ndarray) -> np.ndarray:
    """Returns the number, 1 to 8, of the nearest direction, or 0 for the zero vector."""
    eighths = np.rint(angle_between(DIRECTIONS[1], vectors) / 45).astype(np.int64)
    return np.where(abs(vectors) > 1e-9, eighths % 8 + 1, 0)


def reflected(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Reflects vectors in an axis."""
    return unit(axis) ** 2 * vectors.conj()


def nearest_legal(
    wanted: np.ndarray, moves: np.ndarray, legal: np.ndarray, ties: np.ndarray | float = 0.0
) -> np.ndarray:
    """Returns the legal move most like each vector in direction and length. The lowest `ties` breaks a tie.

    The move is 0 only if no move is wanted, or none is legal.
    """
    wanted = wanted[:, None]
    errors = abs(angle_between(wanted, moves)) + 60 * abs(
        step_length(moves) - np.maximum(step_length(wanted).round(), 1)
    )
    candidates = legal & (moves != 0) & (abs(wanted) > 1e-9)
    return np.where(candidates, (errors + 1e-3 * ties).round(6), np.inf).argmin(axis=1)
