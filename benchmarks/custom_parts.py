"""What users' own parts cost: `python benchmarks/custom_parts.py`, on an idle machine.

Each figure is a ratio to plain `rooms` at 1,024 envs, taken within a round.
"""

from collections.abc import Callable
from itertools import count as count_up
from typing import Any

import numpy as np
from common import Report

import hideseek_env as hs
from hideseek_baselines.rewards import DistanceShaping, NewCellBonus
from hideseek_baselines.route_observation import RouteObservation
from hideseek_env.throughput import Batch, Workload, measure

ENVS, ROUNDS = 1024, 5
FEW_RULES = ("seeker_vision", "clock", "flare_interval", "tick_reward")


def rooms(**rules: Any) -> Batch:
    return Batch(hs.load_scenario("rooms", **rules), ENVS)


class Calls(Workload):
    """Calls of a setter, each of which counts as a step. `call` gets an env and the call's number."""

    def __init__(self, call: Callable[[hs.BatchEnv, int], None], **rules: Any) -> None:
        self.envs, self.actions = ENVS, range(100)
        self._env, self._call, self._numbers = rooms(**rules).env, call, count_up()

    def start(self, seed: int) -> None:
        self._env.reset(seed)

    def play(self, count: bool) -> int:
        for _ in self.actions:
            self._call(self._env, next(self._numbers))
        return 0


def random_rules(rng: np.random.Generator, size: int | None = None) -> dict[str, Any]:
    """A value of every rule that can change, or `size` of each."""
    return {
        **{name: rng.integers(1, 4, size) for name in ("seeker_vision", "hider_vision")},
        **{name: rng.choice([0, 1, 1, 1], size) for name in ("seeker_speed", "hider_speed")},
        **{name: rng.integers(150, 250, size) for name in ("clock", "max_steps")},
        **{name: rng.normal(size=size) for name in ("tick_reward", "catch_reward", "timeout_reward")},
        "view_angle": rng.uniform(60, 180, size),
        "flare_interval": rng.integers(5, 16, size),
        "capture": rng.choice(["touch", "adjacent", "sight", "none"], size),
        "spawn": rng.choice(["map", "random"], size),
        "reward": rng.choice(["catch", "sight"], size),
    }


def with_own_rules(*names: str) -> Batch:
    """Every env has values of its own for these rules, or for all that can change."""
    batch, rules = rooms(), random_rules(np.random.default_rng(0), ENVS)
    batch.env.set_rules(envs=range(ENVS), **{name: rules[name] for name in names or rules})
    return batch


def new_rules() -> Calls:
    drawn = [random_rules(np.random.default_rng(seed)) for seed in range(200 * (ROUNDS + 1))]
    return Calls(lambda env, number: env.set_rules(**drawn[number]))


class Endless(Batch):
    """A round is long and is not reset, so that it pays for its share of new maps."""

    def __init__(self) -> None:
        super().__init__(hs.load_scenario("rooms", pool_size="endless", episodes_per_map=100), ENVS)
        self.actions = list(self.actions) * 9
        self.env.reset(0)

    def start(self, seed: int) -> None:
        pass


def new_draws(pool_size: int, weighted: bool) -> Calls:
    """Every call lists as many indices, or weights, as the pool has maps."""
    rng = np.random.default_rng(0)
    drawn = rng.random((8, pool_size)) if weighted else rng.integers(pool_size, size=(8, pool_size))
    name = "weights" if weighted else "maps"
    return Calls(lambda env, number: env.set_maps(**{name: drawn[number % 8]}), pool_size=pool_size)


def main() -> None:
    # By name: the workload, and the floor of its steps a second over plain `rooms`'.
    speeds = {
        "A `reward_fn` that returns the game's rewards": (rooms(reward_fn=lambda step: step.rewards), 0.5),
        "`DistanceShaping`": (rooms(reward_fn=DistanceShaping), None),
        "`NewCellBonus`": (rooms(reward_fn=NewCellBonus), None),
        "An `observation_fn` that returns the game's observations": (
            rooms(observation_fn=lambda view: view.observations),
            None,
        ),
        "`RouteObservation`": (
            Batch(hs.load_scenario("rooms", observation_fn=RouteObservation), ENVS, steps=20),
            None,
        ),
        "Four rules that differ in every env": (with_own_rules(*FEW_RULES), 0.25),
        "All changeable rules differ in every env": (with_own_rules(), 0.25),
        "An endless pool, with each map played 100 times": (Endless(), 0.25),
    }
    # By name: the calls, and the most steps of plain `rooms` that one may take as long as.
    setters = {
        "`set_rules` of every rule, with new values": (new_rules(), 3),
        **{
            f"`set_maps` with {size:,} {kind}": (new_draws(size, kind == "weights"), 3)
            for size in (256, 16_384)
            for kind in ("indices", "weights")
        },
    }
    workloads = [workload for workload, _ in (*speeds.values(), *setters.values())]
    plain, *rates = (each.env_steps for each in measure([rooms(), *workloads], ROUNDS))
    report = Report()
    for (name, (_, floor)), rate in zip(speeds.items(), rates, strict=False):
        report.row(f"{name}: steps/s over plain `rooms`", rate / plain, least=floor)
    for (name, (_, most)), rate in zip(setters.items(), rates[len(speeds) :], strict=True):
        report.row(f"{name}: time in steps", plain / rate, most=most)
    report.close()


if __name__ == "__main__":
    main()
