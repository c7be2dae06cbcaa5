"""Generators of maps for the tests, at the top of a module so that other processes can import them."""

import numpy as np

import hideseek_env as hs


def scatter(rows, cols, seed):
    """Single walls on even rows and columns, which leave the floor connected."""
    walls = np.zeros((rows, cols), bool)
    walls[::2, ::2] = np.random.RandomState(seed).random_sample(walls[::2, ::2].shape) < 0.5
    return hs.GameMap(walls)


def open_ground(rows, cols, seed):
    """The walls never vary, and the one spot does."""
    return hs.GameMap(np.zeros((rows, cols), bool), spots=[divmod(seed % (rows * cols), cols)])


def walls_of(maps):
    return {each.walls.tobytes() for each in maps}


def observations_in_a_new_process(env, steps):
    return [env.step(np.ones((env.num_envs, len(env.agents)), int))[0] for _ in range(steps)]
