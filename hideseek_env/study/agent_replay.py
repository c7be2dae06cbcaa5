"""An agent plays a person's game again, in that person's place."""

import copy

import numpy as np

from hideseek_env.policy import Policy, load_policy, start_policy
from hideseek_env.replay import Recording
from hideseek_env.replay.episode import Episode
from hideseek_env.replay.recorder import team_actions
from hideseek_env.replay.recording import recording_of
from hideseek_env.study.clip_selection import Part
from hideseek_env.view import ROLES, TeamView


def stand_in(part: Part, policy: str) -> Recording:
    """With the same rules, map and starts, beside the same policies, and after the same hiding of objects."""
    original = part.recording
    episode, scenario = Episode(original.scenario, original.seed), original.scenario
    teams = np.repeat([0, 1], scenario.teams)
    role = ROLES[teams[part.agent]]
    others = {each: _started(source, episode.batch.view(each)) for each, source in part.others.items()}
    agent = _started(policy, episode.batch.view(role))

    steps: list[np.ndarray] = []
    while not episode.over:
        step = np.zeros(episode.action_shape, np.int64)
        if scenario.rules.objects:
            hiding = episode.scene.game["preparation"] > 0
            if hiding and role == "seeker":
                step[:] = original.actions[episode.steps]
            elif not hiding and role == "hider":
                break
        for each, player in others.items():
            step[teams == ROLES.index(each)] = team_actions(*player)
        step[part.agent] = team_actions(*agent)[part.agent - teams[part.agent] * scenario.teams[0]]
        episode.step(step)
        steps.append(step.astype(np.uint16))
    return recording_of(episode, steps, "stand-in", "stand-in")


def _started(source: str, view: TeamView) -> tuple[Policy, TeamView]:
    policy = copy.copy(load_policy(source, view.role))  # A source may name one object for several seats.
    start_policy(policy, view)
    return policy, view
