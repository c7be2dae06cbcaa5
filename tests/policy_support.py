"""Builds maps from text, and plays games, for the tests of the scripted policies."""

import numpy as np

import hideseek_env as hs

ROLES = ("seeker", "hider")


def drawn(picture, boxes=()):
    """A map from rows of X, S, H, o (a spot) and B (a box of one cell)."""
    grid = np.array([list(row) for row in picture.split()])

    def cells(letter):
        return [(row, col) for row, col in np.argwhere(grid == letter).tolist()]

    single = [(*cell, *cell) for cell in cells("B")]
    return hs.GameMap(grid == "X", cells("S"), cells("H"), [*single, *boxes], cells("o"))


class Game:
    """A batch in which a policy plays each team."""

    def __init__(self, scenario, seeker, hider, envs=1, seed=0, **rules):
        self.batch = hs.BatchEnv(scenario, envs, **rules)
        self.batch.reset(seed)
        self.views = [self.batch.view(role) for role in ROLES]
        self.start_policies(seeker, hider)

    def start_policies(self, seeker, hider):
        self.policies = [hs.load_policy(seeker), hs.load_policy(hider)]
        for policy, view in zip(self.policies, self.views, strict=True):
            policy.start(view, 0)

    def choose(self):
        chosen = [policy.act(view) for policy, view in zip(self.policies, self.views, strict=True)]
        return np.concatenate(chosen, axis=1)

    def step(self):
        actions = self.choose()
        self.ended = np.logical_or(*self.batch.step(actions)[2:])
        return actions

    def step_legally(self):
        masks = self.batch.action_masks
        chosen = self.step().reshape(*masks.shape[:2], -1) + self.batch.layout.part_starts[:-1]
        assert np.take_along_axis(masks, chosen, axis=-1).all()

    def run(self, steps):
        return np.array([self.step() for _ in range(steps)])

    def outcomes(self):
        """Plays on, and returns the outcome of each env's first episode."""
        outcomes, done = self.batch.outcomes, np.zeros(self.batch.num_envs, bool)
        while not done.all():
            self.step()
            outcomes[self.ended & ~done] = self.batch.outcomes[self.ended & ~done]
            done |= self.ended
        return outcomes
