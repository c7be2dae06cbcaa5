"""A user's `reward_fn` and `observation_fn` reach learners through every API, and nothing else."""

import itertools
import os
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import hideseek_env as hs
from api_support import (
    EAST,
    GAMES,
    Counter,
    assert_same,
    both_copies,
    both_roles,
    corridor,
    draw,
    every_game,
    single,
    vector,
)
from hideseek_env.replay import record

ALTERNATING = GAMES["alternating"]


def same_rewards(step):
    return step.rewards


def same_observations(view):
    return view.observations


def columns_moved(step):
    return step.next_places[..., 1] - step.places[..., 1] + 100 * step.just_reset[:, None] + step.rewards


class Walked:
    """Each member's place, the number of the team's turns so far, and the sum of its places on them."""

    memory = None

    def __call__(self, view):
        if self.memory is None:
            self.memory = np.zeros((view.num_envs, view.size, 3))
        self.memory[view.just_reset] = 0
        self.memory[view.acting] += np.dstack([np.ones(view.alive.shape), view.places])[view.acting]
        return np.dstack([view.places, self.memory])


def fails(_):
    raise KeyError("missing")


CUSTOM = {"reward_fn": columns_moved, "observation_fn": Walked}


def play(env, steps, seed=0):
    """All that a `BatchEnv` or a `TeamEnv` shows, step by step."""
    rng, shown = np.random.default_rng(seed), []
    for _ in range(steps):
        results = env.step(draw(rng, env.layout, env.num_envs, len(env.agents)))
        after = env.final_obs, env.outcomes, tuple(env.events), env.final_compact_state(), env.action_masks
        shown.append((*results, *after))
    return shown


@every_game
@pytest.mark.parametrize("role", [None, "seeker", "hider"])
def test_functions_that_change_nothing_give_the_plain_game(game, role):
    def shown(**functions):
        options = {"num_envs": 8, **game, **functions}
        env = hs.TeamEnv(role=role, opponent=Counter, **options) if role else hs.BatchEnv(**options)
        return env.reset(seed=1), play(env, 40)

    assert_same(shown(reward_fn=same_rewards, observation_fn=same_observations), shown())


@both_roles
def test_opponents_and_outcomes_stay_the_games_own(role):
    def shown(**functions):
        env = hs.TeamEnv(
            role=role, opponent=lambda seen: int(seen.sum()) % 9, num_envs=4, **ALTERNATING, **functions
        )
        env.reset(seed=1)
        return [step[2:4] + step[5:] for step in play(env, 30)]

    assert_same(shown(**CUSTOM), shown())


def test_matches_and_recordings_call_neither_function(tmp_path):
    game = hs.load_scenario("level1", reward_fn=fails, observation_fn="no_such_module:function")
    assert hs.compare(game, "random", "random", episodes=2).played
    record(game, "random", "random").save(tmp_path / "custom.json")
    record("level1", "random", "random").save(tmp_path / "plain.json")
    assert (tmp_path / "custom.json").read_text("utf-8") == (tmp_path / "plain.json").read_text("utf-8")


def test_the_last_step_is_seen_from_before_the_reset():
    steps = []
    env = hs.BatchEnv(
        corridor(2),
        1,
        turns="simultaneous",
        reward_fn=lambda step: steps.append(step) or columns_moved(step),
        observation_fn=Walked,
    )
    env.reset(seed=0)
    results = [env.step([[EAST, 0]]) for _ in range(2)]
    assert [rewards.tolist() for _, rewards, *_ in results] == [[[100, 101]], [[20, -20]]]
    assert env.final_obs[0, 0].tolist() == [0, 2, 3, 0, 3]
    assert results[1][0][0, 0].tolist() == [0, 0, 1, 0, 0]
    assert env.outcomes["score"].tolist() == [18]

    env.step([[0, 0]])  # A step that the function has kept does not change.
    last = steps[1]
    assert (last.places.tolist(), last.next_places.tolist()) == ([[[0, 1], [0, 2]]], [[[0, 2], [0, 2]]])
    assert (last.alive.tolist(), last.next_alive.tolist()) == ([[True, True]], [[True, False]])
    assert last.events.caught[0, 0, 1] and last.terminated[0] and not last.truncated[0]


@every_game
@both_roles
def test_every_api_gives_the_same_observations_and_returns(game, role):
    """PettingZoo never resets by itself, so it shows what the others must."""
    pytest.importorskip("stable_baselines3")
    agent, options = f"{role}_0", {**game, **CUSTOM}
    parallel, aec = hs.parallel_env(keep_caught=True, **options), hs.env(keep_caught=True, **options)
    (action,) = draw(np.random.default_rng(3), parallel.layout, 1)
    policy = lambda _: action  # noqa: E731
    options |= {"role": role, "opponent": policy}
    team, sb3 = hs.TeamEnv(num_envs=1, **options), hs.sb3_env(num_envs=1, **options)
    gym = single(teammates=policy, **options)
    vec = vector(num_envs=1, teammates=policy, autoreset_mode="SameStep", **options)

    for seed in range(4):
        observations, seen, earned, caught = parallel.reset(seed)[0], [], 0, False
        while parallel.agents:
            seen += [observations[agent]] * (agent in parallel.acting())
            observations, rewards, *_ = parallel.step(dict.fromkeys(parallel.acting(), action))
            earned += rewards[agent]
            caught |= not parallel._world.alive()[0, parallel.possible_agents.index(agent)]
        expected = [*seen, observations[agent]], earned

        aec.reset(seed)
        seen, earned = [], 0
        for name in aec.agent_iter():
            observation, reward, terminated, truncated, _ = aec.last()
            seen, earned = ([*seen, observation], earned + reward) if name == agent else (seen, earned)
            aec.step(None if terminated or truncated else action)
        assert_same((seen, earned), expected)
        if caught:  # Its episode ends earlier in some APIs.
            continue

        def team_step():
            observations, rewards, terminated, truncated = team.step([[action] * team.team_size])
            return observations[0, 0], rewards[0, 0], (terminated | truncated)[0], team.final_obs[0, 0]

        def sb3_step():
            observations, rewards, dones, infos = sb3.step(np.array([action] * sb3.num_envs))
            return observations[0], rewards[0], dones[0], infos[0].get("terminal_observation")

        def gym_step():
            observation, reward, terminated, truncated, _ = gym.step(action)
            return observation, reward, terminated or truncated, observation

        def vec_step():
            observations, rewards, terminated, truncated, infos = vec.step([action])
            return observations[0], rewards[0], (terminated | truncated)[0], infos.get("final_obs", [0])[0]

        sb3.seed(seed)
        firsts = team.reset(seed)[0, 0], sb3.reset()[0], gym.reset(seed=seed)[0], vec.reset(seed=seed)[0][0]
        for first, step in zip(firsts, (team_step, sb3_step, gym_step, vec_step), strict=True):
            seen, earned, done = [first], 0, False
            while not done:
                observation, reward, done, final = step()
                seen, earned = [*seen, final if done else observation], earned + float(reward)
            assert_same((seen, earned), expected, step.__name__)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@both_roles
def test_an_env_of_a_batch_plays_as_it_does_alone(role, mode):
    options, rng = {**ALTERNATING, **CUSTOM}, np.random.default_rng(0)
    native = vector(role, autoreset_mode=mode, threads=2, **options)
    alone = gymnasium.vector.SyncVectorEnv([lambda: single(role, **options)] * 4, autoreset_mode=mode)
    assert_same(native.reset(seed=[5, 6, 7, 8])[0], alone.reset(seed=[5, 6, 7, 8])[0])
    for actions in draw(rng, native.layout, 40, 4):
        assert_same(native.step(actions)[:4], alone.step(actions)[:4])


@pytest.mark.parametrize(
    ("dtype", "space"),
    [
        (bool, spaces.Box(0, 1, (2,), np.uint8)),
        (np.uint8, spaces.Box(0, 255, (2,), np.uint8)),
        (np.int64, spaces.Box(-np.inf, np.inf, (2,), np.int64)),
        (np.float64, spaces.Box(-np.inf, np.inf, (2,), np.float32)),
    ],
)
def test_spaces_follow_from_the_result(dtype, space):
    env = single(scenario="level3", observation_fn=lambda view: view.places.astype(dtype))
    assert env.observation_space == space
    assert space.contains(env.reset(seed=0)[0]) and space.contains(space.sample())


def test_the_teams_may_differ_in_shape_except_in_a_batch():
    env = hs.parallel_env("level3", observation_fn=lambda view: view.sightings)
    observations = env.reset(seed=0)[0]
    assert [env.observation_space(agent).shape for agent in ("seeker_0", "hider_0")] == [(3, 2), (1, 2)]
    assert all(env.observation_space(agent).contains(each) for agent, each in observations.items())
    with pytest.raises(ValueError, match=r"lambda.* \(3, 2\) .* \(1, 2\): BatchEnv needs the same"):
        hs.BatchEnv("level3", 2, observation_fn=lambda view: view.sightings)


@both_copies
def test_a_copy_goes_on_alike_with_its_own_memory(duplicate):
    env = hs.TeamEnv(role="hider", opponent="random", num_envs=4, **ALTERNATING, **CUSTOM)
    env.reset(seed=0)
    play(env, 5)
    twin = duplicate(env)
    assert_same(play(twin, 20), play(env, 20))


def test_envs_of_one_object_share_no_memory_and_a_seed_repeats():
    shared = Walked()
    shared.memory = np.zeros((4, 2, 3))
    first, second = (hs.TeamEnv(num_envs=4, observation_fn=shared, **ALTERNATING) for _ in range(2))
    first.reset(seed=0), second.reset(seed=0)
    expected = play(first, 12)
    assert_same(play(second, 12), expected)
    first.reset(seed=0)
    assert_same(play(first, 12), expected)
    assert not shared.memory.any()


def test_a_restored_env_is_observed_anew():
    env = hs.BatchEnv(num_envs=2, observation_fn=Walked, **GAMES["simultaneous"])
    first, saved = env.reset(seed=0), env.get_state([0])
    later = play(env, 1)[0][0]
    assert_same(env.set_state([1], saved), np.stack([later[0], first[0]]))


def test_they_work_in_spawned_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    file = tmp_path / "game.toml"
    rules = f'reward_fn = "{__name__}:columns_moved"\nobservation_fn = "{__name__}:Walked"'
    file.write_text(f'base = "level3"\n[rules]\n{rules}', "utf-8")
    remote = gymnasium.vector.AsyncVectorEnv([lambda: single(scenario=file)], context="spawn")
    local = vector(num_envs=1, scenario="level3", **CUSTOM)
    assert_same(remote.reset(seed=[0])[0], local.reset(seed=[0])[0])
    assert_same(remote.step(np.array([EAST]))[:4], local.step(np.array([EAST]))[:4])
    remote.close()


def turning_bad(good, bad):
    """A function that is right until the second step."""
    calls = itertools.count()

    def mine(argument):
        return (good if next(calls) < (1 if good is same_rewards else 4) else bad)(argument)

    return mine


def places(view):
    return view.places / 100


@pytest.mark.parametrize(
    ("kind", "bad", "message"),
    [
        ("reward_fn", fails, "raised KeyError: 'missing'"),
        ("reward_fn", lambda step: None, "must return an array of numbers, not NoneType"),
        ("reward_fn", lambda step: [[1], [1, 2]], "must return an array of numbers"),
        ("reward_fn", lambda step: step.rewards[0], r"of shape \(3, 5\), not \(5,\)"),
        ("reward_fn", lambda step: step.rewards * np.nan, "returned nan for seeker_0 in env 0"),
        ("reward_fn", lambda step: np.full((3, 5), 1e300), "returned 1e\\+300 .* finite float32"),
        ("observation_fn", fails, "raised KeyError: 'missing'"),
        ("observation_fn", lambda view: view.places[0], r"of shape \(3, 2, ...\) for the seekers"),
        ("observation_fn", lambda view: view.masks, r"shape \(3, 2, 9\), and its space needs \(3, 2, 2\)"),
        ("observation_fn", lambda view: view.places * np.nan, "returned nan in entry"),
        ("observation_fn", lambda view: view.places + 2.0, "for seeker_0 in env 0: .* from 0.0 to 1.0"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_bad_result_names_the_function_and_stops_the_env(kind, bad, message):
    function = turning_bad(same_rewards if kind == "reward_fn" else places, bad)
    function.observation_space = spaces.Box(0, 1, (2,))
    env = hs.TeamEnv(num_envs=3, **GAMES["simultaneous"], **{kind: function})
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"the {kind} {__name__}:turning_bad.<locals>.mine .*{message}"):
        play(env, 4)
    with pytest.raises(ValueError, match=r"a step was lost .* call reset"):
        play(env, 1)


def test_a_refused_action_calls_no_function_and_loses_nothing():
    env, twin = (hs.BatchEnv(num_envs=2, **ALTERNATING, **CUSTOM) for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match="must be from 0 to 8"):
        env.step(np.full((2, 5), 9))
    assert_same(play(env, 5), play(twin, 5))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (3, "should be a function, or its name as module:name"),
        ("mine.py:f", "should be module:name"),
        ("no_such_module:f", "cannot load the .* 'no_such_module:f': ModuleNotFoundError"),
        (f"{__name__}:absent", "cannot load the .*:absent': AttributeError"),
        (f"{__name__}:CUSTOM", ":CUSTOM is not a function"),
    ],
)
@pytest.mark.parametrize("kind", ["reward_fn", "observation_fn"])
def test_what_is_no_function_is_refused_when_the_env_is_made(kind, given, message):
    with pytest.raises(ValueError, match=message):
        hs.BatchEnv("level1", 1, **{kind: given})
