"""How fast `hideseek train` and `TeamEnv` are: seekers against `coldest` in `rooms`.

python benchmarks/training.py [PART ...] runs all or some of `env`, `trainers`, `share` and `score`.
The last trains the trainer of an earlier commit three times, so it needs a clone and about 15 minutes.
"""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from common import Report
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from time_to_score import report_time_to_score

import hideseek_env as hs
from hideseek_baselines.training.distributed import Group, process_group
from hideseek_baselines.training.settings import Settings
from hideseek_baselines.training.worker import Worker

ROUNDS, ROUND_SECONDS = 5, 3.0

Work = Callable[[], int]  # Does some work, and says how many steps that was.


def rates(works: dict[str, Work], seconds: float) -> dict[str, np.ndarray]:
    """Steps a second in each round. The rounds are interleaved, so that all meet the same machine."""
    found: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            work()  # Compiles, and fills the caches.
            steps, began = 0, time.perf_counter()
            while time.perf_counter() - began < seconds:
                steps += work()
            found[name].append(steps / (time.perf_counter() - began))
    return {name: np.array(each) for name, each in found.items()}


def report_env(report: Report) -> None:
    """At 1,024 envs, with `copy=False` and random actions that are drawn beforehand."""
    batch, team = hs.BatchEnv("rooms", copy=False), hs.TeamEnv("rooms", opponent="random", copy=False)
    batch.reset(seed=0)
    team.reset(seed=0)
    actions = np.random.default_rng(0).integers(9, size=(200, batch.num_envs, 4))
    own = np.ascontiguousarray(actions[..., :2])
    found = rates(
        {
            "batch": lambda: len([batch.step(each) for each in actions]),
            "team": lambda: len([team.step(each) for each in own]),
            "compact": lambda: sum(batch.compact_state() is not None for _ in actions),
            "state": lambda: sum(batch.state() is not None for _ in actions),
        },
        ROUND_SECONDS / 6,
    )
    steps = found["batch"]
    report.row("`TeamEnv` against `random`, ticks/s over `BatchEnv`'s", found["team"] / steps, least=1 / 4)
    report.row("`compact_state()`, in steps of the batch", steps / found["compact"], most=1)
    report.row("`state()`, in steps of the batch", steps / found["state"], most=8)


def our_updates(
    group: Group, scenario: str = "rooms", role: str = "seeker", opponent: str = "coldest", **settings: Any
) -> tuple[Work, Worker]:
    """The updates of `hideseek train` on the CPU, without its tests and checkpoints."""
    worker = Worker(group)
    worker.everywhere("configure", (scenario, {}), Settings(device="cpu", **settings))
    worker.everywhere("add_learner", role, role, 0)
    worker.everywhere("face", role, [opponent], [1.0], 0)

    def update() -> int:
        before = worker.learners[role].steps
        worker.everywhere("update", 0.0)
        return worker.learners[role].steps - before

    return update, worker


def sb3_updates(model: Any) -> Work:
    def update() -> int:
        model.learn(1, reset_num_timesteps=False)
        return model.n_steps * model.n_envs

    return update


def stock(algorithm: Any, policy: str, **network: Any) -> Work:
    """With two layers of 128, one epoch and minibatches of 512, and rollouts of the size of ours."""
    env, network = hs.sb3_env("rooms", "seeker", "coldest", 256), {"net_arch": [128, 128], **network}
    options = {"n_steps": 16, "batch_size": 512, "n_epochs": 1, "seed": 0, "device": "cpu"}
    return sb3_updates(algorithm(policy, env, policy_kwargs=network, **options))


def report_trainers(report: Report) -> None:
    as_stock = {"hidden": [128, 128], "minibatch": 512}
    with ExitStack() as stack:
        found = rates(
            {
                "MaskablePPO": stock(MaskablePPO, "MlpPolicy"),
                "ippo, with the stock sizes": our_updates(Group(), **as_stock)[0],  # type: ignore[arg-type]
                "ippo": our_updates(Group())[0],
                "ippo, two processes": our_updates(stack.enter_context(process_group(2)))[0],
                "mappo": our_updates(Group(), algorithm="mappo")[0],
                "RecurrentPPO": stock(RecurrentPPO, "MlpLstmPolicy"),
                "ippo with a GRU": our_updates(Group(), core="gru")[0],
                "RecurrentPPO with 64 units": stock(RecurrentPPO, "MlpLstmPolicy", lstm_hidden_size=64),
            },
            ROUND_SECONDS,
        )
    for name, each in found.items():
        report.row(f"{name}, steps/s", each)
    for ours, other, floor in (
        ("ippo", "MaskablePPO", 2),
        ("ippo, with the stock sizes", "MaskablePPO", 2),
        ("ippo with a GRU", "RecurrentPPO", 4),
        ("ippo with a GRU", "RecurrentPPO with 64 units", 4),
        ("ippo, two processes", "ippo", 1.5),
    ):
        report.row(f"{ours}, over {other}", found[ours] / found[other], least=floor)


def percentages(env: Any, work: Work) -> list[float]:
    """Of each round's time, what the env's step and so the opponent take."""
    inside, step = 0.0, env.step

    def timed_step(actions: Any) -> Any:
        nonlocal inside
        began = time.perf_counter()
        result = step(actions)
        inside += time.perf_counter() - began
        return result

    env.step, shares = timed_step, []
    work()
    for _ in range(ROUNDS):
        inside, began = 0.0, time.perf_counter()
        while time.perf_counter() - began < ROUND_SECONDS / 10:
            work()
        shares.append(100 * inside / (time.perf_counter() - began))
    return shares


def report_share(report: Report) -> None:
    """SB3's PPO has its own network and ten epochs. `ppo-hider` is a frozen network."""
    pairings = (("seeker", "random"), ("hider", "heatmap"), ("seeker", "coldest"), ("seeker", "ppo-hider"))
    for scenario in ("level3", "rooms"):
        for role, opponent in pairings:
            game, most = f"`{scenario}`, against `{opponent}`", 10 if opponent == "random" else None
            work, worker = our_updates(Group(), scenario, role, opponent)
            report.row(
                f"ippo, {game}: the env's %",
                percentages(worker.learners[role].collectors[0].team, work),
                most=most,
            )
            env = hs.sb3_env(scenario, role, opponent)
            model = PPO("MlpPolicy", env, n_steps=32, batch_size=1024, seed=0, device="cpu")
            report.row(f"SB3's PPO, {game}: the env's %", percentages(env, sb3_updates(model)), most=most)


PARTS = {"env": report_env, "trainers": report_trainers, "share": report_share, "score": report_time_to_score}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"unknown part {min(unknown)!r}: choose from {', '.join(PARTS)}")
    torch.set_num_threads(1)
    table = Report()
    for part in sys.argv[1:] or PARTS:
        PARTS[part](table)
    table.close()
