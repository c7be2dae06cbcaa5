"""The players that track their opponents: `belief`, `cornering`, `evader` and `builder`."""

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_baselines.scripted.belief import Belief
from hideseek_env.maps.regions import label_regions
from hideseek_env.policy_kit import move_offsets
from hideseek_env.world.global_state import Scene
from policy_support import Game, drawn

CORRIDOR = drawn("H........S.........")


def test_belief_and_evader_outplay_the_grid_games_players():
    def ticks(seeker, hider):
        return Game("rooms", seeker, hider, envs=128, pool_size=32).outcomes()["ticks"].mean()

    both = ticks("belief", "coldest")
    assert both < 0.7 * ticks("heatmap", "coldest")
    assert ticks("belief", "evader") > 1.5 * both


@pytest.mark.parametrize(
    "rules",
    [{}, {"hider_speed": 2, "turns": "alternating"}, {"spots": 9, "facing": True}, {"chosen_flares": True}],
)
def test_the_probabilities_sum_to_one_and_never_rule_out_the_true_cell(rules):
    game = Game("rooms", "belief", "random", envs=8, rows=16, cols=16, hiders=1, pool_size=4, **rules)
    for _ in range(80):
        actions, acting = game.choose(), game.views[0].acting
        probs = game.policies[0].probabilities[acting, :, 0]
        np.testing.assert_allclose(probs.sum(axis=(2, 3)), 1, atol=1e-4)
        assert not (probs * game.views[0].walls[acting, None]).any()
        rows, cols = game.views[1].places[acting, 0].T
        assert (probs[np.arange(len(probs)), :, rows, cols] > 0).all()
        game.batch.step(actions)


def test_a_flare_updates_the_probabilities_by_bayes_rule():
    game_map = drawn("S.X....... ..X..X.... ..X.H..... ..X....X..")
    game = Game(game_map, "belief", "still", envs=4, hider_speed=0, seeker_speed=0, turns="simultaneous")
    game.run(10)
    before = game.policies[0].probabilities[:, 0, 0]
    game.choose()
    cells = np.indices(game_map.shape)

    def around(cell):
        return (abs(cells - np.reshape(cell, (2, 1, 1))).max(axis=0) <= 2) & ~game_map.walls

    landings = np.array([around(cell).sum() for cell in np.ndindex(game_map.shape)]).reshape(game_map.shape)
    for env, flare in enumerate(game.views[0].flares[:, 0]):
        expected = before[env] * around(flare) / landings
        found = game.policies[0].probabilities[env, 0, 0]
        np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-4)


def test_overruled_it_learns_from_the_spot_that_was_really_checked():
    game = Game(drawn("XXXXX oSoXH XXXXo"), "belief", "still", envs=3, turns="simultaneous", flares=False)
    actions, policy = game.choose(), game.policies[0]
    before = policy.probabilities[:, 0, 0, 1]
    actions[:, 0] = [[0, 1 + 7], [0, 1 + 3], [0, 0]]  # The spot to the west, that to the east, and none.
    policy.overrule(game.views[0], actions[:, :1])
    game.batch.step(actions)
    game.choose()
    lowered = policy.probabilities[:, 0, 0, 1] < before / 2
    assert lowered[:, [0, 2]].tolist() == [[True, False], [False, True], [False, False]]


def test_a_caught_hider_has_no_probability_left():
    game = Game("level2", "belief", "still", envs=4)
    totals = set()
    for _ in range(60):
        actions, free = game.choose(), game.batch.alive[:, 1:].sum(axis=1)
        np.testing.assert_allclose(game.policies[0].probabilities.sum(axis=(1, 2, 3, 4)), free, atol=1e-3)
        totals |= set(free.tolist())
        game.batch.step(actions)
    assert totals == {1, 2, 3}


@pytest.mark.parametrize(("col", "ticks"), [(0, 9), (18, 21)])
def test_belief_looks_first_where_its_prior_says(col, ticks):
    prior = np.zeros(CORRIDOR.shape)
    prior[0, col] = 5
    game = Game(CORRIDOR, Belief(prior), "still", envs=4, hider_speed=0, flares=False)
    assert (game.outcomes()["ticks"] == ticks).all()


@pytest.mark.parametrize(
    "prior", [np.ones((2, 2)), -np.ones((1, 19)), np.zeros((1, 19)), [[np.nan] * 19], []]
)
def test_a_bad_prior_is_refused(prior):
    with pytest.raises(ValueError, match="prior"):
        Game(CORRIDOR, Belief(prior), "still")


@pytest.mark.parametrize("shared_sight", [False, True])
def test_two_seekers_split_up(shared_sight):
    walls = np.zeros((31, 3), bool)
    game_map = hs.GameMap(walls, seekers=[(14, 1), (16, 1)], hiders=[(0, 0), (30, 0)])
    game = Game(game_map, "belief", "still", envs=8, hider_speed=0, shared_sight=shared_sight)
    assert game.outcomes()["ticks"].max() <= 16


@pytest.mark.parametrize("rules", [{"seekers": 1}, {}, {"shared_sight": True}, {"seeker_vision": 0}])
def test_belief_never_dithers_over_hiders_that_cannot_move(rules):
    rules = {"envs": 64, "pool_size": 32, "hider_speed": 0, "flares": False, "clock": 1500, **rules}
    belief, heatmap = (Game("rooms", name, "still", **rules).outcomes() for name in ("belief", "heatmap"))
    assert belief["won"].all()
    assert belief["ticks"].mean() < 1.1 * heatmap["ticks"].mean()


@pytest.mark.parametrize(
    "rules", [{"flares": False}, {"chosen_flares": True}, {"flares": False, "facing": True, "view_angle": 30}]
)
def test_belief_finds_a_hider_that_waits(rules):
    belief, heatmap = (
        Game("rooms", name, "still", envs=128, pool_size=32, **rules).outcomes()
        for name in ("belief", "heatmap")
    )
    assert belief["won"].mean() > heatmap["won"].mean() - 0.03
    assert belief["ticks"].mean() < heatmap["ticks"].mean()


def test_belief_checks_no_tile_twice():
    game = Game("objects", "belief", "coldest", envs=4, preparation=1, objects=60)
    game.run(235)
    heat = game.views[0].heat[:, 0]
    for env, index in enumerate(game.views[0].map_indices):
        tiles = heat[env, *np.transpose(game.batch.maps[index].spots)]
        assert set(tiles.tolist()) == {0, -30}
        assert (tiles == -30).sum() >= 44


class Sidestepper:
    """Keeps as near to (5, 5) as it can, two cells or more from a seeker in sight."""

    def start(self, view, seed):
        pass

    def act(self, view):
        ends = view.places[:, :, None] + move_offsets(1)
        near = (abs(ends - view.sightings).max(axis=-1) < 2) & (view.sightings[..., 0] >= 0)
        return (abs(ends - 5).sum(axis=-1) + 100 * near + 1000 * (view.masks == 0)).argmin(axis=-1)


def test_cornering_catches_the_hider_that_sidesteps_belief():
    room = hs.GameMap(np.zeros((11, 11), bool), seekers=[(5, 0)], hiders=[(5, 5)])
    belief, cornering = (
        Game(room, name, Sidestepper, envs=32, clock=100).outcomes() for name in ("belief", "cornering")
    )
    assert belief["won"].mean() < 0.5
    assert cornering["won"].all() and cornering["ticks"].max() < 15


def test_cornering_walks_round_a_wall_to_a_hider_that_only_its_mate_sees():
    game_map = drawn("..X.... ..X.... .SXH..S ..X.... .......")
    game = Game(game_map, "cornering", "still", envs=8, shared_sight=True, clock=20)
    for _ in range(20):
        actions = game.choose()
        actions[:, 1] = 0  # The mate only watches.
        game.batch.step(actions)
        if game.batch.outcomes["won"].any():
            break
    assert game.batch.outcomes["won"].any()


FORTS = {
    "a box to push": drawn("S..X.... ...B.... ...X...H"),
    "a box to pull": drawn("S...XXX ....BHX ....XXX"),
    "a wide box": drawn("S....X... ......... ......... .....X..H", [(1, 5, 2, 5)]),
    "a box deep in a passage": drawn("S....XXXXX .......B.H .....XXXXX"),
    "two boxes in a row": drawn("S.....XXX ......BBH ......XXX"),
    "the seeker shut in": drawn("SX..... .B..... XX....H"),
}


@pytest.mark.parametrize("name", FORTS)
@pytest.mark.parametrize("facing", [False, True])
def test_belief_gets_past_boxes(name, facing):
    game = Game(FORTS[name], "belief", "still", envs=8, movable_boxes=True, facing=facing, clock=150)
    assert game.outcomes()["won"].all()


def test_belief_pulls_a_box_that_a_hider_braces():
    game = Game(drawn("S...X... ....BH.. ....X..."), "belief", "still", envs=8, movable_boxes=True, clock=40)
    assert game.outcomes()["won"].all()


@pytest.mark.parametrize("turns", ["alternating", "simultaneous"])
@pytest.mark.parametrize("seeker", ["heatmap", "belief"])
def test_evader_leaves_a_dead_end_for_a_loop(turns, seeker):
    game_map = drawn(
        """
        XXXXXXX.....................
        XXXXXXX.....................
        H.........XXXX..............
        XXXXXXX...XXXX.............S
        XXXXXXX.....................
        XXXXXXX.....................
        """
    )
    caught = {
        hider: Game(game_map, seeker, hider, envs=32, turns=turns, clock=100).outcomes()["won"].mean()
        for hider in ("coldest", "evader")
    }
    assert caught["coldest"] > 0.7
    assert caught["evader"] < 0.2


def test_evader_heeds_signals_and_hides_from_sight():
    def ticks(hider):
        return Game("house", "belief", hider, envs=256).outcomes()["ticks"].mean()

    assert ticks("evader") > 1.25 * ticks("coldest")


@pytest.mark.parametrize("other", ["still", "random"])
def test_evader_hides_where_there_is_no_loop(other):
    evader, others = (
        Game("level4", "belief", hider, envs=32).outcomes()["ticks"].mean() for hider in ("evader", other)
    )
    assert evader > others


def walled_in(game):
    """bool[envs, hiders]: the hiders that no seeker can walk to."""
    apart = []
    for env in range(game.batch.num_envs):
        scene = Scene(game.batch._world, env)
        free = ~scene.game_map.walls
        for top, left, bottom, right, _ in scene.boxes().values():
            free[top : bottom + 1, left : right + 1] = False
        regions = [label_regions(free)[cell] for cell in scene.places().values()]
        seekers = game.views[0].size
        apart.append([region not in regions[:seekers] for region in regions[seekers:]])
    return np.array(apart)


def test_builder_walls_itself_in_on_level4():
    game = Game("level4", "still", "builder", envs=8)
    game.run(20)
    assert walled_in(game).all()


def test_builder_outlasts_evader_on_level4():
    builder, evader = (
        Game("level4", "belief", hider, envs=16).outcomes()["ticks"] for hider in ("builder", "evader")
    )
    assert builder.min() > evader.max()


def test_builder_prefers_a_loop_to_a_fort_that_it_cannot_lock():
    rules = {"envs": 64, "pool_size": 32, "boxes": 12, "movable_boxes": True, "preparation": 60}
    builder, evader = (
        Game("rooms", "belief", hider, **rules).outcomes()["ticks"].mean() for hider in ("builder", "evader")
    )
    assert builder > 0.9 * evader


def test_builder_uses_two_boxes_where_one_is_not_enough():
    game_map = drawn(
        """
        ...X.........
        .H....B......
        ...X.........
        X.XX.........
        .............
        .B...........
        ............S
        """
    )
    game = Game(
        game_map, "belief", "builder", envs=4, movable_boxes=True, locks=True, preparation=25, clock=60
    )
    game.run(25)
    assert walled_in(game).all()
    assert not game.outcomes()["caught"].any()


def test_locked_forts_hold_and_others_do_not():
    assert not Game("level4", "belief", "builder", envs=8, locks=True).outcomes()["caught"].any()
    game = Game("level4", "belief", "builder", envs=8)
    game.run(20)
    game.start_policies("belief", "still")
    assert game.outcomes()["caught"].min() >= 2


@pytest.mark.parametrize(
    ("scenario", "rules", "missing"),
    [
        ("level4", {"preparation": 0}, "a preparation"),
        ("level4", {"movable_boxes": False}, "movable_boxes"),
        ("level4", {"map": "level3"}, "boxes on the map"),
        ("objects", {"boxes": 2, "movable_boxes": True}, "objects=0"),
    ],
)
def test_builder_says_what_a_game_lacks(scenario, rules, missing):
    with pytest.raises(ValueError, match=missing):
        Game(scenario, "still", "builder", **rules)
