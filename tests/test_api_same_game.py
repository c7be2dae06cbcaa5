"""It is the same game through every API: each agent sees the same when it chooses, and earns the same."""

from collections import defaultdict

import numpy as np
import pytest

import hideseek_env as hs
from api_support import assert_same, both_roles, draw, every_game, single

SEEDS, LONGEST = range(12), 12


class Scripted:
    """Plays `script[tick, agent]`."""

    def __init__(self, script, seekers):
        self.script, self.seekers = script, seekers

    def start(self, view, seed):
        self.own = slice(0, self.seekers) if view.role == "seeker" else slice(self.seekers, None)

    def act(self, view):
        return self.script[view.steps, self.own]


class Lives:
    """By agent: the observations and masks that it chose from, and its return."""

    def __init__(self):
        self.choices, self.returns = defaultdict(list), defaultdict(float)

    def choose(self, agent, observation, mask):
        if observation.any():
            self.choices[agent].append((observation, np.hstack(mask).astype(bool)))

    def assert_as_in(self, expected):
        assert self.returns
        for agent, earned in self.returns.items():
            assert earned == expected.returns[agent], agent
            assert_same(self.choices[agent], expected.choices[agent], agent)


def through_batch(game, seed, script):
    batch, lives, over = hs.BatchEnv(num_envs=1, **game), Lives(), False
    observations = batch.reset(seed=seed)
    while not over:
        for i in batch.acting[0].nonzero()[0]:
            shares = observations[0, i] / batch.layout.high.astype(np.float32)
            lives.choose(batch.agents[i], shares, batch.action_masks[0, i])
        observations, rewards, terminated, truncated = batch.step(script[batch.view("seeker").steps])
        for agent, reward in zip(batch.agents, rewards[0].tolist(), strict=True):
            lives.returns[agent] += reward
        over = terminated[0] or truncated[0]
    assert lives.returns["seeker_0"] == batch.outcomes["score"][0]
    lives.final = dict(
        zip(batch.agents, batch.final_obs[0] / batch.layout.high.astype(np.float32), strict=True)
    )
    return lives


@pytest.fixture
def episodes(game):
    batch, rng = hs.BatchEnv(num_envs=1, **game), np.random.default_rng(0)
    scripts = draw(rng, batch.layout, len(SEEDS), LONGEST, len(batch.agents))
    found = [(seed, scripts[seed], through_batch(game, seed, scripts[seed])) for seed in SEEDS]
    assert sum(expected.returns["hider_0"] < 0 for *_, expected in found) in range(1, len(SEEDS))
    return found


@every_game
def test_parallel(game, episodes):
    env = hs.parallel_env(**game)
    for seed, script, expected in episodes:
        (observations, infos), lives, tick = env.reset(seed=seed), Lives(), 0
        while env.agents:
            acting = env.acting()
            for agent in acting:
                lives.choose(agent, observations[agent], infos[agent]["action_mask"])
            actions = {agent: script[tick, env.possible_agents.index(agent)] for agent in acting}
            observations, rewards, _, _, infos = env.step(actions)
            for agent, reward in rewards.items():
                lives.returns[agent] += reward
            tick += acting[-1].startswith("hider")
        lives.assert_as_in(expected)
        assert_same(observations["seeker_0"], expected.final["seeker_0"])


@every_game
def test_aec(game, episodes):
    env = hs.env(**game)
    for seed, script, expected in episodes:
        env.reset(seed=seed)
        lives, turns = Lives(), defaultdict(int)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            lives.returns[agent] += reward
            if terminated or truncated:
                assert_same(observation, expected.final[agent])
                env.step(None)
            else:
                lives.choose(agent, observation, info["action_mask"])
                env.step(script[turns[agent], env.possible_agents.index(agent)])
                turns[agent] += 1
        lives.assert_as_in(expected)


@every_game
@both_roles
def test_gymnasium(game, role, episodes):
    agent, index = f"{role}_0", game["seekers"] * (role == "hider")
    for seed, script, expected in episodes:
        others = Scripted(script, game["seekers"])
        env, lives = single(role, opponent=others, teammates=others, **game), Lives()
        observation, info = env.reset(seed=seed)
        for action in script[:, index]:
            lives.choose(agent, observation, info["action_mask"])
            observation, reward, terminated, truncated, info = env.step(action)
            lives.returns[agent] += reward
            if terminated or truncated:
                break
        lives.assert_as_in(expected)
        assert_same(observation, expected.final[agent])


@every_game
@both_roles
def test_sb3(game, role, episodes):
    first = game["seekers"] * (role == "hider")
    for seed, script, expected in episodes:
        env, lives = (
            hs.sb3_env(role=role, opponent=Scripted(script, game["seekers"]), num_envs=1, **game),
            Lives(),
        )
        env.seed(seed)
        observations, playing = env.reset(), {slot: f"{role}_{slot}" for slot in range(env.num_envs)}
        for actions in script[:, first : first + env.num_envs]:
            for slot, agent in playing.items():
                lives.choose(agent, observations[slot], env.action_masks()[slot])
            observations, rewards, dones, infos = env.step(actions)
            for slot, agent in list(playing.items()):
                lives.returns[agent] += float(rewards[slot])
                if dones[slot]:
                    assert infos[slot]["episode"]["r"] == lives.returns[agent]
                    assert_same(infos[slot]["terminal_observation"], expected.final[playing.pop(slot)])
        assert not playing
        lives.assert_as_in(expected)
