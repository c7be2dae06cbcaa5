"""One policy object in several envs, and what a policy may be."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import hideseek_env as hs
from hideseek_baselines.learned.extractor import GridExtractor
from hideseek_env import memory
from hideseek_env.policy import roles_of

CALLS = []


class Counter:
    move = 0

    def start(self, view, seed):
        self.turns = 0

    def act(self, view):
        self.turns += 1
        CALLS.append((self.turns, self.move))
        return np.full(view.action_shape, self.move)


def make(policy):
    env = gymnasium.make("HideSeek/Seeker-v0", opponent=policy, teammates="still")
    env.reset(seed=0)
    return env


def test_envs_keep_their_own_memory_and_follow_the_callers_changes():
    CALLS.clear()
    policy = Counter()
    first = make(policy)
    first.step(0)
    second, third = make(policy), make(policy)
    policy.move = 3
    for env in (first, second, first, third, second):
        env.step(0)
    assert CALLS == [(1, 0), (2, 3), (1, 3), (3, 3), (1, 3), (2, 3)]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_copies_of_envs_that_share_a_policy_each_take_their_own_memory(duplicate):
    policy = Counter()
    envs = [make(policy), make(policy)]
    for index in (0, 0, 0, 1):
        envs[index].step(0)
    CALLS.clear()
    for env in (*duplicate(envs), *envs):
        env.step(0)
    assert [turns for turns, _ in CALLS] == [4, 2, 4, 2]


def test_a_policys_memory_counts_toward_the_limit(monkeypatch):
    class Hungry(Counter):
        def start(self, view, seed):
            self.memory = {"beliefs": np.zeros((view.num_envs, 2**20), np.uint8)}

    monkeypatch.setattr(memory, "machine_memory", lambda: 2**26)
    hs.sb3_env("level3", opponent=Counter, num_envs=100).reset()
    with pytest.raises(ValueError, match=r"num_envs=100 .* at most 63 envs fit"):
        hs.sb3_env("level3", opponent=Hungry, num_envs=100).reset()


def test_an_adapters_floats_count_toward_the_limit(monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 2**26)
    assert hs.BatchEnv("level3", 5000).num_envs == 5000
    with pytest.raises(ValueError, match="envs fit"):
        hs.sb3_env("level3", "hider", num_envs=5000)


@pytest.mark.parametrize(
    ("said", "roles"), [(None, ("seeker", "hider")), (["hider"], ("hider",)), ("seeker", ("seeker",))]
)
def test_roles_may_be_left_open_listed_or_one_word(said, roles):
    assert roles_of(type("Mine", (Counter,), {"roles": said})) == roles


def test_what_cannot_play_says_how_it_could():
    class Needy(Counter):
        def __init__(self, depth):
            self.depth = depth

    with pytest.raises(ValueError, match=r"cannot be called as Needy\(\).*depth"):
        hs.load_policy(Needy)
    with pytest.raises(ValueError, match=r"cannot be called as <lambda>\(observation\).*mask"):
        hs.load_policy(lambda observation, mask: 0)
    with pytest.raises(ValueError, match=r"cannot be called as <lambda>\(view, seed\)"):
        hs.load_policy(type("Hasty", (Counter,), {"start": lambda self, view: None}))
    with pytest.raises(ValueError, match="as in mine:play"):
        hs.load_policy("mine.py:play")
    with pytest.raises(ValueError, match=r"load_scenario\(\.\.\., seekers=2\)"):
        hs.compare("level3", seekers=2)
    with pytest.raises(ValueError, match=r"model\.predict"):
        hs.load_policy(PPO("MlpPolicy", hs.sb3_env("level3", num_envs=2)))


@pytest.mark.parametrize(
    ("observation", "dtype"), [("planes", "float32"), ("map", "uint8"), ("flat", "float32")]
)
def test_a_cnn_trains_on_planes_and_vector(observation, dtype, tmp_path):
    env = hs.sb3_env(
        "level4", opponent="random", num_envs=4, observation=observation, obs_dtype=dtype, preparation=0
    )
    options = {"features_extractor_class": GridExtractor, "features_extractor_kwargs": {"layout": env.layout}}
    model = PPO("CnnPolicy", env, n_steps=8, batch_size=16, n_epochs=1, policy_kwargs=options, seed=0)
    extractor = model.policy.features_extractor
    before = extractor.convolutions[0].weight.clone()
    model.learn(32).save(tmp_path / "model")
    assert not torch.equal(before, extractor.convolutions[0].weight)

    seen = torch.tensor(env.reset()[:1], dtype=torch.float32, requires_grad=True)
    loaded = PPO.load(tmp_path / "model").policy.features_extractor
    assert torch.equal(loaded(seen), extractor(seen))
    extractor(seen).sum().backward()
    assert all(entries.any() for entries in env.layout.split(seen.grad.numpy()).values())
