"""`heatmap` and `coldest`, checked against SciPy's shortest paths and on hand-drawn maps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from hideseek_env.policy_kit import move_offsets
from policy_support import Game, drawn

MOVES = move_offsets(3).astype(int)


def path_costs(view, env, entering, starts):
    """From each start to every cell, among the boxes that member 0 knows, given each cell's cost."""
    free = ~view.walls[env]
    for top, left, bottom, right in view.boxes[env, 0]:
        free[top : bottom + 1, left : right + 1] = False
    padded, graph = np.pad(free, 1), np.full((free.size, free.size), np.inf)
    for row, col in np.argwhere(free):
        for r, c in MOVES[1:9] + np.array([row, col]):
            if padded[r + 1, c + 1] and (padded[r + 1, col + 1] or padded[row + 1, c + 1]):
                graph[row * free.shape[1] + col, r * free.shape[1] + c] = entering[r, c]
    indices = [np.ravel_multi_index(start, free.shape) for start in starts]
    return dijkstra(csgraph_from_dense(graph, null_value=np.inf), indices=indices).reshape(-1, *free.shape)


@pytest.mark.parametrize("speed", [1, 2])
@pytest.mark.parametrize("cols", [16, 21])
def test_heatmap_takes_a_shortest_path_to_the_nearest_hottest_cell(speed, cols):
    rules = {"rows": 9, "cols": cols, "boxes": 3, "pool_size": 4, "seeker_speed": speed}
    game = Game("rooms", "heatmap", "coldest", envs=2, **rules)
    view = game.views[0]
    for _ in range(70):
        actions = game.choose()
        for env, heat in enumerate(view.heat[:, 0]):
            here = view.places[env, 0]
            now, then = path_costs(view, env, np.ones(heat.shape), [here, here + MOVES[actions[env, 0]]])
            goals = np.isfinite(now) & (heat == heat[np.isfinite(now)].max())
            assert then[goals].min() == max(now[goals].min() - speed, 0)
        game.batch.step(actions)


def test_coldest_takes_a_path_of_least_heat_to_a_coldest_cell():
    game = Game("rooms", "random", "coldest", envs=2, rows=9, cols=13, boxes=2, capture="none", pool_size=4)
    view = game.views[1]
    for _ in range(120):
        actions = game.choose()
        for env, heat in enumerate(view.heat[:, 0]):
            here = view.places[env, 0]
            there = here + MOVES[actions[env, 2]]
            now, then = path_costs(view, env, heat, [here, there])
            goals = np.isfinite(now) & (heat == heat[np.isfinite(now)].min())
            if goals[*here]:
                assert actions[env, 2] == 0
            else:
                assert heat[*there] + then[goals].min() == now[goals].min()
                assert actions[env, 2] != 0
        game.batch.step(actions)
    assert view.heat[:, 0].max() > 30


def test_ties_are_broken_at_random():
    picture = "........... " * 5 + ".....S..... " + "........... " * 5 + "XXXXXXXXXXX "
    game_map = drawn(picture + picture.replace("S", "H"))
    actions = Game(game_map, "heatmap", "coldest", envs=2000, turns="simultaneous").choose()
    for moves in actions.T:
        counts = np.bincount(moves, minlength=9)
        assert counts[0] == 0
        for alike in (counts[1::2], counts[2::2]):
            assert 0.7 * alike.max() < alike.min()


def test_heatmap_stays_while_its_own_cell_is_among_the_hottest():
    actions = Game(drawn("S.X..H"), "heatmap", "still", flares=False, turns="simultaneous").run(20)
    assert not actions.any()


@pytest.mark.parametrize("seeker", ["heatmap", "belief"])
def test_flares_of_a_walled_off_hider_do_not_keep_a_seeker_from_the_other(seeker):
    row = "." * 60
    game_map = drawn(f"HX{row} XX{row} .S{row} ..{row} .{row}H")
    outcomes = Game(game_map, seeker, "still", envs=16, hider_speed=0, clock=2000).outcomes()
    assert (outcomes["caught"] == 1).all()


@pytest.mark.parametrize("flares", [False, True])
def test_both_keep_roaming_once_heat_is_saturated(flares):
    game_map = drawn("S........ ..XXXXX.. ......... XXXXXXXXX H........ ..XXXXX.. .........")
    game = Game(game_map, "heatmap", "coldest", flares=flares, turns="simultaneous")
    game.run(2500)
    assert game.views[1].heat[0, 0, 4].min() == 127
    assert flares or game.views[0].heat[0, 0, 0].max() == -128
    visited = set()
    for _ in range(600):
        game.step()
        visited |= {tuple(view.places[0, 0].tolist()) for view in game.views}
    assert {(row, col) for row in (2, 6) for col in range(2, 7)} <= visited


def test_both_face_the_way_that_they_walk():
    actions = Game("level3", "heatmap", "coldest", envs=4, facing=True).run(40)
    moved = actions[..., 0] > 0
    assert moved.mean() > 0.2
    np.testing.assert_array_equal(actions[moved][:, 1], actions[moved][:, 0])


@pytest.mark.parametrize("seeker", ["heatmap", "belief"])
def test_seekers_check_spots_from_within_reach(seeker):
    game_map = replace(drawn("S......... ..o......o"), hiders=[(1, 9)])
    game = Game(game_map, seeker, "still", reach=3, hider_speed=0, turns="simultaneous", clock=60)
    for _ in range(60):
        col, actions = game.views[0].places[0, 0, 1], game.step()
        if game.ended[0]:
            break
    assert game.batch.outcomes["won"][0]
    assert actions[0, 0, 1] > 0
    assert col < 8


def test_neither_moves_boxes():
    assert not Game("level4", "heatmap", "coldest", envs=8).run(200)[..., 1].any()


@pytest.mark.parametrize("hider", ["coldest", "evader"])
@pytest.mark.parametrize("aimless_steps", [0, 150])
def test_hiders_hide_their_objects_and_return(hider, aimless_steps):
    game = Game("objects", "still", "still", envs=16, hiders=2)
    for step in range(aimless_steps):  # North-west, to beyond what an observation says of the start.
        game.batch.step(np.tile([[0, 0], [1, 0], [(1, 8, 2, 1, 7)[step % 5], 0]], (16, 1, 1)))
    game.start_policies("still", hider)
    done = np.zeros(16, bool)
    while game.views[1].steps.max() < 450:
        game.step()
        done |= game.views[1].preparation == 0
        if done.all():
            break
    assert done.all()
