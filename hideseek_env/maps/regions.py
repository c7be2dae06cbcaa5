"""Labels the connected regions of a grid.

A diagonal move needs a free cell beside it, so four neighbours connect all that eight do.
`scipy.ndimage.label` does the same, but importing it would slow the start of every env by a tenth.
"""

import numpy as np

from hideseek_env.engine.compiler.kernel import Kernel


def label_regions(free: np.ndarray) -> np.ndarray:
    """Numbers the regions of `free` from 1, in reading order of their first cells; 0 elsewhere."""
    rows, cols = free.shape
    padded = np.zeros((rows + 2, cols + 2), np.int32)
    padded[1:-1, 1:-1] = free
    _flood(padded.reshape(-1), cols + 2, np.empty(rows * cols, np.int32))
    return -padded[1:-1, 1:-1]


@Kernel
def _flood(cells: np.ndarray, width: int, stack: np.ndarray) -> None:
    """Replaces each 1 in a zero-bordered grid by minus the number of its region."""
    label = 0
    for first in range(len(cells)):
        if cells[first] != 1:
            continue
        label -= 1
        cells[first] = label
        stack[0] = first
        size = 1
        while size:
            size -= 1
            cell = stack[size]
            for near in (cell - width, cell + width, cell - 1, cell + 1):
                if cells[near] == 1:
                    cells[near] = label
                    stack[size] = near
                    size += 1
