"""No game depends on how a batch is split into blocks of envs or shared among threads."""

import pickle
import threading
from functools import partial

import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, assert_same, corridor, draw
from hideseek_env import memory
from hideseek_env.engine.batch_kernel import DONE_BY_LEADER, LEAD, _rebalance, run
from hideseek_env.world import map_tables, thread_pool

SMALL = {"rows": 12, "cols": 12, "pool_size": 3, "clock": 9, "flare_interval": 2}
BATCHES = {
    "two against two": ("rooms", 131, SMALL),
    "taking turns": ("level3", 131, {"spawn": "random", "clock": 9, "flare_interval": 2}),
    "boxes": ("level4", 131, {"clock": 5, "preparation": 3, "flare_interval": 2}),
    "nine agents": ("rooms", 59, SMALL | {"seekers": 3, "hiders": 6}),
    "largest teams": ("rooms", 7, SMALL | {"seekers": 16, "hiders": 64}),
    "crowds on a large map": ("rooms", 14, SMALL | {"rows": 80, "cols": 80, "seekers": 10, "hiders": 30}),
    "wide window": ("rooms", 131, SMALL | {"window": 9}),
}


def trajectory(batch, seeds, actions, again):
    """Return all outputs of a run. The envs of `again` are reset early, so flares and ends are staggered."""
    seen = [batch.reset(seed=seeds)]
    for number, step in enumerate(actions):
        if number == 3:
            seen.append(batch.reset(mask=again))
        seen += [*batch.step(step), batch.final_obs, batch.action_masks, *batch.events]
        seen += [batch.view(role).heat.copy() for role in ("seeker", "hider")]
    return seen


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", BATCHES)
def test_each_env_of_several_blocks_plays_as_it_does_alone(name, threads):
    scenario, envs, rules = BATCHES[name]
    batch, single = hs.BatchEnv(scenario, envs, threads, **rules), hs.BatchEnv(scenario, 1, **rules)
    rng = np.random.default_rng(0)
    actions, again = draw(rng, batch.layout, 24, envs, len(batch.agents)), rng.random(envs) < 0.5
    together = trajectory(batch, range(envs), actions, again)
    assert batch.view("seeker").heat.any()
    for env in range(envs):
        alone = trajectory(single, [env], actions[:, [env]], again[[env]])
        assert_same([array[[env]] for array in together], alone)


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize(("apart", "seen"), [(3, True), (4, False), (253, False), (256, False), (259, False)])
def test_agents_a_byte_apart_do_not_meet(apart, seen, upright):
    """Pairs are first sought by the lowest byte of row and column."""
    way = slice(None, None, -1 if upright else 1)
    line = hs.GameMap(np.zeros((1, 300)[way], bool), seekers=[(0, 0)], hiders=[(0, apart)[way]])
    batch = hs.BatchEnv(line, 1)
    assert batch.layout.split(batch.reset(seed=0))["opponents"][0, 0].sum() == seen


@pytest.mark.parametrize(("envs", "threads"), [(2, 2), (7, 3), (300, 2), (1600, 3)])
def test_the_shares_of_workers_that_never_run_shrink_to_half_and_no_game_changes(envs, threads):
    alone, threaded = (hs.BatchEnv("rooms", envs, count, **SMALL) for count in (1, threads))
    world = threaded._world.arrays
    threaded._world._lead = partial(run, world, LEAD)
    assert_same(alone.reset(seed=0), threaded.reset(seed=0))
    for actions in draw(np.random.default_rng(0), alone.layout, 150, envs, 4):
        assert_same(alone.step(actions), threaded.step(actions))
    shares, even = np.diff(world.thread_starts), envs // threads
    assert shares.sum() == envs
    assert even / 2 <= shares[-1] <= even / 2 + max(even // 64, 1)


@pytest.mark.parametrize("late", range(4))
def test_a_late_thread_hands_envs_to_each_of_the_others(late):
    world = hs.BatchEnv("level3", 512, threads=4)._world.arrays
    for turn in range(3):
        _rebalance(world, late, turn)
    assert np.diff(world.thread_starts).tolist() == [122 if thread == late else 130 for thread in range(4)]


@pytest.mark.parametrize("wrong", [-1, 2**16, 2**16 + 1, 2**32, -(2**63)])
@pytest.mark.parametrize("scenario", ["level3", "level4"])
def test_an_action_is_refused_whatever_its_lowest_bytes_and_wherever_it_is(scenario, wrong):
    batch = hs.BatchEnv(scenario, 150)
    batch.reset(seed=0)
    for env in (0, 64, 149):
        actions = 0 * draw(np.random.default_rng(0), batch.layout, 1, 150, len(batch.agents))[0]
        actions[env].flat[-1] = wrong
        with pytest.raises(ValueError, match=f"{batch.agents[-1]} in env {env}.*{wrong}"):
            batch.step(actions)
    assert not batch.view("seeker").steps.any()


def test_a_caught_hider_observes_zeros_whichever_entry_the_user_overwrote():
    batch = hs.BatchEnv(corridor(1, 7), 269, copy=False, turns="simultaneous")
    batch.reset(seed=0)
    observations = batch.step(np.tile([EAST, 0, 0], (269, 1)))[0]
    assert not batch.alive[:, 1].any()
    observations[:, 1] = np.eye(269)
    assert not batch.step(np.zeros((269, 3), int))[0][:, 1].any()


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda actions: actions.astype(np.uint8),
        lambda actions: actions.astype(">i8"),
        lambda actions: np.repeat(actions, 2, axis=1)[:, ::2],
        lambda actions: np.broadcast_to(actions, actions.shape),
    ],
)
@pytest.mark.parametrize("scenario", ["rooms", "level4"])
def test_actions_mean_the_same_however_they_are_stored(scenario, stored):
    plain, other = hs.BatchEnv(scenario, 5), hs.BatchEnv(scenario, 5)
    assert_same(plain.reset(seed=0), other.reset(seed=0))
    for actions in draw(np.random.default_rng(0), plain.layout, 6, 5, len(plain.agents)):
        assert_same(plain.step(actions), other.step(stored(actions)))


def test_a_step_after_an_interrupted_reset_is_a_step(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    batch = hs.BatchEnv("rooms", 3)
    batch.reset(seed=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batch._world, "_lead", interrupt)
        batch.reset(mask=np.array([True, False, False]))
    batch.step(np.zeros((3, 4), int))
    assert batch.view("seeker").steps.tolist() == [1, 1, 1]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_pool_casts_only_the_views_from_visited_cells_and_plays_the_same(threads, monkeypatch):
    def played():
        map_tables.terrain_tables.cache_clear()
        batch = hs.BatchEnv("rooms", 70, threads, rows=20, cols=30, pool_size=40, clock=9, boxes=2)
        actions = draw(np.random.default_rng(0), batch.layout, 12, 70, 4)
        seen = trajectory(batch, 0, actions, np.arange(70) % 2 == 0)
        free = sum(np.count_nonzero(~each.walls) for each in batch.scenario.maps)
        return seen, np.count_nonzero(batch._world.arrays.views[..., -1]), free

    eager, cast, free = played()
    assert cast == free
    monkeypatch.setattr(map_tables, "_MOST_BYTES_CAST_AT_ONCE", 1000)
    lazy, cast, _ = played()
    assert 0 < cast <= 70 * 4 * 15
    assert_same(eager, lazy)


def test_a_pool_beyond_the_memory_is_named(monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 2**20)
    with pytest.raises(ValueError, match=r"pool of 256 maps of 'rooms' needs .* lower pool_size"):
        hs.BatchEnv("rooms", 1)


@pytest.mark.parametrize("shape", [(81, 97), (4, 2048), (2048, 4)])
@pytest.mark.parametrize("rules", [{}, {"seeker_vision": 15, "seeker_speed": 9}, {"shared_sight": True}])
def test_a_reset_leaves_no_heat_at_any_edge_of_a_large_map(shape, rules):
    corners = [(row, col) for row in (0, shape[0] - 1) for col in (0, shape[1] - 1)]
    game_map = hs.GameMap(np.zeros(shape, bool), seekers=corners)
    used, new = (hs.BatchEnv(game_map, 9, hiders=30, flare_interval=2, **rules) for _ in range(2))
    used.reset(seed=0)
    for step in draw(np.random.default_rng(0), used.layout, 12, 9, 34):
        used.step(step)
    assert_same(used.reset(seed=1), new.reset(seed=1))
    assert np.array_equal(used._world.arrays.heat, new._world.arrays.heat)


def test_a_pickle_with_unknown_arrays_is_refused():
    batch = hs.BatchEnv("rooms", 2)
    del batch._world._arrays["sees"]
    with pytest.raises(ValueError, match="pickled by another release"):
        pickle.loads(pickle.dumps(batch))


def test_a_worker_sleeps_ever_longer_while_the_main_thread_never_runs_beside_it():
    world, sleeps = hs.BatchEnv("rooms", 8, threads=2)._world.arrays, []
    beside = [False] * 10 + [True, False]

    class StopEvent:
        wait = staticmethod(sleeps.append)

        def is_set(self):
            wake_event.set()
            return not beside

    def kernel(*_):
        world.chunk_table[-1, DONE_BY_LEADER] += beside.pop(0)

    wake_event = threading.Event()
    thread_pool._work(kernel, world, 1, wake_event, StopEvent())
    assert [round(1e4 * sleep) for sleep in sleeps] == [1, 2, 4, 8, 16, 32, 64, 128, 200, 200, 1]
