"""What opponents cost: `python benchmarks/opponents.py`, on an idle machine with two cores or more.

Each plays `rooms` against random actions. A tick is one choice for its whole team in one env.
"""

import time

import numpy as np
from common import Copy, Report

import hideseek_env as hs
from hideseek_env.throughput import Batch, Workload, measure

ENVS, TICKS, ROUNDS = 256, 200, 5
PLAYERS = {
    **dict.fromkeys(("heatmap", "belief", "cornering", "ppo-seeker"), "seeker"),
    **dict.fromkeys(("coldest", "evader", "ppo-hider"), "hider"),
}
# Ticks a second over the rate at which `np.copyto` copies one env's observations. Each floor is twice
# what the first release gives by this measure, on the machine of docs/speed.md.
FLOORS = {"belief": 0.0019, "cornering": 0.0016}


def ticks_per_second(name: str, seed: int) -> float:
    """Times the player's choices alone, for as many ticks as the clock has."""
    env, role = hs.BatchEnv("rooms", ENVS, copy=False), PLAYERS[name]
    env.reset(seed=seed)
    view, policy, seconds = env.view(role), hs.load_policy(name, role), 0.0
    policy.start(view, seed)
    for actions in np.random.default_rng(seed).integers(9, size=(TICKS, ENVS, 4)):
        began = time.perf_counter()
        chosen = policy.act(view)
        seconds += time.perf_counter() - began
        actions[:, slice(0, 2) if role == "seeker" else slice(2, 4)] = chosen
        env.step(actions)
    return ENVS * TICKS / seconds


class AgainstBelief(Workload):
    """Whole steps of a `TeamEnv` with its default number of envs."""

    def __init__(self, threads: int) -> None:
        self._env = hs.TeamEnv("rooms", role="hider", opponent="belief", threads=threads)
        self.envs = self._env.num_envs
        self.actions = list(np.random.default_rng(0).integers(9, size=(TICKS // 2, self.envs, 2)))

    def start(self, seed: int) -> None:
        self._env.reset(seed)

    def play(self, count: bool) -> int:
        for actions in () if count else self.actions:  # Its agent-steps are not reported.
            self._env.step(actions)
        return 0


def main() -> None:
    report = Report()
    # First, as the threads that NumPy starts for the learned players spin for a while afterwards.
    one, two = (each.env_steps for each in measure([AgainstBelief(1), AgainstBelief(2)], ROUNDS))
    report.row("`TeamEnv` against `belief`, 1,024 envs, ticks/s", one)
    report.row("The same, two threads over one", two / one, least=1.5)
    copy = Copy(Batch(hs.load_scenario("rooms"), ENVS))
    for name in PLAYERS:
        rounds = [
            (ticks_per_second(name, seed), measure([copy], 3)[0].env_steps.max())
            for seed in range(ROUNDS + 1)
        ]
        ticks, copies = np.transpose(rounds[1:])  # The first round only warms up.
        report.row(f"`{name}`, ticks/s", ticks)
        if name in FLOORS:
            report.row(
                "The same, over `np.copyto` of its envs' observations", ticks / copies, least=FLOORS[name]
            )
    report.close()


if __name__ == "__main__":
    main()
