"""The maps that ship with the scenarios."""

from importlib.resources import files
from itertools import combinations, pairwise, product
from math import ceil, floor

import numpy as np
import pytest

from hideseek_env.maps import GameMap, parse_map
from hideseek_env.maps.checks import area
from hideseek_env.maps.regions import label_regions

RING = ["hall", "living_room", "dining_room", "kitchen", "garage"]
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def drawn(name) -> GameMap:
    return parse_map((files("hideseek_env") / "scenarios" / "maps" / f"{name}.toml").read_text("utf-8"), name)


def unboxed(game_map, boxes):
    free = ~game_map.walls
    for box in boxes:
        free[area(box)] = False
    return free


@pytest.mark.parametrize(
    ("name", "shape", "hiders", "boxes", "spots"),
    [
        ("level1", (10, 25), 1, 0, 0),
        ("level2", (10, 25), 3, 0, 0),
        ("level3", (10, 25), 3, 0, 0),
        ("level4", (10, 25), 3, 4, 0),
        ("house", (26, 32), 1, 0, 14),
        ("office", (20, 27), 1, 0, 73),
        ("plain", (20, 27), 1, 0, 75),
    ],
)
def test_each_map_is_connected_and_holds_what_its_game_needs(name, shape, hiders, boxes, spots):
    game_map = drawn(name)
    assert game_map.shape == shape
    counts = [len(part) for part in (game_map.seekers, game_map.hiders, game_map.boxes, game_map.spots)]
    assert counts == [1, hiders, boxes, spots]
    assert np.array_equal(game_map.spawnable, unboxed(game_map, game_map.boxes))
    assert game_map.header == {}


@pytest.mark.parametrize("name", ["office", "plain"])
def test_both_players_of_objects_start_at_the_door(name):
    assert drawn(name).seekers == drawn(name).hiders == [(19, 13)]


@pytest.mark.parametrize(
    ("hider", "box", "pulled"),
    [
        ((1, 1), (1, 7, 1, 7), (1, 4, 1, 4)),
        ((1, 23), (1, 15, 2, 15), (1, 21, 2, 21)),
        ((8, 16), (4, 15, 4, 17), (7, 15, 7, 17)),
    ],
)
def test_a_pulled_box_shuts_a_hider_of_level4_in(hider, box, pulled):
    level = drawn("level4")
    assert hider in level.hiders
    regions = label_regions(unboxed(level, [pulled if other == box else other for other in level.boxes]))
    assert regions[hider] not in (0, regions[level.seekers[0]])


def rooms_beside(house, cell):
    return {house.rooms[cell[0] + down, cell[1] + right] for down, right in STEPS} - {0}


def test_the_house_is_a_counter_clockwise_ring_with_a_yard():
    house = drawn("house")
    number = {name: house.rooms[cell] for name, cell in house.room_names.items()}
    assert house.rooms.max() == 6
    joined = {frozenset(rooms_beside(house, doorway)) for doorway in house.doorways}
    assert joined == {frozenset((number[a], number[b])) for a, b in pairwise(["yard", *RING, "hall"])}
    corners = [house.room_names[name] for name in [*RING, "hall"]]
    assert sum(a[0] * b[1] - a[1] * b[0] for a, b in pairwise(corners)) > 0
    assert np.array_equal(house.yard, house.rooms == number["yard"])
    assert house.yard[house.seekers[0]]
    assert house.hiders[0] in house.spots
    assert house.rooms[house.hiders[0]] == number["dining_room"]


def test_the_spots_of_the_house_are_niches_six_left_and_eight_right():
    house = drawn("house")
    assert sum(col < 16 for _, col in house.spots) == 6
    for row, col in house.spots:
        assert sum(house.walls[row + down, col + right] for down, right in STEPS) == 3


def might_see(walls, a, b):
    """Sight without its rule against squeezing between blockers, so it errs towards seeing."""
    length = max(abs(a[0] - b[0]), abs(a[1] - b[1]))
    for step in range(1, length):
        exact = [start + (end - start) * step / length for start, end in zip(a, b, strict=True)]
        if all(walls[cell] for cell in product(*({ceil(x - 0.5), floor(x + 0.5)} for x in exact))):
            return False
    return True


def test_no_line_of_sight_crosses_a_whole_room_of_the_house():
    house = drawn("house")
    walls = {cell: house.walls[cell] for cell in np.ndindex(house.shape)}
    neighbours = [rooms_beside(house, doorway) for doorway in house.doorways]
    cells = {
        room: [tuple(cell) for cell in np.argwhere(house.rooms == room).tolist()] for room in range(1, 7)
    }
    apart = [(cells[a], cells[b]) for a, b in combinations(cells, 2) if {a, b} not in neighbours]
    for doorway, beside in zip(house.doorways, neighbours, strict=True):
        apart += [([doorway], cells[room]) for room in cells.keys() - beside]
    assert [(a, b) for here, there in apart for a, b in product(here, there) if might_see(walls, a, b)] == []
