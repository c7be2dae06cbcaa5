from pathlib import Path

import numpy as np

import hideseek_env as hs

MOVES = np.array([[8, 1, 2], [7, 0, 3], [6, 5, 4]])  # By the step's row + 1 and column + 1.


def eastward(observation):
    """Walks east."""
    return 3


class Pouncer:
    """Steps toward a hider that it sees, and otherwise wanders."""

    roles = ("seeker",)

    def start(self, view, seed):
        if len(view.layout.parts) > 1:
            raise ValueError("it only plays games where moving is all there is")
        self.streams = [None] * view.num_envs

    def act(self, view):
        for env in np.flatnonzero(view.just_reset):
            self.streams[env] = np.random.default_rng(view.seeds[env])
        actions = np.zeros(view.action_shape, int)
        for env in np.flatnonzero(view.acting):
            actions[env] = self.streams[env].integers(1, 9, view.size)
        env, member, hider = np.nonzero(view.sightings[..., 0] >= 0)
        steps = np.sign(view.sightings[env, member, hider] - view.places[env, member])
        actions[env, member] = MOVES[steps[:, 0] + 1, steps[:, 1] + 1]
        return actions


CORRIDOR = Path(__file__).with_name("corridor.toml")
SHORT_LEVEL3 = hs.load_scenario("level3", clock=20)


def sprint_rooms():
    return hs.load_scenario("rooms", sprint=5, pool_size=4)


def restless(step):
    """The game's rewards, less 0.5 for a turn spent standing still."""
    stood = (step.next_places == step.places).all(axis=2)
    return step.rewards - 0.5 * (stood & step.acting)


def compass(view):
    """Each member's offset to every opponent that it sees, or zeros."""
    offsets = view.sightings - view.places[:, :, None]
    return np.where(view.sightings >= 0, offsets / 3, 0)


def posts(rows, cols, seed):
    """Open ground, with a post on about half of the cells whose row and column are odd."""
    walls = np.zeros((rows, cols), bool)
    walls[1::2, 1::2] = np.random.default_rng(seed).random((rows // 2, cols // 2)) < 0.5
    return hs.GameMap(walls)
