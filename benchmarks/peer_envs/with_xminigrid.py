"""XLand-MiniGrid's FourRooms on the CPU: whole rollouts in one compiled scan, as in its own benchmark."""

from typing import Any

import jax
import xminigrid
from timing import serve, timed
from xminigrid.wrappers import GymAutoResetWrapper

ENVS, STEPS = 256, 32
env, parameters = xminigrid.make("MiniGrid-FourRooms")
env = GymAutoResetWrapper(env)
state = jax.jit(jax.vmap(env.reset, (None, 0)))(parameters, jax.random.split(jax.random.key(0), ENVS))
actions = jax.random.randint(jax.random.key(1), (STEPS, ENVS), 0, env.num_actions(parameters))


@jax.jit
def rollout(start: Any, actions: Any) -> Any:
    step = jax.vmap(env.step, (None, 0, 0))
    return jax.lax.scan(lambda now, action: (step(parameters, now, action), None), start, actions)[0]


def play(actions: Any) -> int:
    global state
    state = jax.block_until_ready(rollout(state, actions))
    return ENVS * STEPS


serve(timed(play, [actions]), ENVS, 1, state.observation[0].nbytes)
