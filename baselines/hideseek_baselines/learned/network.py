"""A checkpoint as a player, in NumPy alone."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from hideseek_env.engine.chance import scramble
from hideseek_env.layout import Layout
from hideseek_env.view import TeamView

from .checkpoint import Checkpoint, describe, load_checkpoint


def load(path: Path) -> "Network":
    """The entry point `checkpoint`."""
    return Network(load_checkpoint(path), str(path))


class Network:
    """Samples among the unmasked choices. Chance comes from the view, so the batch does not matter."""

    def __init__(self, checkpoint: Checkpoint, name: str = "the checkpoint") -> None:
        self.checkpoint, self._name = checkpoint, name
        self.roles = (checkpoint.metadata.role,)

    def start(self, view: TeamView, seed: int) -> None:
        self._check(view.layout)

    def act(self, view: TeamView) -> np.ndarray:
        envs, members = (view.alive & view.acting[:, None]).nonzero()
        observations = view.observations[envs, members].reshape(len(envs), view.layout.high.size)
        logits = np.where(view.masks[envs, members], self.logits(observations), -np.inf)
        luck = scramble(view.seeds[envs], view.steps[envs].astype(np.int64) * view.size + members)
        actions = np.zeros((view.num_envs, view.size, len(view.layout.parts)), np.int64)
        for part, (first, end) in enumerate(pairwise(view.layout.part_starts)):
            actions[envs, members, part] = _sample(
                logits[:, first:end], scramble(luck, np.full_like(luck, part))
            )
        return actions.reshape(view.action_shape)

    def logits(self, observations: np.ndarray) -> np.ndarray:
        """From flat uint8 observations, with the parts of an action side by side."""
        *hidden, (last_weight, last_bias) = self.checkpoint.layers
        values = observations.astype(np.float32)
        for weight, bias in hidden:
            values = np.maximum(values @ weight + bias, 0)
        return values @ last_weight + last_bias

    def _check(self, layout: Layout) -> None:
        theirs, ours = self.checkpoint.metadata.layout, describe(layout)
        differences = [
            f"{what}: {theirs.get(what, 'absent')} there, {ours.get(what, 'absent')} here"
            for what in {**theirs, **ours}
            if theirs.get(what) != ours.get(what)
        ]
        if differences:
            raise ValueError(
                f"{self._name} was trained on another layout, in {self.checkpoint.metadata.scenario!r}: "
                + "; ".join(differences)
            )
        layers = self.checkpoint.layers
        if (len(layers[0][0]), len(layers[-1][1])) != (layout.high.size, layout.part_starts[-1]):
            raise ValueError(f"{self._name}: damaged: its weights do not fit its layout")


def _sample(logits: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """A choice for each row, from a random word each."""
    odds_so_far = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=np.float64)
    uniform = (luck >> np.uint64(32)) / 2**32
    return (odds_so_far <= uniform[:, None] * odds_so_far[:, -1:]).sum(axis=1)
