"""Replays a person's game with a policy in the person's place."""

import numpy as np

from hideseek_env.replay import Recording
from hideseek_env.replay.episode import Episode
from hideseek_env.replay.recorder import team_actions
from hideseek_env.replay.recording import recording_of
from hideseek_env.study.clip_selection import HumanPlay
from hideseek_env.view import ROLES
from hideseek_env.web.policy_processes import start_policy_copy


def replay_with_policy(play: HumanPlay, policy: str) -> Recording:
    """The game with `policy` as the person's agent. Rules, map, starts and other players are the same.

    In a game of objects, a seeker looks for the same objects, as the original hiding is replayed.
    """
    original = play.recording
    episode, scenario = Episode(original.scenario, original.seed), original.scenario
    teams = np.repeat([0, 1], scenario.teams)
    role, member = ROLES[teams[play.agent]], play.agent - teams[play.agent] * scenario.teams[0]
    views = {each: episode.batch.view(each) for each in ROLES}
    others = {each: start_policy_copy(source, views[each]) for each, source in play.others.items()}
    agent = start_policy_copy(policy, views[role])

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
            step[teams == ROLES.index(each)] = team_actions(player, views[each])
        step[play.agent] = team_actions(agent, views[role])[member]
        episode.step(step)
        steps.append(step.astype(np.uint16))
    return recording_of(episode, steps, "replay", "replay")
