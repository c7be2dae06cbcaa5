"""`BatchEnv`: resets, seeds, events, snapshots and maps."""

import pickle

import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, GAMES, assert_same, corridor, draw, every_game


def started(num_envs, seed=0, **options):
    batch = hs.BatchEnv(num_envs=num_envs, **options)
    batch.reset(seed=seed)
    return batch


def script(batch, steps=40):
    return draw(np.random.default_rng(0), batch.layout, steps, batch.num_envs, len(batch.agents))


def play(batch, actions, envs=slice(None)):
    def everything(step):
        return *batch.step(step), batch.final_obs, batch.action_masks, *batch.events, batch.state()

    return [[array[envs] for array in everything(step)] for step in actions]


def test_buffers_are_reused_only_on_request():
    lean, safe = (started(4, copy=copy, **GAMES["simultaneous"]) for copy in (False, True))
    first, second = script(lean, 2)
    kept = lean.step(first)
    assert_same(kept, safe.step(first))
    assert all(np.shares_memory(*pair) for pair in zip(kept, lean.step(second), strict=True))
    assert_same(kept, safe.step(second))


@every_game
def test_every_reset_has_its_flag_and_a_single_envs_final_observation(game):
    seeds, ends = [5, 6, 7], 0
    batch, singles = (
        started(3, seeds, **game),
        [hs.parallel_env(**game, obs_dtype="uint8", keep_caught=True) for _ in seeds],
    )
    for env, seed in zip(singles, seeds, strict=True):
        env.reset(seed=seed)
    for actions in script(batch, 80):
        observations, _, terminated, truncated = batch.step(actions)
        for e, env in enumerate(singles):
            seen, _, terminations, truncations, infos = env.step(
                dict(zip(batch.agents, actions[e], strict=True))
            )
            assert (terminated[e], truncated[e]) == (terminations["seeker_0"], truncations["seeker_0"])
            if env.agents:
                assert not batch.final_obs[e].any()
            else:
                assert_same(batch.final_obs[e], np.stack(list(seen.values())))
                result = [infos["seeker_0"][name] for name in ("score", "ticks", "caught", "seekers_won")]
                assert batch.outcomes[e].tolist() == (*result, 0)
                seen, ends = env.reset()[0], ends + 1
            assert_same(observations[e], np.stack(list(seen.values())))
    assert ends >= 9


def test_neighbouring_seeds_and_unseeded_batches_share_no_stream():
    states = [started(64, seed, scenario="rooms").state() for seed in (0, 1, 2**64 - 1, None, None)]
    assert len(np.unique(np.concatenate(states), axis=0)) == 5 * 64


@every_game
def test_an_envs_trajectory_does_not_depend_on_its_neighbours(game):
    crowd, alone = started(37, range(37), threads=4, **game), started(1, 20, **game)
    actions = script(crowd)
    assert_same(play(crowd, actions, slice(20, 21)), play(alone, actions[:, 20:21]))


def test_events_outlast_the_reset():
    batch = started(1, scenario=corridor(2, 4), turns="simultaneous")
    saw, caught = [], []
    for _ in range(4):
        terminated = batch.step([[EAST, 0, 0]])[2]
        saw.append(np.argwhere(batch.events.saw[0]).tolist())
        caught.append(np.argwhere(batch.events.caught[0]).tolist())
    assert saw == [[[0, 1], [0, 2], [1, 0]], [[0, 2], [2, 0]], [[0, 2], [2, 0]], []]
    assert caught == [[], [[0, 1]], [], [[0, 2]]]
    assert terminated[0] and batch.alive.all()


@every_game
def test_a_snapshot_goes_on_identically_in_any_env_of_any_batch(game):
    batch, other = started(4, **game), hs.BatchEnv(num_envs=3, **game)
    actions = script(batch)
    observations = play(batch, actions[:5])[-1][0]
    whole, one = batch.get_state(), pickle.loads(pickle.dumps(batch.get_state(2)))
    expected = play(batch, actions)
    assert_same(batch.set_state(None, whole), observations)
    assert_same(play(batch, actions), expected)
    other.set_state([0, 1, 2], one)
    assert_same(play(other, actions[:, [2, 2, 2]]), [[each[[2, 2, 2]] for each in step] for step in expected])


def test_a_snapshot_that_does_not_fit_is_refused():
    batch = started(4, scenario="rooms")
    before = batch.state()
    for indices, saved, message in (
        (0, started(1, scenario="rooms", pool="test").get_state(), "differs in pool"),
        (0, started(1, scenario="level3").get_state(), "another game"),
        ([0, 1, 2], batch.get_state([3, 2]), "holds 2 envs"),
        (4, batch.get_state(0), "from 0 to 3"),
        (0, before, "what get_state returned"),
    ):
        with pytest.raises(ValueError, match=message):
            batch.set_state(indices, saved)
    assert_same(batch.state(), before)


def test_a_mask_resets_only_its_envs():
    batch, mask = started(3, scenario="rooms"), np.array([False, True, False])
    first = batch.state()
    play(batch, script(batch, 5))
    later = batch.state()
    batch.reset(seed=0, mask=mask)
    assert_same(batch.state(), np.where(mask[:, None], first, later))


def test_chosen_maps_hold_across_automatic_resets():
    batch = hs.BatchEnv("rooms", 3, clock=1)
    batch.reset(seed=0, maps=[7, -1, 200])
    batch.set_maps([1, 2])
    visited = []
    for actions in script(batch):
        batch.step(actions)
        visited.append(batch.map_indices)
    assert [set(each) for each in np.transpose(visited).tolist()] == [{7}, {1, 2}, {200}]
    assert_same(batch.view("seeker").walls[2].copy(), batch.maps[200].walls.copy())


def walls_visited(seed=0, **rules):
    batch, walls = started(16, seed, scenario="rooms", clock=1, pool_size=32, **rules), set()
    for actions in script(batch):
        batch.step(actions)
        walls |= {state[: 32 * 32].tobytes() for state in batch.state()}
    return walls


def test_pools_are_disjoint_and_follow_the_map_seed_alone():
    train = walls_visited()
    assert len(train) == 32 and walls_visited(seed=1) == train
    assert not train & walls_visited(pool="test") and not train & walls_visited(map_seed=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mask": [1, 0]}, "2 booleans"),
        ({"mask": [True]}, "2 booleans"),
        ({"maps": [0, 256]}, "from -1 to 255"),
        ({"maps": [0.0, 1.0]}, "whole numbers"),
        ({"maps": [0, 1, 2]}, "each of 2 envs"),
        ({"seed": [1]}, "each of 2 envs"),
        ({"seed": [1, -1], "maps": 3}, "a seed"),
    ],
)
def test_a_refused_reset_changes_nothing(arguments, message):
    batch, twin = (started(2, scenario="rooms", clock=5) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        batch.reset(**arguments)
    assert_same(play(batch, script(batch, 8)), play(twin, script(twin, 8)))


def test_the_first_call_is_a_reset_of_all_envs():
    batch = hs.BatchEnv("level3", 2)
    for call in (batch.state, batch.get_state, lambda: batch.step(np.zeros((2, 4), int))):
        with pytest.raises(ValueError, match="reset"):
            call()
    with pytest.raises(ValueError, match="all envs"):
        batch.reset(mask=[True, False])


def test_a_view_cannot_be_written_to():
    view = started(2, **GAMES["simultaneous-parts"]).view("hider")
    arrays = {name: getattr(view, name) for name in dir(view) if not name.startswith("_")}
    arrays = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
    assert len(arrays) > 15 and not [name for name, array in arrays.items() if array.flags.writeable]
