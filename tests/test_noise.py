"""The rule `noise`, in drawn cases and against a slow, obvious version."""

import math

import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, WEST, both_turns, draw
from hideseek_env.maps import generate
from hideseek_env.view import true_places

NORTH_EAST, SOUTH = 2, 5


def heard(env, observations):
    """For each agent of the first env, the moves that point at a noise."""
    return [np.flatnonzero(each).tolist() for each in env.layout.split(observations[0])["noise"]]


def walled_apart(**rules):
    """A seeker at (2, 0) and a hider at (2, 4), with a wall between them."""
    walls = np.zeros((5, 8), bool)
    walls[:, 2] = True
    game = hs.GameMap(walls, seekers=[(2, 0)], hiders=[(2, 4)])
    env = hs.BatchEnv(game, 1, **{"turns": "simultaneous", "noise": 4, **rules})
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([0, WEST], [[EAST], []]),
        ([SOUTH, 0], [[], [WEST]]),
        ([SOUTH, 1], [[NORTH_EAST], [6]]),
        ([0, EAST], [[], []]),  # It ends five cells away.
        ([WEST, 0], [[], []]),  # A masked move goes nowhere.
    ],
)
def test_a_move_is_heard_through_a_wall_until_the_next_turn(moves, expected):
    env = walled_apart()
    assert heard(env, env.step([moves])[0]) == expected
    assert heard(env, env.step([[0, 0]])[0]) == [[], []]


def test_a_frozen_seeker_hears_nothing_and_a_new_episode_is_silent():
    env = walled_apart(preparation=2, clock=1)
    steps = [heard(env, env.step([[0, move]])[0]) for move in (WEST, EAST, WEST)]
    assert steps == [[[], []], [[EAST], []], [[], []]] and heard(env, env.final_obs) == [[EAST], []]


def test_only_the_direction_is_observed():
    near, far = walled_apart(noise=7, flares=False), walled_apart(noise=7, flares=False)
    near.step([[0, 0]]), far.step([[0, EAST]])
    np.testing.assert_array_equal(near.step([[0, EAST]])[0][0, 0], far.step([[0, EAST]])[0][0, 0])


@both_turns
@pytest.mark.parametrize(
    "rules", [{}, {"hider_speed": 2, "boxes": 6, "movable_boxes": True, "preparation": 5}]
)
def test_random_play_equals_the_slow_version(turns, rules):
    game = {"seekers": 2, "hiders": 3, "turns": turns, "clock": 12, "noise": 6, **rules}
    env, rng = hs.BatchEnv(generate("rooms", 12, 12, seed=0), 16, **game), np.random.default_rng(0)
    env.reset(seed=0)
    view, teams = env.view("seeker"), np.array([0, 0, 1, 1, 1])
    moved, noises = np.zeros((16, 5), bool), 0
    for _ in range(60):
        before, acting = true_places(view), env.acting
        observations, _, terminated, truncated = env.step(draw(rng, env.layout, 16, 5))
        places = true_places(view)
        moved = np.where(acting, (places != before).any(axis=2), moved) & ~(terminated | truncated)[:, None]
        hearing = env.alive & ((teams == 1) | (view.preparation == 0)[:, None])
        expected = np.zeros((16, 5, 9), np.uint8)
        for e, a, other in np.ndindex(16, 5, 5):
            down, right = places[e, other] - places[e, a]
            audible = moved[e, other] and env.alive[e, other] and max(abs(down), abs(right)) <= 6
            if audible and hearing[e, a] and teams[a] != teams[other]:
                eighths = round(math.atan2(right, -down) / (math.pi / 4)) % 8
                expected[e, a, 1 + eighths if down or right else 0] = 1
        np.testing.assert_array_equal(env.layout.split(observations)["noise"], expected)
        noises += expected.sum()
    assert noises > 1000
