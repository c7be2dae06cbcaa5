"""A binary heap of words in a given array, as kernels cannot allocate the list that `heapq` needs."""

from typing import Any

from hideseek_env.policy_kit import inline


@inline
def push(heap: Any, size: int, item: int) -> int:
    """Gives the new size."""
    at = size
    while at and heap[(at - 1) >> 1] > item:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item
    return size + 1


@inline
def pop_least(heap: Any, size: int) -> tuple[int, int]:
    """Gives the least item, and the new size."""
    size -= 1
    least, item, at = heap[0], heap[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= item:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = item
    return least, size
