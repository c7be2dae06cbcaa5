"""Weighted draws, replaced maps and endless pools."""

import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest

import hideseek_env as hs
from api_support import assert_same, both_copies, draw, single, vector
from hideseek_env.maps import generate
from map_support import observations_in_a_new_process, scatter, walls_of

SMALL = {"rows": 10, "cols": 10, "pool_size": 4, "clock": 5}
ENDLESS = SMALL | {"pool_size": "endless"}
NEW = [generate("maze", 10, 10, seed) for seed in range(8)]


def started(envs=6, seed=0, threads=1, **rules):
    env = hs.BatchEnv("rooms", envs, threads, **SMALL | rules)
    env.reset(seed)
    return env


def script(env, steps, seed=0):
    return draw(np.random.default_rng(seed), env.layout, steps, env.num_envs, len(env.agents))


def played(env, steps, seed=0):
    return [(*env.step(actions), env.state(), env.final_obs) for actions in script(env, steps, seed)]


def shares_drawn(env):
    drawn = []
    for _ in range(8):
        env.reset()
        drawn.append(env.map_indices)
    return np.bincount(np.ravel(drawn), minlength=4) / np.size(drawn)


@pytest.mark.parametrize("scale", [1, 1e-320, 3e307])
def test_maps_are_drawn_in_proportion_to_their_weights(scale):
    env = started(500)
    env.set_maps(weights=np.array([0, 1, 0, 4]) * scale)
    shares = shares_drawn(env)
    assert shares[0] == shares[2] == 0 and shares[1] == pytest.approx(0.2, abs=0.025)
    env.set_maps([2, 0, 3], weights=[3, 1, 0])
    assert shares_drawn(env) == pytest.approx([0.25, 0, 0.75, 0], abs=0.025)
    env.set_maps([1] * 30 + [2] * 10)
    assert shares_drawn(env) == pytest.approx([0, 0.75, 0.25, 0], abs=0.025)


def test_weights_change_no_other_draw_and_need_no_new_binding():
    listed, weighted, plain = started(), started(), started()
    arrays = weighted._world.arrays
    listed.set_maps([2]), weighted.set_maps(weights=[0, 0, 0.3, 0])
    assert_same(played(weighted, 12), played(listed, 12))
    weighted.set_maps(None)
    assert_same(weighted.reset(seed=1), plain.reset(seed=1))
    assert weighted._world.arrays is arrays


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda env: env.set_maps(weights=[1, 1]), "weights must be 4 numbers"),
        (lambda env: env.set_maps([1], weights=["a"]), "weights must be 1 numbers"),
        *(
            (lambda env, bad=bad: env.set_maps(weights=[0, 0, 0, bad]), "finite")
            for bad in (0, -1, np.nan, np.inf)
        ),
        (lambda env: env.set_maps([]), "at least one map"),
        (lambda env: env.set_maps([0.5, 0.5]), "whole numbers from 0 to 3"),
        (lambda env: env.replace_maps([4], NEW[:1]), "whole numbers from 0 to 3"),
        (lambda env: env.replace_maps([0, 0], NEW[:2]), "2 different indices"),
        (lambda env: env.replace_maps([0], NEW[:2]), "2 different indices"),
        (lambda env: env.replace_maps([0], ["maze"]), "a GameMap for each index"),
        (lambda env: env.replace_maps([0, 1], [NEW[0], generate("maze", 10, 11, 5)]), "'maze-5' is 10 by 11"),
        (lambda env: env.replace_maps([0], [generate("maze", 9, 9, 0, boxes=1)]), "1 boxes"),
        (lambda env: env.replace_maps([0], [generate("maze", 9, 9, 0, spots=1)]), "has spots"),
        (lambda env: env.replace_maps([0], [replace(NEW[0], yard=~NEW[0].walls)]), "has a yard"),
        (lambda env: env.replace_maps([0], [hs.GameMap([[0, 0]])]), "too few connected free cells"),
    ],
)
def test_a_refused_change_of_maps_changes_nothing(change, cause):
    env, twin = started(), started()
    with pytest.raises(ValueError, match=cause):
        change(env)
    assert env.maps == twin.maps
    assert_same(played(env, 7), played(twin, 7))


def test_running_episodes_finish_on_their_old_map_and_other_envs_keep_the_pool():
    env, twin = started(capture="none"), started(capture="none")
    old, indices = env.current_maps, env.map_indices
    env.replace_maps(range(4), NEW[4:]), env.replace_maps([3, 2, 1, 0], NEW[3::-1])
    assert env.maps == tuple(NEW[:4]) and twin.maps == env.scenario.maps
    assert_same(played(env, 4), played(twin, 4))
    assert env.current_maps == old
    for each in (env, twin):
        each.step(np.zeros((6, 4), int))
    assert_same((env.final_obs, env.outcomes), (twin.final_obs, twin.outcomes))
    assert env.final_maps == old and (env.outcomes["map"] == indices).all()
    assert env.current_maps == tuple(NEW[index] for index in env.map_indices)
    view = env.view("hider")
    assert tuple(view.maps[slot] for slot in view.map_indices) == env.current_maps
    assert np.array_equal(view.walls, [each.walls for each in env.current_maps])


def houses(count):
    """The first is the largest, and a later one has more spots and rooms, and odds."""
    maps = [generate("house", 16 - seed % 2, 18 - seed % 3, seed, spots=3 + seed) for seed in range(count)]
    return [*maps[:-1], replace(maps[-1], odds=np.indices(maps[-1].shape)[0] + 1)]


MAPS_AND_RULES = {
    "plain": ("rooms", NEW, {}),
    "far sight": ("rooms", NEW, {"seeker_vision": 5, "observation": "map"}),
    "boxes": (
        "rooms",
        [generate("rooms", 10, 10, seed, 3 - seed % 3) for seed in range(8)],
        {"movable_boxes": True},
    ),
    "duel": (
        "level1",
        [generate("maze", 5, 5, seed) for seed in range(8)],
        {"preparation": 0, "turns": "alternating"},
    ),
    "houses": ("house", houses(8), {"preparation": 2}),
}


def pool_of_one_and_of_all(make, scenario, maps, rules):
    return (make(scenario, map=given, clock=4, **rules) for given in (maps[:1], maps))


@pytest.mark.parametrize(("scenario", "maps", "rules"), MAPS_AND_RULES.values(), ids=MAPS_AND_RULES)
def test_replaced_maps_play_as_they_do_in_a_pool_from_the_start(scenario, maps, rules):
    changing, fixed = pool_of_one_and_of_all(
        lambda *game, **rules: hs.BatchEnv(*game, 3, **rules), scenario, maps, rules
    )
    fixed.set_maps([0])
    assert_same(changing.reset(seed=0), fixed.reset(seed=0))
    for turn in range(1, 40):
        changing.replace_maps(0, maps[turn % 8]), fixed.set_maps([turn % 8])
        assert_same(played(changing, 3, turn), played(fixed, 3, turn))
    assert len(changing.view("seeker").maps) <= 3 + 2 * 3  # Slots are used again.


PLAYERS = {
    "plain": ("heatmap", "belief", "cornering", "cloned", "mirrorbot", "a1", "coldest", "evader"),
    "boxes": ("belief", "builder"),
    "duel": ("oracle",),
    "houses": ("humanlike-hard", "nearest-spot", "house-hard", "evader"),
}


@pytest.mark.parametrize(("game", "player"), [(game, each) for game in PLAYERS for each in PLAYERS[game]])
def test_no_player_uses_a_stale_table(game, player):
    """In a mix, a player sits some episodes out, and so can come back to a slot that has another map."""
    scenario, maps, rules = MAPS_AND_RULES[game]
    role = "hider" if getattr(hs.load_policy(player), "roles", ()) == ("seeker",) else "seeker"

    def make(scenario, **rules):
        return hs.TeamEnv(scenario, role, [player, "still"], 5, **rules)

    changing, fixed = pool_of_one_and_of_all(make, scenario, maps, {"preparation": 2} | rules)
    fixed.set_maps([0])
    changing.reset(seed=0), fixed.reset(seed=0)
    for step, actions in enumerate(script(fixed, 100)):
        if step % 5 == 0:
            changing.replace_maps([0], [maps[step // 5 % 8]]), fixed.set_maps([step // 5 % 8])
        changing.step(actions), fixed.step(actions)
        assert_same(changing.compact_state(), fixed.compact_state(), f"step {step}")


def test_a_prior_for_each_map_is_not_used_for_a_new_one():
    env = hs.TeamEnv("rooms", "hider", type(hs.load_policy("belief"))(np.ones((4, 10, 10))), 2, **SMALL)
    env.reset(seed=0)
    env.replace_maps([0], NEW[:1])
    with pytest.raises(ValueError, match="a prior must have shape"):
        env.step(np.zeros((2, 2), int))


def test_every_api_replaces_maps_and_draws_the_old_one_until_the_episode_ends():
    options = {"scenario": "rooms", "render_mode": "ansi", **SMALL}
    for env in (
        single(**options).unwrapped,
        vector(**options),
        hs.parallel_env(**options),
        hs.env(**options),
    ):
        env.reset(seed=0)
        before = env.render()
        env.replace_maps([2], [NEW[0]]), env.set_maps(weights=[0, 0, 1, 0])
        assert env.render() == before
        env.reset(seed=0)
        assert set(env.current_maps) == {NEW[0]} and env.render() != before


def with_changes(envs=6, seed=0):
    env = started(envs, seed)
    for turn in range(4):
        env.replace_maps([turn % 2, 3], NEW[2 * turn : 2 * turn + 2])
        played(env, 3)
    env.set_maps([0, 1, 3], weights=[1, 2, 5])
    return env


def endless(envs=6, seed=0):
    env = started(envs, seed, generator=scatter, episodes_per_map=2, **ENDLESS)
    played(env, 12)
    return env


both_kinds = pytest.mark.parametrize("make", [with_changes, endless])


@both_kinds
@both_copies
def test_a_copy_goes_on_alike(make, duplicate):
    env = make()
    twin = duplicate(env)
    assert twin.maps == env.maps
    assert_same(played(twin, 30), played(env, 30))
    assert_same(twin.outcomes, env.outcomes)


def test_a_spawned_worker_goes_on_alike():
    envs = [with_changes(), endless()]
    with ProcessPoolExecutor(1, get_context("spawn")) as workers:
        there = list(workers.map(observations_in_a_new_process, envs, [30, 30]))
    assert_same(there, [observations_in_a_new_process(env, 30) for env in envs])


@both_kinds
def test_a_snapshot_brings_back_maps_that_are_long_gone(make):
    env, other = make(), make(seed=1)
    saved, maps, indices = pickle.loads(pickle.dumps(env.get_state())), env.current_maps, env.map_indices
    expected = played(env, 30 if make is endless else 2)
    for turn in range(8):
        if make is with_changes:
            env.replace_maps(range(4), [generate("caves", 10, 10, 4 * turn + each) for each in range(4)])
        played(env, 5)
    assert not set(maps) & set(env.view("seeker").maps[4:])
    for each in (env, other):
        each.set_state(None, saved)
        assert each.current_maps == maps and (make is endless or (each.map_indices == indices).all())
        assert_same(played(each, len(expected)), expected)


def test_a_snapshot_of_one_env_of_an_endless_pool_goes_into_many():
    env, other = endless(), endless(3, seed=1)
    other.set_state([0, 2], env.get_state([4]))
    for _ in range(6):  # Into the next episode.
        ours, theirs = env.step(np.ones((6, 4), int))[0], other.step(np.ones((3, 4), int))[0]
        assert np.array_equal(theirs[[0, 2]], ours[[4, 4]])


def maps_played(env, steps):
    ended = []
    for actions in script(env, steps):
        _, _, terminated, truncated = env.step(actions)
        ended += [env.maps[index] for index in env.outcomes["map"][terminated | truncated]]
        assert np.array_equal(env.view("seeker").walls, [env.maps[index].walls for index in env.map_indices])
    return ended


@pytest.mark.parametrize(
    ("envs", "rules", "most"), [(1, {}, 1), (40, {}, 4), (7, {"episodes_per_map": 3}, 3)]
)
def test_an_endless_pool_plays_each_map_so_often_in_flat_memory(envs, rules, most):
    env = started(envs, **ENDLESS | rules | {"clock": 2})
    plays = Counter(each.name for each in maps_played(env, 80))
    assert max(plays.values()) == most and len(plays) >= 40 * envs // most
    assert len(env._world.arrays.terrain) <= 2 + 6 * envs


def test_an_endless_pool_repeats_under_a_seed_for_any_number_of_threads():
    one, three = (started(200, 5, threads, episodes_per_map=5, **ENDLESS) for threads in (1, 3))
    expected = played(one, 16), one.outcomes
    assert_same((played(three, 16), three.outcomes), expected)
    one.reset(seed=5)
    assert_same((played(one, 16), one.outcomes), expected)


def test_endless_pools_of_other_seeds_and_of_the_other_split_have_other_maps():
    sizes = ENDLESS | {"rows": 20, "cols": 20, "clock": 1}
    seen = [
        walls_of(maps_played(started(2, **sizes | each), 5)) for each in ({}, {"seed": 1}, {"map_seed": 1})
    ]
    assert len(set().union(*seen)) == 30
    tiny = ENDLESS | {"rows": 4, "cols": 4, "generator": scatter, "clock": 1}  # It has 16 maps in all.
    train, test = (walls_of(maps_played(started(2, pool=split, **tiny), 60)) for split in ("train", "test"))
    assert len(train | test) == 16 and not train & test


def test_single_envs_meet_every_generator_and_matches_stay_paired():
    rules = ENDLESS | {"generator": ["maze", "caves"]}
    env, kinds = single(**rules).unwrapped, set()
    for seed in range(8):
        env.reset(seed=seed)
        kinds.add(env.current_maps[0].name.split("-")[0])
    assert kinds == {"maze", "caves"}
    result = hs.compare("rooms", ["random", "still"], "still", episodes=9, progress=False, **rules)
    first, second = (match.outcomes["map"].tolist() for match in result.played.values())
    assert first == second and len(set(first)) > 4


def test_a_generator_that_fails_later_moves_no_env():
    broken = []

    def generator(rows, cols, seed):
        return None if broken else scatter(rows, cols, seed)

    env, twin = (started(3, generator=each, **ENDLESS) for each in (generator, scatter))
    broken.append(True)
    with pytest.raises(ValueError, match=r"with seed \d+, must return a GameMap"):
        env.step(np.ones((3, 4), int))
    broken.clear()
    assert_same(played(env, 12), played(twin, 12))


@pytest.mark.parametrize(
    "call",
    [lambda env: env.set_maps([0]), lambda env: env.replace_maps(0, NEW[0]), lambda env: env.reset(maps=0)],
)
def test_an_endless_pool_has_no_indices_to_choose(call):
    with pytest.raises(ValueError, match='this one is "endless"'):
        call(started(**ENDLESS))
