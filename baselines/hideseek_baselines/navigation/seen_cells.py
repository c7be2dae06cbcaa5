"""Keeps track of the cells that have been in sight, for kernels."""

from typing import Any

from hideseek_env.policy_kit import helper, pop_bit


@helper
def mark_seen(seen: Any, place: Any, sight: Any) -> int:
    """Sets the cells of `seen[rows, cols]` that are in one member's `sight`. Returns how many were new."""
    radius, new = len(sight) // 2, 0
    for i in range(len(sight)):
        row, cells = place[0] - radius + i, sight[i] + 0
        while cells:
            j, cells = pop_bit(cells)
            col = place[1] - radius + j
            if 0 <= row < seen.shape[0] and 0 <= col < seen.shape[1]:
                new += not seen[row, col]
                seen[row, col] = True
    return new
