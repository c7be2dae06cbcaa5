"""Measures steps per second through each API.

A round starts from a new seed, with observations written, resets on, and random actions drawn beforehand.
It is timed, and then played again to count the agents that were in the game and whose turn it was.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

import hideseek_env as hs
from hideseek_env.scenarios import Scenario

BATCH_STEPS, SINGLE_STEPS = 400, 2000


class Workload:
    """An API to time. `play` takes a step for each of `actions`, and with `count` returns the agent-steps."""

    api: str
    envs = threads = 1
    actions: Sequence[Any]

    def start(self, seed: int) -> None:
        """Resets the envs. This is not timed."""

    def play(self, count: bool) -> int:
        raise NotImplementedError


def _random_actions(env: Any, steps: int, *shape: int) -> np.ndarray:
    sizes = [part.size for part in env.layout.parts]
    actions = np.random.default_rng(0).integers(sizes, size=(steps, *shape, len(sizes)))
    return actions[..., 0] if len(sizes) == 1 else actions


class Batch(Workload):
    def __init__(
        self, scenario: Scenario, envs: int, threads: int = 1, copy: bool = False, steps: int = BATCH_STEPS
    ) -> None:
        self.api, self.envs, self.threads = f"BatchEnv(copy={copy})", envs, threads
        self.env = hs.BatchEnv(scenario, envs, threads, copy)
        self.actions = list(_random_actions(self.env, steps, envs, len(scenario.agents)))

    def start(self, seed: int) -> None:
        self.env.reset(seed)

    def play(self, count: bool) -> int:
        total = 0
        for actions in self.actions:
            total += int(self.env.acting.sum()) if count else 0
            self.env.step(actions)
        return total


class GymnasiumVector(Workload):
    """The seeker's env among `random` players. Only the learner's steps count, as in SB3 and Gymnasium."""

    api = "Gymnasium make_vec"

    def __init__(self, scenario: Scenario, envs: int) -> None:
        self.envs = envs
        self.env = gymnasium.make_vec("HideSeek/Seeker-v0", envs, **_among_random(scenario))
        self.actions = list(_random_actions(self.env, BATCH_STEPS, envs))

    def start(self, seed: int) -> None:
        self.env.reset(seed=seed)

    def play(self, count: bool) -> int:
        total = restarting = 0
        for actions in self.actions:
            _, _, terminated, truncated, _ = self.env.step(actions)
            if count:
                total += self.envs - restarting
                restarting = int((terminated | truncated).sum())
        return total


class StableBaselines(Workload):
    api = "SB3 VecEnv"

    def __init__(self, scenario: Scenario, envs: int) -> None:
        self.envs, self.env = envs, hs.sb3_env(scenario, "seeker", "random", envs)
        self.actions = list(_random_actions(self.env, BATCH_STEPS, self.env.num_envs))

    def start(self, seed: int) -> None:
        self.env.seed(seed)
        self.env.reset()

    def play(self, count: bool) -> int:
        for actions in self.actions:
            self.env.step(actions)
        return len(self.actions) * self.env.num_envs


class Gymnasium(Workload):
    """Any Gymnasium env, with the wrappers that `gymnasium.make` gives it."""

    def __init__(
        self, env: gymnasium.Env[Any, Any], api: str = "Gymnasium", steps: int = SINGLE_STEPS
    ) -> None:
        self.api, self.env = api, env
        env.action_space.seed(0)
        self.actions = [env.action_space.sample() for _ in range(steps)]

    @classmethod
    def among_random(cls, scenario: Scenario) -> "Gymnasium":
        return cls(gymnasium.make("HideSeek/Seeker-v0", **_among_random(scenario)))

    def start(self, seed: int) -> None:
        self.env.reset(seed=seed)

    def play(self, count: bool) -> int:
        for action in self.actions:
            _, _, terminated, truncated, _ = self.env.step(action)
            if terminated or truncated:
                self.env.reset()
        return len(self.actions)


class Parallel(Workload):
    api = "PettingZoo Parallel"

    def __init__(self, scenario: Scenario) -> None:
        self.env = hs.parallel_env(scenario)
        drawn = _random_actions(self.env, SINGLE_STEPS, len(scenario.agents))
        self.actions = [dict(zip(scenario.agents, actions, strict=True)) for actions in drawn]

    def start(self, seed: int) -> None:
        self.env.reset(seed)

    def play(self, count: bool) -> int:
        total = 0
        for actions in self.actions:
            total += len(self.env.acting()) if count else 0
            self.env.step(actions)
            if not self.env.agents:
                self.env.reset()
        return total


def _among_random(scenario: Scenario) -> dict[str, Any]:
    return {"scenario": scenario, "opponent": "random", "teammates": "random"}


@dataclass(frozen=True)
class Rates:
    """Steps per second, with an entry for each round."""

    agent_steps: np.ndarray
    env_steps: np.ndarray


def measure(
    workloads: Sequence[Workload], rounds: int, after_each: Callable[[int], None] | None = None
) -> list[Rates]:
    """Times the workloads interleaved, round by round, so that changes in machine load affect all alike."""
    rates = np.zeros((len(workloads), 2, rounds + 1))
    for seed in range(rounds + 1):
        for index, workload in enumerate(workloads):
            workload.start(seed)
            began = time.perf_counter()
            workload.play(count=False)
            seconds = time.perf_counter() - began
            workload.start(seed)
            steps = workload.play(count=True), len(workload.actions) * workload.envs
            rates[index, :, seed] = np.divide(steps, seconds)
            if after_each:
                after_each(1)
    return [Rates(*each[:, 1:]) for each in rates]  # The first round only warms up.
