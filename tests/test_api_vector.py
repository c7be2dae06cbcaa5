"""Gymnasium's single env and the native vector env."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from api_support import (
    EAST,
    GAMES,
    Always,
    Counter,
    assert_same,
    both_roles,
    both_turns,
    corridor,
    draw,
    every_game,
    single,
    vector,
)

every_mode = pytest.mark.parametrize("mode", AutoresetMode)


def native_and_sync(role="seeker", mode=AutoresetMode.NEXT_STEP, **options):
    native = vector(role, 5, autoreset_mode=mode, **options)
    return native, vector(
        role, 5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )


@every_game
@both_roles
@every_mode
def test_autoreset_modes_agree_with_sync_vector_env(game, role, mode):
    players = {"opponent": Counter(), "teammates": "random", "tick_reward": -0.1}
    native, sync = native_and_sync(role, mode, **players, **game)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert ends_of_equal_play(native, sync, 60, [3, 1, 4, 2**64 - 1, 0]) >= 20


def ends_of_equal_play(native, sync, steps, seeds):
    rng, ends, mode = np.random.default_rng(0), 0, native.autoreset_mode
    assert_same(native.reset(seed=seeds), sync.reset(seed=seeds))
    for _ in range(steps):
        actions = draw(rng, native.layout, 5)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        assert native.observation_space.contains(result[0])
        ended = result[2] | result[3]
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            options = {"reset_mask": ended}
            assert_same(native.reset(options=options), sync.reset(options=dict(options)))
            assert "reset_mask" in options
        assert_same(native.call("state"), sync.call("state"))
        assert_same(native.call("action_masks"), sync.call("action_masks"))
    return ends


@every_mode
@pytest.mark.parametrize(
    "options",
    [
        {"full_infos": True, "tuple_masks": True},
        {"max_episode_steps": -1, "disable_env_checker": True},
        {"max_episode_steps": None, "max_steps": 3},
        {"max_episode_steps": 50, "max_steps": 3},
    ],
    ids=str,
)
def test_options_agree_with_sync_vector_env(mode, options):
    native, sync = native_and_sync("hider", mode, **options, **GAMES["alternating-parts"])
    assert ends_of_equal_play(native, sync, 14, [3, 1, 4, 5, 0]) >= 5


@every_mode
def test_assigned_generators_agree_with_sync_vector_env(mode):
    native, sync = pair = native_and_sync(mode=mode, **GAMES["simultaneous"])
    for envs in pair:
        envs.set_attr("np_random", [np.random.default_rng(env) for env in range(5)])
    assert ends_of_equal_play(native, sync, 14, None) >= 5
    assert ends_of_equal_play(native, sync, 14, [7, None, None, 8, None]) >= 5
    assert native.np_random_seed == sync.np_random_seed == (7, -1, -1, 8, -1)


def test_the_documented_differences_from_sync_vector_env():
    def last_info_and_maps(envs):
        envs.reset(seed=[0, 1, 2, 3, 4], options={"map": 3})
        info = [envs.step([0] * 5) for _ in range(4)][2][4]
        return info, {state[: 32 * 32].tobytes() for state in envs.call("state")}

    pair = native_and_sync(max_episode_steps=3, opponent="still")
    (ours, our_maps), (theirs, their_maps) = map(last_info_and_maps, pair)
    assert "score" in ours and "score" not in theirs and len(our_maps) == 1 < len(their_maps)
    for envs in (pair := native_and_sync(max_steps=3)):
        envs.call("set_maps", [3])
    assert ends_of_equal_play(*pair, 5, [0, 1, 2, 3, 4]) == 5


def test_attributes_are_read_and_set_as_on_sync_vector_env():
    native, sync = pair = native_and_sync(render_mode="ansi", **GAMES["alternating-parts"])
    for envs in pair:
        envs.reset(seed=[3, 1, 4, 1, 5])
        envs.set_attr("level", [1, 2, 3, 4, 5])
        envs.set_attr("note", "one for all")
        with pytest.raises(ValueError, match="5"):
            envs.set_attr("level", [1, 2])
        with pytest.raises(AttributeError):
            envs.get_attr("missing")
    for name in (
        "observation_space",
        "action_space",
        "state_space",
        "np_random_seed",
        "level",
        "note",
        "render",
    ):
        assert native.get_attr(name) == sync.get_attr(name), name
    for call in (
        ("get_wrapper_attr", "level"),
        ("has_wrapper_attr", "note"),
        ("has_wrapper_attr", "missing"),
    ):
        assert native.call(*call) == sync.call(*call), call
    with pytest.raises(ValueError, match="share it"):
        native.set_attr("scenario", "level3")
    with pytest.raises(ValueError, match=r"own reset\(\)"):
        native.call("reset")


@pytest.mark.parametrize("make", [single, vector])
class TestNpRandom:
    def starts(self, env, seed=None):
        return [env.reset(seed=seed)[0].tobytes()] + [env.reset()[0].tobytes() for _ in range(2)]

    @pytest.mark.parametrize("seed", [None, np.uint8(7), 2**64 - 1])
    def test_its_seed_replays_the_episodes(self, make, seed):
        env = make()
        played = self.starts(env, seed)
        assert self.starts(make(), env.np_random_seed) == played and len(set(played)) == 3

    def test_a_seed_read_before_the_first_reset_is_played(self, make):
        env = make()
        assert self.starts(make(), env.np_random_seed) == self.starts(env)

    def test_an_assigned_generator_decides_the_episodes(self, make):
        fresh, used = make(), make()
        seeded = self.starts(used, 0)
        for env in (fresh, used):
            env.np_random = np.random.default_rng(5)
        assert self.starts(fresh) == self.starts(used) != seeded
        state, played = used.np_random.bit_generator.state, self.starts(used)
        used.np_random.bit_generator.state = state
        assert self.starts(used) == played and self.starts(used, 0) == seeded
        with pytest.raises(ValueError, match="Generator"):
            used.np_random = np.random.RandomState(0)

    def test_a_wrappers_draws_change_no_game(self, make):
        env = make()
        played = self.starts(env, 3)
        env.reset(seed=3)
        assert env.np_random.random() == np.random.default_rng(3).random()
        assert env.reset()[0].tobytes() == played[1]


@pytest.mark.parametrize("scenario", ["level3", "level4"])
def test_the_action_space_samples_from_tuple_masks(scenario):
    env, flat = single(scenario=scenario, tuple_masks=True), single(scenario=scenario)
    (_, info), (_, plain) = env.reset(seed=0), flat.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(20):
        layout, action = env.unwrapped.layout, env.action_space.sample(info["action_mask"])
        assert_same(layout.split_mask(flat.unwrapped.action_masks()), info["action_mask"])
        assert plain["action_mask"][layout.part_starts[:-1] + action].all()
        info, plain = env.step(action)[4], flat.step(action)[4]


@both_roles
def test_full_infos_have_the_same_keys_and_types_at_every_step(role):
    """Minari's `DataCollector` needs this."""
    full, usual = (single(role, full_infos=flag, **GAMES["alternating"]) for flag in (True, False))
    infos, ended = [full.reset(seed=0)[1]], False
    usual.reset(seed=0)
    while not ended:
        infos.append(full.step(0)[4])
        *_, ended, _, last = usual.step(0)
        assert ("score" in last) == ended
    assert_same(infos[-1], last)
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert infos[0]["ticks"] == 0 < infos[-1]["ticks"]


def test_each_vector_env_has_its_own_autoreset_mode():
    envs = [vector(autoreset_mode=mode.value, **GAMES["simultaneous"]) for mode in AutoresetMode]
    assert [env.metadata["autoreset_mode"] for env in envs] == list(AutoresetMode)


def test_an_ended_env_wants_a_reset():
    one = single(**GAMES["alternating"] | {"clock": 1}).unwrapped
    many = vector(autoreset_mode=AutoresetMode.DISABLED, **GAMES["alternating"] | {"clock": 1})
    for env, action in ((one, 0), (many, [0] * 4)):
        with pytest.raises(ResetNeeded):
            env.step(action)
        env.reset(seed=0)
        env.step(action)
        with pytest.raises(ResetNeeded):
            env.step(action)


@both_turns
@both_roles
@pytest.mark.parametrize(("rule", "flags"), [("clock", (True, False)), ("max_steps", (False, True))])
def test_the_clock_terminates_and_the_cap_truncates(turns, role, rule, flags):
    env = single(role, scenario=corridor(5), opponent="still", turns=turns, **{rule: 3})
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(3)]
    assert [step[2:4] for step in steps] == [(False, False), (False, False), flags]
    assert [step[1] for step in steps] == [-1.0 if role == "seeker" else 1.0] * 3
    del steps[2][4]["action_mask"]
    assert_same(steps[2][4], {"score": -3.0, "ticks": 3, "caught": 0, "seekers_won": False})


def test_max_episode_steps_truncates_a_vector_env():
    env = vector(scenario=corridor(5), opponent="still", max_episode_steps=2)
    env.reset(seed=0)
    assert [env.step([0] * 4)[3].all() for _ in range(2)] == [False, True]


@both_turns
def test_a_hiders_episode_ends_at_its_own_catch(turns):
    env = single("hider", scenario=corridor(3, 7), opponent=Always(EAST), teammates="still", turns=turns)
    env.reset(seed=0)
    rewards, ended = [], False
    while not ended:
        observation, reward, ended, truncated, info = env.step(0)
        rewards.append(reward)
    assert rewards == ([1, 1, -20] if turns == "simultaneous" else [1, 1 - 20])
    assert not truncated and not observation.any() and (info["caught"], info["seekers_won"]) == (1, False)


@pytest.mark.parametrize("hiders", [(1,), (1, 6)], ids=["alone", "with a mate"])
def test_a_hider_caught_before_its_first_turn_has_one_step(hiders):
    options = {"scenario": corridor(*hiders), "opponent": Always(EAST), "teammates": "still"}
    env = single("hider", **options)
    for _ in range(2):
        assert not env.reset(seed=0)[0].any()
        assert env.step(EAST)[1:4] == (-20, True, False)
    for mode, ends in ((AutoresetMode.NEXT_STEP, [1, 0, 1, 0]), (AutoresetMode.SAME_STEP, [1, 1, 1, 1])):
        envs = vector("hider", 1, autoreset_mode=mode, **options)
        envs.reset(seed=0)
        steps = [envs.step([EAST]) for _ in ends]
        assert [(step[1][0], step[2][0]) for step in steps] == [(-20 * end, end) for end in ends]


@both_roles
def test_a_partial_reset_leaves_the_other_envs_alone(role):
    disturbed, calm = (vector(role, opponent=Counter(), **GAMES["alternating"]) for _ in range(2))
    rng, chosen = np.random.default_rng(0), np.array([True, False, False, True])
    disturbed.reset(seed=5), calm.reset(seed=5)
    for step in range(30):
        actions = draw(rng, calm.layout, 4)
        for ours, theirs in zip(disturbed.step(actions)[:4], calm.step(actions)[:4], strict=True):
            assert_same(ours[~chosen], theirs[~chosen])
        disturbed.reset(seed=step, options={"reset_mask": chosen})


def test_gymnasiums_vector_wrappers_work():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector(**GAMES["alternating"]))
    rng, episodes = np.random.default_rng(0), 0
    env.reset(seed=0)
    for _ in range(40):
        infos = env.step(draw(rng, env.unwrapped.layout, 4))[4]
        if "episode" in infos:
            episodes += infos["_episode"].sum()
            assert_same(infos["episode"]["r"], infos["score"])
            assert infos["episode"]["l"].tolist() == infos["ticks"].tolist()
    assert episodes >= 12


def test_worker_processes_play_the_same_game():
    game, seeds = GAMES["alternating"], [7, 8]
    native, workers = vector("hider", 2, **game), vector("hider", 2, vectorization_mode="async", **game)
    try:
        assert_same(native.reset(seed=seeds), workers.reset(seed=seeds))
        for actions in draw(np.random.default_rng(0), native.layout, 25, 2):
            assert_same(native.step(actions), workers.step(actions))
    finally:
        workers.close()
