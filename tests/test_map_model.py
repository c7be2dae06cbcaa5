"""GameMap: what it accepts, what it derives, and how it copies."""

import copy
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from hideseek_env.limits import MAX_HIDERS, MAX_SEEKERS, MAX_SIDE
from hideseek_env.maps import GameMap, parse_map
from hideseek_env.maps.regions import label_regions

WALLS = np.array([[0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]], bool)
YARD = np.zeros_like(WALLS)
YARD[:, 5] = True
FULL = GameMap(
    WALLS,
    seekers=[(0, 5)],
    hiders=[(0, 0)],
    boxes=[(2, 3, 2, 4)],
    spots=[(0, 0)],
    doorways=[(1, 2)],
    furniture=WALLS,
    yard=YARD,
    room_names={"left": (1, 1)},
    header={"clock": None},
)


def slow_regions(free):
    """Floods by the game's own moves: eight ways, but not between two blockers."""
    cells = {tuple(cell) for cell in np.argwhere(free).tolist()}
    labels = np.zeros(free.shape, int)
    for first in sorted(cells):
        label, reached = labels.max() + 1, [first]
        for row, col in reached:
            if (row, col) in cells and not labels[row, col]:
                labels[row, col] = label
                near = [(r, c) for r in (row - 1, row, row + 1) for c in (col - 1, col, col + 1)]
                reached += [(r, c) for r, c in near if (r, col) in cells or (row, c) in cells]
    return labels


def test_regions_are_those_that_legal_moves_connect():
    rng = np.random.default_rng(0)
    for _ in range(300):
        free = rng.random(rng.integers(1, 12, 2)) < rng.random()
        assert np.array_equal(label_regions(free), slow_regions(free))


def test_doorways_part_rooms():
    assert FULL.rooms.tolist() == [[1, 1, 0, 2, 2, 2]] * 3
    assert FULL.rooms.dtype == np.int32
    assert GameMap(WALLS).rooms.max() == 1


@pytest.mark.parametrize(
    ("row", "spawnable"),
    [("SX.HX...", "10000000"), (".X.HX...", "00110000"), (".X..X...", "00000111"), ("S.B.....", "11000000")],
)
def test_spawnable_follows_the_seeker_then_the_hider_then_the_largest_region(row, spawnable):
    assert parse_map(row).spawnable.tolist() == [[cell == "1" for cell in spawnable]]


def test_a_map_is_frozen_and_shares_nothing_with_its_arguments():
    walls, seekers = WALLS.copy(), [np.array([0, 0])]
    game_map = GameMap(walls, seekers)
    walls[:], seekers[0][0] = True, 2
    assert np.array_equal(game_map.walls, WALLS)
    assert repr(game_map.seekers) == "[(0, 0)]"
    with pytest.raises(FrozenInstanceError):
        game_map.name = "other"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_are_equal_and_read_only(duplicate):
    twin = duplicate(replace(FULL, name="twin"))
    assert (twin, hash(twin), twin.name) == (FULL, hash(FULL), "twin")
    arrays = (twin.walls, twin.furniture, twin.yard, twin.rooms, twin.spawnable)
    assert not any(array.flags.writeable for array in arrays)


def test_every_part_counts_towards_equality():
    blanks = {"seekers": [], "hiders": [], "boxes": [], "spots": [], "doorways": []}
    blanks |= {"furniture": None, "yard": None, "room_names": {}, "header": {}}
    maps = [FULL, *(replace(FULL, **{part: blank}) for part, blank in blanks.items())]
    maps += [GameMap(np.zeros((2, 4))), GameMap(np.zeros((4, 2))), GameMap(np.eye(4, 2))]
    assert len(set(maps)) == len(maps)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"walls": [0, 1]}, "rows and columns"),
        ({"walls": [[0, 1], [0]]}, "different lengths"),
        ({"walls": WALLS * 2}, "only True and False"),
        ({"walls": np.broadcast_to(False, (10**6, 10**6))}, f"{MAX_SIDE:,}"),
        ({"walls": np.zeros((0, 3))}, "0 by 3"),
        ({"yard": np.zeros((2, 2))}, "yard has shape"),
        ({"yard": WALLS}, "yard covers the wall"),
        ({"furniture": YARD}, "not among the walls"),
        ({"seekers": (0, 0)}, r"must list \(row, col\)"),
        ({"seekers": [(0.5, 0)]}, "whole numbers"),
        ({"seekers": [(-1, 0)]}, "off the 3 by 6 map"),
        ({"seekers": [(0, 2)]}, "on a wall"),
        ({"seekers": [(0, 0)] * (MAX_SEEKERS + 1)}, "more seekers than the limit"),
        ({"hiders": [(0, 0)] * (MAX_HIDERS + 1)}, "more hiders than the limit"),
        ({"hiders": [(0, 5)]}, "in the yard"),
        ({"spots": [(0, 5)]}, "in the yard"),
        ({"spots": [(0, 1), (0, 1)]}, "twice"),
        ({"spots": [(2, 3)]}, "on a spot"),
        ({"boxes": [(1, 0, 2, 1), (2, 1, 2, 1)]}, "on another box"),
        ({"room_names": {"a": (0, 0), "b": (2, 1)}}, "same room as 'a'"),
        ({"room_names": {"a": (1, 2)}}, "on a doorway"),
        ({"room_names": {"": (0, 0)}}, "printable"),
        ({"header": {"speed": 1}}, "a header holds only"),
        ({"header": {"hider_speed": None}}, "hider_speed must be"),
    ],
)
def test_faults_are_refused_by_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        replace(FULL, **change)


def test_too_many_rooms_are_refused():
    chequered = np.indices((400, 400)).sum(axis=0) % 2
    with pytest.raises(ValueError, match="79,999 rooms"):
        GameMap(chequered, doorways=[(0, 0)])
