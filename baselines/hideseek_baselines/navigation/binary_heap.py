"""A binary min-heap of integers in an array, for kernels, which cannot allocate a list for `heapq`."""

from typing import Any

from hideseek_env.policy_kit import inline


@inline
def heap_push(heap: Any, size: int, item: int) -> int:
    """Adds an item, and returns the new size."""
    at = size
    while at and heap[(at - 1) >> 1] > item:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item
    return size + 1


@inline
def heap_pop(heap: Any, size: int) -> tuple[int, int]:
    """Removes the least item, and returns it and the new size."""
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
