"""What the checks of other trainers share."""

import hideseek_env as hs
from api_support import corridor

# Three steps east catch the hider, which pays 17. Random play mostly runs out the clock.
CHASE = {
    "scenario": corridor(3, length=4),
    "clock": 6,
    "flares": False,
    "turns": "simultaneous",
    "hider_speed": 0,
}
OPPONENTS = {"random": 2, "still": 1}


def reference_env(game, role, num_envs):
    return hs.TeamEnv(**game, role=role, opponent=OPPONENTS, num_envs=num_envs)


def moved(step):
    return step.rewards + (step.next_places != step.places).any(axis=2)


def centred_places(view):
    return view.places - 2.5


FUNCTIONS = {"reward_fn": moved, "observation_fn": centred_places}
