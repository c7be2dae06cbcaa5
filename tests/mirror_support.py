"""Scripted encounters for MirrorBot's tests: the test moves the puppets, and a policy the other team."""

import numpy as np

import hideseek_env as hs

STAY, N, NE, E, SE, S, SW, W, NW = range(9)
STEPS = np.array([(0, 0), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])


def opposite(way):
    return (way + 3) % 8 + 1


def field(seekers, hiders, walls=()):
    """Returns an open map. Agents start facing its centre, (12, 15)."""
    blocked = np.zeros((25, 31), bool)
    for cell in walls:
        blocked[cell] = True
    return hs.GameMap(blocked, seekers, hiders)


class Script:
    """A policy whose members all make the listed actions, and then the last one for ever."""

    def __init__(self, *actions):
        self.actions = np.array(actions).reshape(len(actions), -1)

    def start(self, view, seed):
        pass

    def act(self, view):
        actions = np.zeros((view.num_envs, view.size, len(view.layout.parts)), int)
        actions[..., : self.actions.shape[1]] = self.actions[view.steps.clip(max=len(self.actions) - 1), None]
        return actions.reshape(view.action_shape)


class Encounter:
    """A game of `crowd`, in which the labels are the agents' indices unless `votes` is given."""

    def __init__(self, policy, game_map, role="hider", envs=1, **rules):
        teams = {"seekers": len(game_map.seekers), "hiders": len(game_map.hiders)}
        self.batch = hs.BatchEnv("crowd", envs, **{"map": game_map, "votes": False, **teams, **rules})
        self.batch.reset(0)
        self.view, self.role = self.batch.view(role), role
        self.puppets = self.batch.view("seeker" if role == "hider" else "hider")
        policy.start(self.view, 0)
        self.policy = policy

    def step(self, *parts):
        """Takes each part of the puppets' actions, and returns the policy's: [envs, members, parts]."""
        count = len(self.batch.layout.parts)
        own = self.policy.act(self.view).reshape(self.view.num_envs, self.view.size, count)
        theirs = np.zeros((self.view.num_envs, self.puppets.size, count), int)
        for index, part in enumerate(parts[:count]):
            theirs[..., index] = part
        actions = np.concatenate([own, theirs][:: 1 if self.role == "seeker" else -1], axis=1)
        masks = self.view.masks.copy()
        assert np.take_along_axis(masks, own + self.batch.layout.part_starts[:-1], axis=-1).all()
        self.batch.step(actions if count > 1 else actions[..., 0])
        return own

    def run(self, ticks, *parts):
        return np.array([self.step(*parts) for _ in range(ticks)])

    @property
    def place(self):
        return tuple(self.view.places[0, 0].tolist())

    @property
    def partner(self):
        return self.policy.partners[0, 0]
