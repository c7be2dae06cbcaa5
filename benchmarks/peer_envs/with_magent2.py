"""MAgent2's battle, through its `GridWorld`, which is faster than the PettingZoo env around it."""

import numpy as np
from magent2.environments import battle_v4
from timing import serve, timed

env = battle_v4.parallel_env()
observations, _ = env.reset(seed=0)
world, teams, agents = env.env, env.handles, len(env.agents)
drawn = np.random.default_rng(0).integers(
    env.action_space(env.agents[0]).n, size=(200, agents), dtype=np.int32
)


def step(actions: np.ndarray | None) -> int:
    if actions is None:
        env.reset()
        return 0
    acted = 0
    for team in teams:
        size = len(world.get_observation(team)[0])
        world.set_action(team, actions[acted : acted + size])
        acted += size
    world.step()
    for team in teams:
        world.get_reward(team)
    world.clear_dead()
    return acted


serve(timed(step, [*drawn, None]), 1, agents, observations[env.agents[0]].nbytes)
