"""Minigrid's FourRooms, without Gymnasium's checking wrappers."""

import gymnasium
import numpy as np
from timing import serve, timed

env = gymnasium.make("minigrid:MiniGrid-FourRooms-v0").unwrapped
observation, _ = env.reset(seed=0)


def step(action: int) -> int:
    if any(env.step(action)[2:4]):
        env.reset()
    return 1


serve(timed(step, np.random.default_rng(0).integers(7, size=300).tolist()), 1, 1, observation["image"].nbytes)
