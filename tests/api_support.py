"""Games, players and comparisons that the tests of the APIs share."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import hideseek_env as hs

# Small enough for random play to end in catches as well as at the clock.
YARD = hs.GameMap(np.pad(np.ones((1, 1), bool), 2), boxes=[(0, 1, 0, 1)])
SMALL = {"scenario": YARD, "seekers": 2, "hiders": 3, "clock": 9, "flare_interval": 3}
PARTS = {"facing": True, "movable_boxes": True, "preparation": 2, "messages": 2}
GAMES = {
    "simultaneous": {**SMALL, "turns": "simultaneous"},
    "alternating": {**SMALL, "turns": "alternating"},
    "simultaneous-parts": {**SMALL, **PARTS, "turns": "simultaneous"},
    "alternating-parts": {**SMALL, **PARTS, "turns": "alternating"},
    "alternating-capped": {**SMALL, "turns": "alternating", "max_steps": 5},
}

every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
both_roles = pytest.mark.parametrize("role", ["seeker", "hider"])
both_turns = pytest.mark.parametrize("turns", ["simultaneous", "alternating"])
both_copies = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deepcopy", "pickle"]
)

EAST, WEST = 3, 7


def corridor(*hiders, length=8):
    """A seeker in column 0 of one row, and hiders in the given columns."""
    return hs.GameMap(np.zeros((1, length), bool), seekers=[(0, 0)], hiders=[(0, col) for col in hiders])


def single(role="seeker", **options):
    options = {"opponent": "random", "teammates": "random", **options}
    return gymnasium.make(f"HideSeek/{role.title()}-v0", **options)


def vector(role="seeker", num_envs=4, **options):
    options = {"opponent": "random", "teammates": "random", **options}
    return gymnasium.make_vec(f"HideSeek/{role.title()}-v0", num_envs, **options)


class Always:
    """Makes one move, for ever."""

    def __init__(self, move):
        self.move = move

    def start(self, view, seed):
        pass

    def act(self, view):
        return np.full(view.action_shape, self.move)


class Counter:
    """Its play shows every call that it has had in the episode."""

    def start(self, view, seed):
        self.turns = np.zeros(view.num_envs, np.int64)
        self.sizes = np.diff(view.layout.part_starts)

    def act(self, view):
        self.turns[view.just_reset] = 0
        self.turns += view.acting
        dice = (view.seeds % 97).astype(np.int64) + self.turns**2
        return ((dice[:, None] + 2 * np.arange(view.size))[..., None] % self.sizes).reshape(view.action_shape)


def draw(rng, layout, *shape):
    """Random actions, masked ones among them."""
    sizes = np.diff(layout.part_starts)
    actions = rng.integers(sizes, size=(*shape, len(sizes)))
    return actions[..., 0][()] if len(sizes) == 1 else actions


def assert_same(actual, expected, where="result"):
    """Equal in structure, types and values."""
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected.keys() - {"t"}:  # Monitor's wall time.
            assert_same(actual[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple) or getattr(expected, "dtype", None) == np.dtype(object):
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{i}]")
    elif isinstance(expected, np.ndarray):
        assert actual.dtype == expected.dtype and np.array_equal(actual, expected), where
    else:
        assert actual == expected, where
