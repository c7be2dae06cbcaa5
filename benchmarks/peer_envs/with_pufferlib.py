"""PufferLib's snake, stepped as its own `test_performance` does. The argument is the radius of its window."""

import sys

import numpy as np
from pufferlib.ocean.snake.snake import Snake
from timing import serve, timed

ENVS, AGENTS = 64, 4
env = Snake(ENVS, width=32, height=32, num_snakes=AGENTS, num_food=16, vision=int(sys.argv[1]))
observations, _ = env.reset()
actions = np.random.default_rng(0).integers(4, size=(1024, ENVS * AGENTS), dtype=env.actions.dtype)


def step(action: np.ndarray) -> int:
    env.step(action)
    return ENVS * AGENTS


serve(timed(step, list(actions)), ENVS, AGENTS, observations[0].nbytes)
