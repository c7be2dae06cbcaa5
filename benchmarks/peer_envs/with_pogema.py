"""POGEMA on a map of 32 by 32, with enough agents to spread its cost for each step."""

import numpy as np
from pogema import GridConfig, pogema_v0
from timing import serve, timed

AGENTS = 32
config = GridConfig(size=32, num_agents=AGENTS, obs_radius=3, on_target="nothing", max_episode_steps=200)
env = pogema_v0(config)
observations, _ = env.reset()


def step(actions: list[int]) -> int:
    _, _, terminated, truncated, _ = env.step(actions)
    if all(terminated) or all(truncated):
        env.reset()
    return AGENTS


actions = np.random.default_rng(0).integers(5, size=(200, AGENTS)).tolist()
serve(timed(step, actions), 1, AGENTS, observations[0].nbytes)
