"""Users' generators and lists of maps give disjoint pools, and a bad map is refused with its seed."""

import re
from functools import partial

import numpy as np
import pytest

import hideseek_env as hs
from api_support import assert_same, both_copies, draw
from hideseek_env import memory
from hideseek_env.api.rerun import spec_of
from hideseek_env.maps import generate, pool, pools
from hideseek_env.replay import Recording, record
from map_support import open_ground, scatter, walls_of

SMALL = {"rows": 8, "cols": 8, "pool_size": 24, "clock": 5}


def maps_of(generator, **rules):
    return hs.load_scenario("rooms", generator=generator, **SMALL | rules).maps


@pytest.mark.parametrize("generator", [scatter, "map_support:scatter", ["maze", scatter, "pillars"]])
def test_the_splits_share_no_walls_whatever_their_seeds(generator):
    sizes = {"rows": 6, "cols": 6, "pool_size": 60}  # So small that the same walls come up in many seeds.
    train, test = (
        set().union(*(walls_of(maps_of(generator, pool=split, map_seed=seed, **sizes)) for seed in (0, 1)))
        for split in ("train", "test")
    )
    assert len(train) > 20 and len(test) > 20 and not train & test


def test_a_generator_with_fixed_walls_is_split_by_all_its_content():
    train, test = (set(maps_of(open_ground, pool=split)) for split in ("train", "test"))
    assert len(train) > 8 and len(test) > 8 and not train & test


def test_generators_take_turns_and_each_map_is_named_after_its_seed():
    maps = maps_of(["caves", scatter])
    for built_in, own in zip(maps[::2], maps[1::2], strict=True):
        assert built_in == generate("caves", 8, 8, int(built_in.name.removeprefix("caves-")))
        assert own == scatter(8, 8, int(own.name.removeprefix("map_support:scatter-")))
    assert pool(["caves", scatter], rows=8, cols=8, split="train", size=5, seed=0) == maps[:5]
    assert maps_of(["caves"]) == maps_of("caves")
    assert {(len(each.boxes), len(each.spots)) for each in maps_of(scatter, boxes=2, spots=3)} == {(2, 3)}


def test_a_scenario_file_names_generators_and_a_later_rule_replaces_them(tmp_path):
    text = 'version = 1\nbase = "rooms"\n[rules]\ngenerator = ["map_support:scatter", "maze"]\n'
    (tmp_path / "mixed.toml").write_text(text)
    game = hs.load_scenario(tmp_path / "mixed.toml", **SMALL)
    assert game.maps == maps_of([scatter, "maze"])
    by_function = game.with_rules({"generator": scatter})
    assert by_function.with_rules({"clock": 9}).maps == maps_of(scatter)
    assert by_function.with_rules({"generator": "maze"}).maps == maps_of("maze")


def test_a_generator_that_was_changed_gives_new_maps():
    class Shifted:
        by = 0

        def __call__(self, rows, cols, seed):
            return scatter(rows, cols, seed ^ self.by)

    generator = Shifted()
    before, generator.by = maps_of(generator), 1
    assert maps_of(generator) != before


def sometimes(fault):
    def generator(rows, cols, seed):
        return fault(rows, cols) if seed > 100 and seed % 3 == 0 else scatter(rows, cols, seed)

    return generator


def halves(rows, cols):
    walls = np.zeros((rows, cols), bool)
    walls[3] = True
    return hs.GameMap(walls, seekers=[(0, 0)], hiders=[(7, 7)])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda rows, cols: 1 / 0, "raised ZeroDivisionError"),
        (lambda rows, cols: np.zeros((rows, cols)), "must return a GameMap, not ndarray"),
        (
            lambda rows, cols: scatter(rows + 1, cols, 0),
            "9 by 8 cells, and the rules rows and cols ask for 8 by 8",
        ),
        (lambda rows, cols: hs.GameMap(np.ones((rows, cols))), "no free cell"),
        (halves, r"no way from the start \(0, 0\) to \(7, 7\)"),
        (lambda rows, cols: hs.GameMap(np.arange(64).reshape(8, 8) > 0), "too few connected free cells"),
    ],
)
def test_a_bad_map_is_refused_with_the_generator_and_the_seed(fault, cause):
    errors = []
    for split in ("train", "test"):  # A map that is only too cramped is made, and joins one of the splits.
        try:
            hs.BatchEnv("rooms", 1, generator=sometimes(fault), pool=split, **SMALL)
        except ValueError as error:
            errors.append(str(error))
    assert re.search(cause, errors[0])
    assert int(re.search(r"sometimes\.<locals>\.generator(, with seed |-)(\d+)", errors[0])[2]) % 3 == 0


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"generator": lambda rows, cols, seed: scatter(rows, cols, None)}, "draw every random number from"),
        ({"generator": partial(lambda rows, cols, seed: scatter(rows, cols, 2))}, "too few variants"),
        ({"generator": lambda seed: None}, "raised TypeError"),
        ({"generator": "map_support:missing"}, "cannot load the generator 'map_support:missing'"),
        ({"generator": "mine.py:make"}, "should be module:name"),
        ({"generator": ["rooms", "mazes"]}, "did you mean 'maze'"),
        ({"generator": []}, "should be a name, a function or a list"),
        ({"generator": 3}, "should be a name, a function or a list"),
        ({"pool_size": "infinite"}, "a whole number or \"endless\", not 'infinite'"),
        ({"pool_size": 0}, "rule pool_size should be greater than or equal to 1"),
        ({"map": "level1", "pool_size": "endless"}, "needs a generator, or boxes or spots"),
        ({"map": "level1", "test_share": 0.5}, "at least two maps"),
        ({"test_share": 1}, "rule test_share should be less than 1"),
    ],
)
def test_bad_rules_for_maps_are_named(rules, cause):
    with pytest.raises(ValueError, match=cause):
        _ = [hs.load_scenario("rooms", pool=split, **rules).maps for split in ("train", "test")]


def test_a_list_of_maps_is_split_on_request_whatever_its_order():
    maps = [scatter(8, 8, seed) for seed in range(10)]
    maps.append(hs.GameMap(maps[0].walls, seekers=[(1, 1)]))

    def split(maps, share):
        return [
            hs.load_scenario("level3", map=maps, pool=each, test_share=share).maps
            for each in ("train", "test")
        ]

    train, test = split(maps, 0.3)
    assert (len(walls_of(train)), len(walls_of(test)), len(train) + len(test)) == (7, 3, 11)
    assert not walls_of(train) & walls_of(test)
    assert split(maps[::-1], 0.3) == [train[::-1], test[::-1]]
    assert [[len(each) for each in split(maps[:10], share)] for share in (0.001, 0.999)] == [[9, 1], [1, 9]]


@pytest.mark.filterwarnings("error")
def test_a_test_pool_that_is_the_training_pool_says_so():
    maps = (scatter(8, 8, 0), scatter(8, 8, 1))
    with pytest.warns(UserWarning, match="same maps as its training pool: set the rule test_share"):
        assert hs.load_scenario("level3", map=maps, pool="test").maps == maps
    assert hs.load_scenario("level3", map=maps, pool="test", test_share=0).maps == maps
    assert len(hs.load_scenario("objects", pool="test").maps) == 2


@both_copies
def test_an_env_with_a_generator_of_its_own_is_copied(duplicate):
    env = hs.BatchEnv("rooms", 4, generator=[scatter, "maze"], **SMALL)
    env.reset(seed=0)
    twin = duplicate(env)
    for actions in draw(np.random.default_rng(0), env.layout, 12, 4, 4):
        assert_same(twin.step(actions), env.step(actions))


def test_a_snapshot_of_another_function_of_the_same_name_is_refused():
    first, second = (
        hs.BatchEnv("rooms", 1, generator=lambda *size, by=by: scatter(*size[:2], size[2] ^ by), **SMALL)
        for by in (0, 1)
    )
    first.reset(seed=0)
    with pytest.raises(ValueError, match="differs in maps"):
        second.set_state(None, first.get_state())


@pytest.mark.parametrize("pool_size", [24, "endless"])
def test_stored_games_hold_their_maps_and_name_no_function(pool_size, tmp_path):
    game = hs.load_scenario("rooms", generator=scatter, **SMALL | {"pool_size": pool_size})
    played = record(game, "random", "random", seed=3)
    played.save(tmp_path / "game.json")
    env = hs.BatchEnv(game, 1)
    env.reset(seed=3)
    assert Recording.load(tmp_path / "game.json").scenario.maps == env.current_maps
    assert len(list(Recording.load(tmp_path / "game.json").scenes())) > 1  # It checks the checksum.
    stored = spec_of(game, "seeker", "uint8").kwargs
    assert "generator" not in stored["rules"] and len(stored["maps"]) == len(game.maps)


@pytest.mark.parametrize(
    ("envs", "rules", "cause"),
    [
        (1, {"seeker_vision": 15, "pool_size": 256}, "pool of 256 maps of 'rooms' needs .* lower pool_size"),
        (10_000, {"pool_size": 32}, "num_envs=10,000 of 'rooms' needs .* at most 1,024 envs fit"),
    ],
)
def test_memory_is_checked_before_any_map_is_made(monkeypatch, envs, rules, cause):
    monkeypatch.setattr(memory, "machine_memory", lambda: 2**34)
    monkeypatch.setattr(pools, "generate", lambda *request: pytest.fail("a map was made"))
    with pytest.raises(ValueError, match=cause):
        hs.BatchEnv("rooms", envs, rows=2048, cols=2048, **rules)


@pytest.mark.parametrize(
    ("files", "limits"),
    [
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "536870912\n"}, [2**29]),
        (
            {
                "proc/self/cgroup": "0::/job/step\n",
                "sys/fs/cgroup/job/step/memory.max": "max\n",
                "sys/fs/cgroup/job/memory.max": "1024\n",
            },
            [1024],
        ),
        (  # Version 1, in a container that sees its own group as the root.
            {
                "proc/self/cgroup": "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n0::/\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": "2048\n",
            },
            [2048],
        ),
        ({}, []),
    ],
)
def test_a_containers_memory_limit_is_seen(tmp_path, monkeypatch, files, limits):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.cgroup_limits(tmp_path) == limits
    monkeypatch.setattr(memory, "cgroup_limits", lambda root: limits)
    assert memory.machine_memory.__wrapped__() == min([*limits, memory.psutil.virtual_memory().total])
