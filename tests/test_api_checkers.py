"""The libraries' own checkers, on every built-in scenario and observation shape."""

import json
import sys
import warnings
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo
from pettingzoo.utils import aec_to_parallel
from stable_baselines3.common.env_checker import check_env as sb3_check_env

import hideseek_env as hs
from api_support import GAMES, both_roles, every_game, single
from hideseek_env.scenarios import BUILT_IN

pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:Observation numpy array is all zeros",  # A caught hider's.
    "ignore:Action space for each agent probably",  # It is `MultiDiscrete` in some games.
    "ignore:Action mask is not a NumPy array",  # `MultiDiscrete.sample` takes a tuple of them.
)

CASES = {name: {"scenario": name} for name in BUILT_IN} | {
    f"level4-{shape}-{dtype}": {"scenario": "level4", "observation": shape, "obs_dtype": dtype}
    for shape, dtype in [("flat", "uint8"), ("planes", "float32"), ("map", "float32"), ("planes", "uint8")]
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_case
@both_roles
def test_gymnasium_checker(case, role):
    check_env(gymnasium.make(f"HideSeek/{role.title()}-v0", **case).unwrapped)


@every_case
@both_roles
def test_sb3_checker(case, role):
    if "observation" in case:  # It takes any three-dimensional box for a picture, and warns.
        warnings.filterwarnings("ignore", "It seems that your obs|The minimal resolution|Treating image")
    sb3_check_env(gymnasium.make(f"HideSeek/{role.title()}-v0", **case).unwrapped)


@every_case
def test_pettingzoo_checkers(case):
    zoo.api_test(hs.env(**case), 60)
    zoo.parallel_api_test(hs.parallel_env(**case), 120)
    zoo.seed_test(partial(hs.env, **case), 30)
    zoo.parallel_seed_test(partial(hs.parallel_env, **case), 30)
    zoo.state_test(hs.env(**case), hs.parallel_env(**case))
    zoo.render_test(partial(hs.env, **case))


@every_game
@pytest.mark.parametrize("keep_caught", [False, True])
def test_pettingzoo_checkers_with_catches(game, keep_caught):
    zoo.api_test(hs.env(**game, keep_caught=keep_caught), 100)
    zoo.parallel_api_test(hs.parallel_env(**game, keep_caught=keep_caught), 100)


@pytest.mark.parametrize("name", BUILT_IN)
def test_max_cycles(name):
    """Without catches, as the checker seeds nothing and wants most agents to last."""
    makers = {maker.__name__: partial(maker, name, capture="none") for maker in (hs.env, hs.parallel_env)}
    zoo.max_cycles_test(SimpleNamespace(**makers))


def test_a_simultaneous_aec_env_converts_to_parallel():
    zoo.parallel_api_test(aec_to_parallel(hs.env(**GAMES["simultaneous"])), 100)


@pytest.mark.parametrize("name", BUILT_IN)
def test_registries(name):
    for role in ("seeker", "hider"):
        env = gymnasium.make(f"hideseek_env:HideSeek/{name.title()}-{role.title()}-v0")
        assert env.unwrapped.scenario.name == name
        assert json.loads(env.spec.to_json())["kwargs"] == {"scenario": name, "role": role}
    for kind, base in (("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv)):
        env = pettingzoo.make(kind, f"hideseek/{name}-v0", max_cycles=7, hider_vision=1)
        assert isinstance(env, base)
        assert (env.scenario.name, env.max_cycles, env.scenario.rules.hider_vision) == (name, 7, 1)


def test_the_default_scenario_is_rooms():
    envs = [hs.env(), hs.parallel_env(), hs.BatchEnv(num_envs=1), hs.sb3_env(num_envs=1), single().unwrapped]
    envs.append(pettingzoo.make("parallel", "hideseek/hideseek-v0"))
    assert {env.scenario.name for env in envs} == {"rooms"}


def test_pictures_need_no_display_and_no_pygame(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setitem(sys.modules, "pygame", None)
    team = hs.sb3_env("level3", opponent="random", num_envs=4, render_mode="rgb_array")
    one = single(scenario="level3", render_mode="rgb_array")
    many = gymnasium.make_vec("HideSeek/Level3-Seeker-v0", 2, render_mode="rgb_array")
    for env in (team, one, many):
        env.reset()
    frame = one.render()
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.std() > 0
    np.testing.assert_array_equal(many.render(), [frame, frame])
    np.testing.assert_array_equal(team.render(), np.tile(frame, (2, 2, 1)))
