"""MultiGrid's empty room of 16 by 16, without Gymnasium's checking wrappers."""

import gymnasium
import numpy as np
from timing import serve, timed

AGENTS = 4
env = gymnasium.make("multigrid.envs:MultiGrid-Empty-16x16-v0", agents=AGENTS).unwrapped
observations, _ = env.reset(seed=0)
drawn = np.random.default_rng(0).integers(7, size=(300, AGENTS)).tolist()


def step(actions: dict[int, int]) -> int:
    _, _, terminated, truncated, _ = env.step(actions)
    if all(terminated.values()) or all(truncated.values()):
        env.reset()
    return AGENTS


serve(timed(step, [dict(enumerate(each)) for each in drawn]), 1, AGENTS, observations[0]["image"].nbytes)
