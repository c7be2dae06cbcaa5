"""Lets two policies play an episode, and records it."""

import copy
import os
from typing import Any

import numpy as np

from hideseek_env.policy import PolicyLike, load_policy
from hideseek_env.replay.recording import MapChoice, Recording, recording_of, start_course
from hideseek_env.scenarios import ScenarioLike
from hideseek_env.view import ROLES
from hideseek_env.world.world import put_actions


def record(
    scenario: ScenarioLike = "rooms",
    seeker: PolicyLike | None = None,
    hider: PolicyLike | None = None,
    seed: int = 0,
    map: MapChoice = None,
    **rules: Any,
) -> Recording:
    """The episode that follows `reset(seed=seed)`. A policy left out is the scenario's own.

    `map` is an index into the scenario's pool, or a map, its name or its file. Without it the seed draws one.
    """
    course = start_course(scenario, seed, map, rules)
    played = course.scene.scenario
    players = (played.seeker if seeker is None else seeker, played.hider if hider is None else hider)
    policies = [load_policy(player, role) for player, role in zip(players, ROLES, strict=True)]
    if policies[0] is policies[1]:
        policies[1] = copy.copy(policies[1])  # What `start` makes must not be shared between the teams.
    views = [course.batch.view(role) for role in ROLES]
    for policy, view in zip(policies, views, strict=True):
        policy.start(view, int(view.seeds[0]) >> 32)

    steps = []
    while not course.over:
        step = np.zeros((1, *course.action_shape), np.int64)
        for policy, view, own in zip(policies, views, np.split(step, [played.teams[0]], axis=1), strict=True):
            if view.acting[0]:
                put_actions(own, policy.act(view), f"the actions of {type(policy).__name__}")
        course.step(step[0])
        steps.append(step[0].astype(np.uint16))
    return recording_of(course, steps, _name(players[0]), _name(players[1]))


def _name(player: PolicyLike) -> str:
    if isinstance(player, str | os.PathLike):
        return os.fspath(player)
    return getattr(player, "__name__", type(player).__name__)
