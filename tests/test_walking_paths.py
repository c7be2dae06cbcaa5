"""The searches and tables that were made to scale, against slow and obvious versions."""

import heapq
import math

import numpy as np
import pytest

from hideseek_baselines.house.floor_plans import _near_doorways
from hideseek_baselines.human.choice_factors import Places
from hideseek_baselines.navigation.walking_paths import WalkingPaths
from hideseek_env.maps import generate
from hideseek_env.policy_kit import move_offsets


def slow_search(blocked, goal):
    """Dijkstra's search with a heap. Returns each reached cell's distance, and its next cell."""
    (rows, cols), distances, next_cells, heap = blocked.shape, {goal: 0.0}, {}, [(0.0, -goal)]
    while heap:
        distance, negated = heapq.heappop(heap)
        row, col = divmod(-negated, cols)
        for r in range(max(row - 1, 0), min(row + 2, rows)):
            for c in range(max(col - 1, 0), min(col + 2, cols)):
                near, further = r * cols + c, distance + math.hypot(r - row, c - col)
                if not blocked[[row, row, r, r], [col, c, col, c]].any() and further < distances.get(
                    near, math.inf
                ):
                    distances[near], next_cells[near] = further, -negated
                    heapq.heappush(heap, (further, -near))
    return distances, next_cells


@pytest.mark.parametrize(
    ("shape", "density"),
    [((1, 1), 0), ((1, 9), 0), ((12, 2), 0.1), ((17, 23), 0), ((17, 23), 0.15), ((17, 23), 0.4)],
)
def test_routes_are_those_of_a_search_with_a_heap(shape, density):
    rng = np.random.default_rng(0)
    blocked = rng.random(shape) < density
    paths, cells = WalkingPaths(blocked), np.arange(blocked.size)
    for goal in rng.integers(blocked.size, size=4).tolist():
        distances, next_cells = slow_search(blocked, goal)
        routes = [[cell] for cell in cells.tolist()]
        for route in routes:
            while route[-1] in next_cells:
                route.append(next_cells[route[-1]])
        assert [paths.route(cell, goal).tolist() for cell in cells] == routes
        sizes, middles = paths.middles(cells, np.full(len(cells), goal))
        assert [*zip(sizes, middles, strict=True)] == [(len(each), each[len(each) // 2]) for each in routes]
        found, moves = paths.toward(goal, cells)
        assert found.tolist() == [distances.get(cell, math.inf) for cell in cells]
        ends = cells + move_offsets(1)[moves] @ [shape[1], 1]
        assert ends.tolist() == [next_cells.get(cell, cell) for cell in cells]


@pytest.mark.parametrize("count", [1, 2, 9, 10, 60])
def test_neighbours_are_the_nearest_eight_and_their_ties(count):
    points = np.random.default_rng(count).integers(9, size=(count, 2)) @ [1, 1j]
    distances = abs(points - points[:, None])
    is_near = distances <= np.sort(distances)[:, :9][:, -1:] + 1e-7
    np.testing.assert_array_equal(Places(points).neighbours, np.nonzero(is_near & ~np.eye(count, dtype=bool)))


@pytest.mark.parametrize("kind", ["house", "pillars"])
def test_spots_near_doorways_are_the_nearer_half_of_each_room(kind):
    house = generate(kind, 30, 41, seed=1, spots=40)
    rooms, farthest = np.array([house.rooms[spot] for spot in house.spots]), []
    for spot, room in zip(house.spots, rooms, strict=True):
        own = [(r, c) for r, c in house.doorways if room in np.pad(house.rooms, 1)[r : r + 3, c : c + 3]]
        farthest.append(max((abs(np.subtract(spot, each)).max() for each in own), default=0))
    medians = [np.median(np.compress(rooms == room, farthest)) for room in rooms]
    np.testing.assert_array_equal(_near_doorways(house), np.less_equal(farthest, medians))
