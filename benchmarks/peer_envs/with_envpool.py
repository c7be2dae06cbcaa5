"""One of EnvPool's tasks, named by the argument, on one thread."""

import sys

import envpool
import numpy as np
from timing import serve, timed

ENVS = 256
options = {"observation_format": "matrix"} if sys.argv[1].startswith("MarlGrid") else {}  # Pixels are slower.
env = envpool.make_gymnasium(sys.argv[1], num_envs=ENVS, num_threads=1, seed=0, **options)
observations, info = env.reset()
pictures = observations["image"] if isinstance(observations, dict) else observations
agents = len(pictures) // ENVS
actions = list(
    np.random.default_rng(0).integers(env.action_space.n, size=(50, ENVS * agents), dtype=np.int32)
)
if agents > 1:
    owners = info["players"]["env_id"]
    actions = [{"env_id": info["env_id"], "players": {"env_id": owners, "action": each}} for each in actions]


def step(action: object) -> int:
    env.step(action)
    return ENVS * agents


serve(timed(step, actions), ENVS, agents, pictures[0].nbytes)
