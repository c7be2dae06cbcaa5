"""Sight is symmetric, bends round no wall and leaks through no corner."""

import random

import numpy as np
import pytest

import hideseek_env as hs
from slow_rules.referee import cells_of
from slow_rules.slow_geometry import lines, visible


def walls_of(picture):
    return np.array([[char == "X" for char in row] for row in picture.split()])


def scattered(rng, side, density):
    return np.array([[rng.random() < density for _ in range(side)] for _ in range(side)])


@pytest.mark.parametrize(
    "picture",
    [
        "@X? X?? ???",
        "@.X?? ..... .....",
        "@X??? ...?? .....",
        "@X??? .X??? ..???",
        "..X?? @..X? ..X??",
        "@.... .X... ..??. ..???",
    ],
)
def test_drawn_cases(picture):
    """From `@`, all is seen but `?`."""
    cells = np.array([list(row) for row in picture.split()])
    (eye,) = cells_of(cells == "@")
    assert cells_of(~hs.visible(cells == "X", eye, 4)) == cells_of(cells == "?")


def test_either_cell_of_a_tie_will_do():
    assert sorted(lines((1, 2))) == [((0, 0), (0, 1), (1, 2)), ((0, 0), (1, 1), (1, 2))]
    for picture, seen in [(".X. ...", True), ("... .X.", True), (".X. .X.", False), (".X. X..", False)]:
        assert hs.visible(walls_of(picture), (0, 0), 2)[1, 2] == seen


@pytest.mark.parametrize("radius", range(16))
def test_an_open_map_shows_the_square(radius):
    seen = hs.visible(np.zeros((35, 35), bool), (16, 18), radius)
    assert seen.sum() == (2 * radius + 1) ** 2
    assert seen[16 - radius : 17 + radius, 18 - radius : 19 + radius].all()


@pytest.mark.parametrize("radius", range(16))
def test_sight_is_what_trying_every_line_finds(radius):
    rng, side = random.Random(radius), 2 * radius + 3
    for density in (0.02, 0.05, 0.1, 0.2, 0.4):
        walls = scattered(rng, side, density)
        for eye in [(radius + 1, radius + 1), (rng.randrange(side), rng.choice([0, side - 1]))]:
            walls[eye] = False
            on_map = cells_of(np.ones_like(walls))
            expected = visible(frozenset(cells_of(~walls)), eye, radius) & on_map
            assert cells_of(hs.visible(walls, eye, radius)) == expected


@pytest.mark.parametrize("radius", range(1, 16))
def test_sight_is_symmetric_and_the_same_turned_or_mirrored(radius):
    rng, side = random.Random(radius), radius + 2
    walls, eye = scattered(rng, side, 0.15), (1, 0)
    seen = hs.visible(walls, eye, radius)
    for cell in rng.sample(sorted(np.ndindex(side, side)), min(side**2, 20)):
        assert hs.visible(walls, cell, radius)[eye] == seen[cell]
    assert (hs.visible(walls.T, (0, 1), radius) == seen.T).all()
    assert (hs.visible(walls[::-1], (side - 2, 0), radius) == seen[::-1]).all()
    assert (hs.visible(walls[:, ::-1], (1, side - 1), radius) == seen[:, ::-1]).all()


@pytest.mark.parametrize("radius", range(1, 16))
def test_nothing_is_seen_through_a_wall_whose_cells_touch_only_at_corners(radius):
    rows, cols = np.indices((31, 31))
    for distance in {1, radius // 2 + 1, radius}:
        steps = abs(rows - 15) + abs(cols - 15)
        seen = hs.visible(steps == distance, (15, 15), radius)
        assert seen[15, 15 + distance]
        assert not seen[steps > distance].any()
