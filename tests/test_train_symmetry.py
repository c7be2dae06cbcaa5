"""Weights that are tied under the grid's turns and reflections."""

import numpy as np
import pytest
import torch

import hideseek_env as hs
from api_support import draw
from hideseek_baselines.training.model import Inputs
from hideseek_baselines.training.settings import Settings
from hideseek_baselines.training.symmetry import GridSymmetry
from train_support import learner_after, one_torch_thread  # noqa: F401

RULES = {"spawn": "map", "facing": True, "movable_boxes": True, "locks": True, "flares": False}
RULES |= {"seeker_speed": 1, "capture": "none", "turns": "simultaneous", "messages": 2, "votes": True}


def transformed_map(shape, matrix):
    def moved(cell):
        new_shape = np.abs(matrix) @ shape
        return tuple(((matrix @ (2 * np.array(cell) - shape + 1) + new_shape - 1) // 2).tolist())

    walls = np.zeros(shape, bool)
    for cell in [(1, 1), (4, 2), (0, 4)]:
        walls[moved(cell)] = True
    places = {"seekers": [moved((1, 2))], "hiders": [moved((3, 4))], "spots": [moved((2, 1)), moved((4, 4))]}
    return hs.GameMap(walls, boxes=[moved((2, 3)) * 2], **places)


def transformed(observations, symmetry, index, high):
    source, sign = (each[index] for each in symmetry.observations)
    return np.where(sign < 0, high - observations[..., source], observations[..., source])


@pytest.mark.parametrize(("shape", "order"), [((6, 6), 8), ((6, 16), 4)])
@pytest.mark.parametrize("observation", ["flat", "map"])
def test_a_transformed_game_gives_the_transformed_observations_and_masks(shape, order, observation):
    """255 is a multiple of these sides less 1, so a place's shares are exact."""
    rules = RULES | {"observation": observation}
    symmetry = GridSymmetry(hs.load_scenario(transformed_map(shape, np.eye(2, dtype=int)), **rules))
    envs = [hs.BatchEnv(transformed_map(shape, each), 20, **rules) for each in symmetry.matrices]
    layout, rng = envs[0].layout, np.random.default_rng(0)
    starts, high = layout.part_starts[:-1], layout.high.ravel()
    assert len(envs) == order
    for env in envs:
        env.reset(seed=0)
    for _ in range(25):
        actions, seen = draw(rng, layout, 20, 2), []
        for env, choices in zip(envs, symmetry.choices.source, strict=True):
            seen.append(env.step(choices.argsort()[actions + starts] - starts)[0].reshape(20, 2, -1))
            np.testing.assert_array_equal(env.action_masks, envs[0].action_masks[..., choices])
        for index, each in enumerate(seen):
            np.testing.assert_array_equal(each, transformed(seen[0], symmetry, index, high))


@pytest.mark.parametrize("network", [{}, {"core": "gru"}, {"core": "lstm"}, {"algorithm": "mappo"}])
def test_a_trained_network_plays_a_transformed_game_transformed(network):
    game = {"scenario": transformed_map((6, 6), np.eye(2, dtype=int)), **RULES}

    def largest_difference(tied):
        settings = {"hidden": [16, 11], "memory": 8, "learning_rate": 0.03, "symmetry": tied}
        learner = learner_after(4, game, **settings | network)
        (rollout,), symmetry, results = learner.collectors, GridSymmetry(learner.scenario), []
        for index, choices in enumerate(symmetry.choices.source):
            seen = transformed(rollout.observations.array, symmetry, index, rollout.team.layout.high)
            rows = torch.tensor(seen), rollout.masks.tensor[..., choices], rollout.states.tensor
            inputs = Inputs(*(each.flatten(0, 1) for each in rows), rollout.keep.tensor[..., None])
            with torch.no_grad():
                parts = learner.model(inputs, learner.model.new_memories(rollout.slots))[0]
            results.append(torch.cat(parts).exp()[choices.argsort()])
        return (torch.stack(results) - results[0]).abs().max()

    assert largest_difference(True) < 1e-4 < 0.02 < largest_difference(False)


def test_symmetry_is_on_for_generated_maps_unless_the_network_cannot_have_it():
    rooms, drawn = hs.load_scenario("rooms"), hs.load_scenario("level3")
    assert Settings().is_symmetric_in(rooms) and not Settings().is_symmetric_in(drawn)
    for settings in ({"symmetry": False}, {"channels": 2}, {"algorithm": "maskable"}, {"hidden": [64, 6]}):
        assert not Settings(**settings).is_symmetric_in(rooms)
