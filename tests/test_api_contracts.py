"""What every API promises: results that stay, refusals that change nothing, copies, seeds and setters."""

import copy
import threading

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper, OrderEnforcingWrapper
from stable_baselines3.common.vec_env import VecEnvWrapper, VecFrameStack

import hideseek_env as hs
from api_support import (
    EAST,
    GAMES,
    Always,
    Counter,
    assert_same,
    both_copies,
    corridor,
    draw,
    every_game,
    single,
    vector,
)

MULTI_AGENT = ["batch", "parallel", "aec"]
WITH_POLICIES = [f"{api}-{role}" for api in ("single", "vector", "sb3") for role in ("seeker", "hider")]
every_api = pytest.mark.parametrize("api", MULTI_AGENT + WITH_POLICIES)
hard_games = pytest.mark.parametrize("game", ["simultaneous", "alternating-parts"])


class PlainVecWrapper(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        return self.venv.step_wait()


class Driver:
    """Steps any API, inside its library's wrappers, and on through the ends of episodes."""

    def __init__(self, api, **options):
        self.kind, _, role = api.partition("-")
        if role:
            options = {"role": role, "opponent": Counter(), **options}
        self.env = {
            "batch": lambda: hs.BatchEnv(num_envs=3, **options),
            "parallel": lambda: BaseParallelWrapper(hs.parallel_env(**options)),
            "aec": lambda: OrderEnforcingWrapper(hs.env(**options)),
            "single": lambda: gymnasium.wrappers.TransformReward(single(**options), float),
            "vector": lambda: gymnasium.vector.VectorWrapper(vector(num_envs=3, **options)),
            "sb3": lambda: PlainVecWrapper(hs.sb3_env(num_envs=3, **options)),
        }[self.kind]()

    def find(self, name):
        if self.kind == "single":
            return self.env.get_wrapper_attr(name)
        return getattr(self.env.unwrapped if self.kind == "vector" else self.env, name)

    def shed_sb3_wrapper(self):
        """No `VecEnvWrapper` can be copied or pickled."""
        self.env = self.env.unwrapped if self.kind == "sb3" else self.env

    def reset(self, seed=None):
        if self.kind == "sb3":
            self.env.seed(seed)
            return self.env.reset()
        result = self.env.reset(seed=seed)
        return self.env.last() if self.kind == "aec" else result

    def actions(self, rng):
        agents = len(self.find("scenario").agents)
        shape = {"batch": (3, agents), "parallel": (agents,), "aec": (), "single": ()}.get(self.kind)
        return draw(rng, self.find("layout"), *((self.env.num_envs,) if shape is None else shape))

    def step(self, actions):
        env = self.env
        if self.kind == "parallel":
            result = env.step(dict(zip(env.possible_agents, actions, strict=False)))
            return result if env.agents else (result, env.reset())
        if self.kind == "aec":
            env.step(actions)
            while env.agents and any(env.last()[2:4]):
                env.step(None)
            return env.last() if env.agents else self.reset()
        result = env.step(actions)
        if self.kind == "batch":
            return result, env.action_masks, env.alive, env.final_obs, tuple(env.events)
        return (result, env.reset()) if self.kind == "single" and any(result[2:4]) else result

    def play(self, steps=40, seed=0):
        rng = np.random.default_rng(seed)
        return [(self.step(self.actions(rng)), self.find("state")()) for _ in range(steps)]


def started(api, seed=0, **options):
    driver = Driver(api, **options)
    driver.reset(seed)
    return driver


@every_api
@hard_games
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_what_was_returned_never_changes(api, game, dtype):
    driver = Driver(api, **GAMES[game], **({} if api == "batch" else {"obs_dtype": dtype}))
    results, rng = [driver.reset(0)], np.random.default_rng(0)
    copies = copy.deepcopy(results)
    for _ in range(60):
        results.append(driver.step(driver.actions(rng)))
        copies.append(copy.deepcopy(results[-1]))
    assert_same(results, copies)


def spoil(result):
    if isinstance(result, np.ndarray):
        result[...] = 1
    elif isinstance(result, dict | list | tuple):
        for each in result.values() if isinstance(result, dict) else result:
            spoil(each)


@every_api
@hard_games
def test_callers_may_write_to_what_was_returned(api, game):
    spoiled, expected = started(api, **GAMES[game]), started(api, **GAMES[game]).play()
    rng = np.random.default_rng(0)
    for each in expected:
        result = spoiled.step(spoiled.actions(rng)), spoiled.find("state")()
        assert_same(result, each)
        spoil(result)


def faulty(actions):
    actions = np.array(actions)
    for value in (-1, 25, 2**32, -(2**63)):
        wrong = actions.copy()
        wrong.flat[-1] = value
        yield wrong[()]
    yield np.full(actions.shape, 2**64 - 1, np.uint64)[()]
    yield from (actions.astype(kind)[()] for kind in (float, bool, str, complex))
    yield np.full(actions.shape, None)[()]
    yield np.stack([actions, actions], axis=-1)


@every_api
@every_game
def test_a_refused_action_changes_nothing(api, game):
    driver, expected = started(api, **game), started(api, **game).play(14)
    rng = np.random.default_rng(0)
    for each in expected:
        actions = driver.actions(rng)
        for wrong in faulty(actions):
            with pytest.raises(ValueError, match="must"):
                driver.step(wrong)
        assert_same((driver.step(actions), driver.find("state")()), each)


@every_api
@hard_games
@both_copies
def test_a_copy_in_mid_episode_continues_identically(api, game, duplicate):
    driver = started(api, **GAMES[game])
    driver.play(4)
    driver.shed_sb3_wrapper()
    twin = duplicate(driver)
    assert_same(twin.play(seed=1), driver.play(seed=1))


@pytest.mark.parametrize("api", ["single-seeker", "vector-hider", "sb3-seeker"])
@both_copies
def test_a_copy_keeps_compiled_players_and_changed_settings(api, duplicate):
    driver = started(api, scenario="rooms", opponent=None, clock=30)
    driver.find("set_rules")(seeker_vision=2, clock=12)
    driver.find("set_maps")([4, 9])
    driver.play(7)
    driver.shed_sb3_wrapper()
    assert_same(duplicate(driver).play(), driver.play())


@every_api
def test_seeds(api):
    def trajectory(seed):
        return [state for _, state in started(api, seed, **GAMES["alternating"]).play(5)]

    used = started(api, 1, **GAMES["alternating"])
    used.play()
    used.reset(2**64 - 1)
    assert_same([state for _, state in used.play(5)], trajectory(2**64 - 1))
    assert_same(trajectory(np.uint8(7)), trajectory(7))
    assert not np.array_equal(trajectory(0), trajectory(1))
    assert not np.array_equal(trajectory(None), trajectory(None))
    for wrong in (-1, 2**64, 1.0, "1"):
        with pytest.raises(ValueError, match="seed"):
            used.reset(wrong)


@pytest.mark.parametrize("api", ["batch", "vector-seeker", "vector-hider", "sb3-seeker", "sb3-hider"])
@hard_games
def test_any_thread_count_plays_the_same(api, game):
    assert_same(started(api, threads=3, **GAMES[game]).play(), started(api, **GAMES[game]).play())


@every_api
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_states_fit_the_state_space(api, dtype):
    driver = started(api, **GAMES["alternating-parts"], **({} if api == "batch" else {"obs_dtype": dtype}))
    space, states = driver.find("state_space"), np.array([state for _, state in driver.play()])
    assert states.shape[1:-1] == ((driver.env.num_envs,) if hasattr(driver.env, "num_envs") else ())
    assert all(space.contains(state) for state in states.reshape(-1, *space.shape))
    assert len(np.unique(states, axis=0)) > 5


@every_api
def test_rules_and_maps_change_through_wrappers(api):
    changed = Driver(api, scenario="rooms", clock=50)
    changed.find("set_rules")(clock=4, seeker_vision=1, tick_reward=-3)
    changed.find("set_maps")([0])
    changed.reset(0)
    assert_same(
        [state for _, state in changed.play()],
        [state for _, state in started(api, scenario="rooms", clock=4, seeker_vision=1, pool_size=1).play()],
    )
    for rules, message in (({"window": 5}, "needs a new env"), ({"clok": 3}, "did you mean 'clock'")):
        with pytest.raises(ValueError, match=message):
            changed.find("set_rules")(**rules)
    assert changed.find("scenario").rules.tick_reward == -3


@pytest.mark.parametrize("api", WITH_POLICIES)
def test_the_opponent_changes_through_wrappers(api):
    changed = started(api, 0, opponent="still", **GAMES["simultaneous"])
    changed.find("set_opponent")("random")
    with pytest.raises(ValueError, match="did you mean 'still'"):
        changed.find("set_opponent")("stil")
    assert_same(changed.play(), started(api, 0, opponent="random", **GAMES["simultaneous"]).play())


def test_setters_run_through_the_libraries_own_calls():
    game = {"scenario": corridor(2), "turns": "simultaneous", "opponent": "still"}
    team, many = VecFrameStack(hs.sb3_env(role="hider", num_envs=4, **game), 2), vector("hider", **game)
    for env, call in ((team, team.env_method), (many, many.call)):
        env.reset()
        call("set_opponent", Always(EAST))
        call("set_rules", catch_reward=7)
        assert [env.step(np.zeros(4, int))[1].tolist() for _ in range(2)] == [[1] * 4, [-7] * 4]


def test_team_mates_change():
    env = single("hider", scenario=corridor(5, 1), opponent="still", teammates="still", clock=1).unwrapped
    env.reset(seed=0)
    env.set_teammates(Always(7))
    assert env.step(0)[4]["caught"] == 1


@pytest.mark.parametrize("make", [Counter, lambda: hs.load_policy("coldest")], ids=["plain", "compiled"])
def test_one_policy_object_serves_several_envs(make):
    shared, game = make(), GAMES["alternating"]
    apis = ["single-seeker", "vector-seeker", "sb3-seeker", "single-seeker"]
    drivers = []
    for seed, api in enumerate(apis):
        drivers.append(started(api, seed, opponent=shared, **game))
        with pytest.raises(ValueError, match="unknown policy"):  # The old opponent stays in place.
            drivers[-1].find("set_opponent")("nobody")
    alone = [started(api, seed, opponent=make(), **game) for seed, api in enumerate(apis)]
    for step in range(20):
        assert_same([each.play(1, step) for each in drivers], [each.play(1, step) for each in alone])


def test_a_function_of_one_observation_is_a_policy():
    env = single("hider", scenario=corridor(1), turns="simultaneous", opponent=lambda observation: EAST)
    env.reset(seed=0)
    assert env.step(0)[1] == -20


@pytest.mark.parametrize("api", ["single-seeker", "single-hider", "vector-seeker", "sb3-seeker"])
@pytest.mark.parametrize("move", [9, 0.5])
def test_a_policys_bad_action_is_refused(api, move):
    with pytest.raises(ValueError, match="must be"):
        started(api, opponent=Always(move), **GAMES["alternating"]).play(1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: hs.BatchEnv(num_envs=512, clock=7),
        lambda: hs.BatchEnv(num_envs=512, clock=7, threads=2),
        lambda: hs.TeamEnv(num_envs=512, clock=7, opponent="random"),
        lambda: vector(num_envs=512, clock=7),
    ],
    ids=["batch", "batch with workers", "team", "vector"],
)
def test_python_threads_that_share_an_env_take_turns(make):
    def play(env, steps, seen):
        for _ in range(steps):
            seen.append(hash(env.step(actions)[0].tobytes()))

    shared, alone, together, in_order = make(), make(), [], []
    shared.reset(seed=0), alone.reset(seed=0)
    actions = np.full((512, len(alone.agents)) if hasattr(alone, "agents") else 512, EAST)
    play(alone, 90, in_order)
    threads = [threading.Thread(target=play, args=(shared, 30, together), daemon=True) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(20)
    assert sorted(together) == sorted(in_order)


def test_a_reset_option_picks_the_map():
    walls = [each.walls.ravel() for each in hs.load_scenario("rooms").maps]
    for env in (hs.parallel_env(), hs.env(), single().unwrapped):
        env.reset(seed=0, options={"map": 17})
        assert np.array_equal(env.state()[: 32 * 32], walls[17])
    many, team = vector(num_envs=2, clock=2), hs.sb3_env(opponent="random", num_envs=2, seekers=1, clock=2)
    many.reset(options={"map": [8, 3]})
    team.set_options([{"map": 8}, {"map": 3}])
    team.reset()
    for env in [many, team] * 6:
        env.step(np.zeros(2, int))
        assert np.array_equal(env.state()[:, : 32 * 32], [walls[8], walls[3]])


@every_api
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "level33"}, "did you mean 'level3'"),
        ({"seeker_vison": 2}, "did you mean 'seeker_vision'"),
        ({"seeker_vision": 16}, "seeker_vision.* 15"),
        ({"seekers": 17}, "seekers.* 16"),
        ({"hiders": 65}, "hiders.* 64"),
        ({"rows": 2049}, "rows.* 2048"),
        ({"obs_dtype": "int8"}, "obs_dtype"),
    ],
)
def test_bad_options_are_refused_at_once(api, options, message):
    with pytest.raises(ValueError, match=message):
        Driver(api, **options)


@pytest.mark.parametrize("make", [hs.BatchEnv, hs.sb3_env, vector])
def test_a_batch_beyond_the_machines_memory_is_refused(make):
    with pytest.raises(ValueError, match=r"GiB: at most [\d,]+ envs fit"):
        make(num_envs=2**31 - 1)
    with pytest.raises(ValueError, match="num_envs"):
        make(num_envs=0)
