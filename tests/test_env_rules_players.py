"""Opponents, views, recordings and adapters, where envs have rules of their own."""

import pickle
from contextlib import nullcontext

import numpy as np
import pytest

import hideseek_env as hs
from api_support import both_turns, vector
from hideseek_env.policy_kit import CompiledPolicy
from hideseek_env.replay import Recording

ROOM = hs.GameMap(np.eye(8, k=4, dtype=bool))
GAME = {"scenario": ROOM, "seekers": 1, "hiders": 1, "clock": 14, "seeker_speed": 2, "hider_speed": 2}
OWN = [
    {"seeker_speed": 1, "clock": 9},
    {},
    {"hider_speed": 1, "seeker_vision": 1},
    {"hider_speed": 1, "seeker_vision": 1, "tick_reward": -2.0},
    {"capture": "adjacent", "hider_vision": 0, "flare_interval": 2},
]


class ReadsInAct:
    """Its moves show the clock that it is told, and every call that it has had in the episode."""

    def start(self, view, seed):
        self.turns = np.zeros(view.num_envs, int)

    def clock(self, view):
        return view.rules.clock

    def act(self, view):
        self.turns[view.just_reset] = 0
        self.turns += view.acting
        return (self.turns[:, None] * self.clock(view)) % 5


class ReadsInStart(ReadsInAct):
    def start(self, view, seed):
        super().start(view, seed)
        self.kept = view.rules.clock

    def clock(self, view):
        return self.kept


class CountsCalls(CompiledPolicy):
    def bind(self, view, memory, actions):
        speed = view.rules.hider_speed
        self.calls = calls = getattr(self, "calls", [])
        calls.append("bind")
        return lambda: (calls.append("act"), actions.fill(speed))


def with_own_rules(env):
    for index, rules in enumerate(OWN):
        env.set_rules(envs=index, **rules)
    return env


def play(env, steps=30):
    """What each env shows, under actions that are the same in all."""
    shown = []
    for action in np.random.default_rng(0).integers(9, size=steps):
        shown += *env.step(np.full((env.num_envs, 1), action)), env.compact_state()
    return [b"".join(array[row].tobytes() for array in shown) for row in range(env.num_envs)]


def assert_plays_as_single_envs(role, opponent, **game):
    mixed = hs.TeamEnv(role=role, opponent=opponent, num_envs=len(OWN), **GAME | game)
    mixed.reset(0)
    with_own_rules(mixed).reset([7] * len(OWN))
    played = play(mixed, 10), play(pickle.loads(pickle.dumps(mixed)))
    for index, rules in enumerate(OWN):
        single = hs.TeamEnv(role=role, opponent=opponent, num_envs=1, **GAME | game)
        single.set_rules(**rules)
        single.reset([7])
        assert [part[index] for part in played] == play(single, 10) + play(single), rules


@both_turns
@pytest.mark.parametrize("opponent", [ReadsInAct, ReadsInStart, [ReadsInStart, "random", ReadsInAct]])
def test_outside_policies_see_each_envs_rules(opponent, turns):
    assert_plays_as_single_envs("seeker", opponent, turns=turns)


def test_a_policy_that_kept_the_rules_before_they_differed_is_started_again():
    envs = [hs.TeamEnv(opponent=each, num_envs=len(OWN), **GAME) for each in (ReadsInStart, ReadsInAct)]
    for env in envs:
        env.reset(0)
    assert play(with_own_rules(envs[0])) == play(with_own_rules(envs[1]))


@pytest.mark.parametrize(
    ("role", "opponent"),
    [("hider", "cornering"), ("seeker", "evader"), ("seeker", "oracle"), ("hider", "mirrorbot")],
)
def test_built_in_players_see_each_envs_rules(role, opponent):
    assert_plays_as_single_envs(role, opponent)


def test_a_compiled_policy_is_called_once_for_each_value_that_it_reads():
    env, policy = with_own_rules(hs.BatchEnv(num_envs=len(OWN), **GAME, turns="simultaneous")), CountsCalls()
    env.reset(0)
    policy.start(view := env.view("hider"), 0)
    assert policy.act(view)[:, 0].tolist() == [2, 2, 1, 1, 2]
    env.set_rules(envs=[1], clock=3, hider_speed=1)
    assert policy.act(view)[:, 0].tolist() == [2, 1, 1, 1, 2]
    assert policy.calls == ["bind"] * 2 + ["act"] * 4


@pytest.mark.parametrize("declared", [("clock",), ("capture",), ()])
def test_a_policy_cannot_read_a_differing_rule_that_it_has_not_listed(declared):
    policy = ReadsInAct()
    policy.rules_read = declared
    env = with_own_rules(hs.TeamEnv(opponent=policy, num_envs=len(OWN), **GAME))
    env.reset(0)
    with nullcontext() if "clock" in declared else pytest.raises(ValueError, match="rule clock differs"):
        play(env, 1)


def test_a_view_shows_only_the_rules_that_its_envs_share():
    env = with_own_rules(hs.BatchEnv(num_envs=len(OWN), **GAME))
    view = env.view("seeker")
    assert (view.rules.window, view.rules.catch_reward) == (7, 20)
    assert [view.rules_of(index).clock for index in (0, 1)] == [9, 14]
    for name in ("clock", "step_cap", "top_speed", "model_dump"):
        with pytest.raises(ValueError, match="differs between the envs"):
            getattr(view.rules, name)
    env.set_rules(envs=range(len(OWN)), clock=5)
    assert view.rules.clock == 5


def test_a_recording_carries_an_envs_own_rules(tmp_path):
    env = with_own_rules(hs.BatchEnv(num_envs=len(OWN), **GAME, turns="simultaneous", capture="none"))
    env.reset(list(range(len(OWN))))
    actions = np.random.default_rng(0).integers(9, size=(9, len(OWN), 2))
    for step in actions:
        env.step(step)
    Recording.from_actions(env.scenario_of(0), actions[:, 0], seed=0).save(tmp_path / "own.json")
    loaded = Recording.load(tmp_path / "own.json")
    assert (loaded.scenario.rules.clock, loaded.scenario.rules.seeker_speed) == (9, 1)
    assert loaded.outcome.terminated and loaded.outcome.score == env.outcomes["score"][0] == -9


def test_own_rules_are_set_through_the_libraries_own_calls():
    game = {**GAME, "seekers": 2, "capture": "none", "opponent": "still"}
    many, slots = vector(**game), hs.sb3_env(num_envs=2, **game)
    many.unwrapped.call("set_rules", envs=[1, 3], tick_reward=[2, 3])
    slots.env_method("set_rules", indices=[2, 3], tick_reward=4)
    many.reset(seed=0), slots.reset()
    assert many.step(np.zeros(4, int))[1].tolist() == [-1, 2, -1, 3]
    assert slots.step(np.zeros(4, int))[1].tolist() == [-1, -1, 4, 4]
    with pytest.raises(ValueError, match="all of a game's slots"):
        slots.env_method("set_rules", indices=[0], tick_reward=4)
