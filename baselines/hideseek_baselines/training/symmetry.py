"""Ties a network's weights, so that a turned or mirrored observation gives the action turned or mirrored.

What it learns in one direction it then knows in all eight. A symmetry permutes the entries of an observation,
the choices of an action and the hidden units, which come in groups with one unit for each symmetry. Weights
that a symmetry maps onto each other start equal and get equal gradients, so the layers stay ordinary ones.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hideseek_env.layout import Layout, layout_of
from hideseek_env.scenarios import Scenario

from .layers import Lstm, MinimalGru
from .model import ActorCritic


class Permutations(NamedTuple):
    """[symmetries, entries]: a transformed vector's entry is the original's entry `source`, times `sign`."""

    source: np.ndarray
    sign: np.ndarray

    @classmethod
    def unsigned(cls, source: np.ndarray) -> "Permutations":
        return cls(source, np.ones_like(source))

    def followed_by(self, other: "Permutations") -> "Permutations":
        """Of two vectors that are put end to end."""
        source = np.hstack([self.source, other.source + self.source.shape[1]])
        return Permutations(source, np.hstack([self.sign, other.sign]))


class GridSymmetry:
    """The turns and reflections of a square map, or the reflections of a map that is not square."""

    def __init__(self, scenario: Scenario, layout: Layout | None = None) -> None:
        flips = [np.diag([rows, cols]) for rows in (1, -1) for cols in (1, -1)]
        is_square = scenario.shape[0] == scenario.shape[1]
        self.matrices = flips + [flip[::-1] for flip in flips] * is_square
        layout = layout or layout_of(scenario)
        self.observations = self._of_observations(layout)
        self.choices = self._of_choices(layout)

    def _of_cells(self, cells: np.ndarray) -> np.ndarray:
        """[symmetries, cells]: for each offset in a list, the index of the one that is moved onto it."""
        index = {cell: i for i, cell in enumerate(map(tuple, cells.tolist()))}
        return np.array([[index[tuple(cell)] for cell in (cells @ each).tolist()] for each in self.matrices])

    def _unmoved(self, entries: int) -> Permutations:
        return Permutations.unsigned(np.tile(np.arange(entries), (len(self.matrices), 1)))

    def _of_observations(self, layout: Layout) -> Permutations:
        """A sign of -1 mirrors an entry within its range."""
        source, sign = self._unmoved(layout.high.size)
        doubled_offsets = 2 * np.argwhere(np.ones(layout.plane_shape)) - layout.plane_shape + 1
        cells, at = self._of_cells(doubled_offsets), layout.vector_start
        source[:, :at] = np.hstack([cells + start for start in range(0, at, cells.shape[1])])
        for first in (layout.field_starts[field.name] + at for field in layout.vector for at in field.pairs):
            source[:, first : first + 2] = first + np.abs(self.matrices).argmax(axis=2)
            sign[:, first : first + 2] = np.sum(self.matrices, axis=2)
        for first in (layout.field_starts[field.name] for field in layout.vector if field.by_move):
            source[:, first : first + 9] = first + self._of_cells(layout.moves[:9])
        return Permutations(source, sign)

    def _of_choices(self, layout: Layout) -> Permutations:
        choices = self._unmoved(layout.part_starts[-1])
        uses = [
            np.array([use.offset for use in same]) for _, same in groupby(layout.uses, lambda use: use.verb)
        ]
        aimed_at = {"move": [layout.moves], "turn": [layout.moves[:9]], "use": uses}
        for part, first in zip(layout.parts, layout.part_starts, strict=False):
            for cells in aimed_at.get(part.name, []):
                choices.source[:, first : first + len(cells)] = first + self._of_cells(cells)
                first += len(cells)
        return choices

    def _of_units(self, units: int) -> Permutations:
        """Hidden units form groups, in which they are permuted as the symmetries permute each other."""
        hidden, order = self._unmoved(units), len(self.matrices)
        index = {each.tobytes(): i for i, each in enumerate(self.matrices)}
        table = np.array([[index[(g.T @ h).tobytes()] for h in self.matrices] for g in self.matrices])
        for first in range(0, units - order + 1, order):
            hidden.source[:, first : first + order] = first + table
        return hidden

    def symmetric_moments(self, moments: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Each entry's mean and mean square, as they would be over all transforms of the observations."""
        (mean, square), mirrored = moments[:, self.observations.source], self.observations.sign < 0
        means = np.where(mirrored, high - mean, mean)
        squares = np.where(mirrored, high**2 - 2 * high * mean + square, square)
        return np.stack([means.mean(axis=0), squares.mean(axis=0)])

    def layer_permutations(self, model: ActorCritic) -> dict[nn.Module, tuple[Permutations, Permutations]]:
        """Those of each tied layer's outputs and inputs. A centralised critic's layers are not tied."""
        tied, features = {}, self.observations
        for layer in model.shared:
            gates = {MinimalGru: 2, Lstm: 4}.get(type(layer), 1)  # type: ignore[arg-type]
            units = outputs = self._of_units(layer.out_features // gates)  # type: ignore[arg-type, operator]
            for _ in range(gates - 1):
                outputs = outputs.followed_by(units)
            tied[layer] = outputs, features.followed_by(units) if isinstance(layer, Lstm) else features
            features = features.followed_by(units) if isinstance(layer, MinimalGru) else units
        tied[model.logits] = self.choices, features
        if model.states is None:
            tied[model.value] = self._unmoved(1), features
        return tied


class WeightTies:
    """Which entries are tied, in the vector of all a model's parameters."""

    def __init__(self, symmetry: GridSymmetry, model: ActorCritic) -> None:
        permutations, classes = symmetry.layer_permutations(model), []
        for layer in model.modules():
            for name, parameter in layer.named_parameters(recurse=False):
                if layer not in permutations:
                    classes.append((np.arange(parameter.numel()), np.ones(parameter.numel())))
                    continue
                outputs, inputs = permutations[layer]
                classes.append(_classes(outputs, inputs if name == "weight" else symmetry._unmoved(1)))
        starts = np.cumsum([0, *(len(first) for first, _ in classes)])
        first = np.concatenate([start + first for start, (first, _) in zip(starts, classes, strict=False)])
        sign, device = np.concatenate([sign for _, sign in classes]), model.logits.weight.device
        self._first = torch.tensor(first, device=device)
        self._sign = torch.tensor(sign, dtype=torch.float32, device=device)
        self._share = torch.tensor(sign / np.bincount(first)[first], dtype=torch.float32, device=device)

    def copied(self, weights: Tensor) -> Tensor:
        """Gives every entry the value of the first that it is tied to."""
        return weights.index_select(0, self._first) * self._sign

    def averaged(self, gradient: Tensor) -> Tensor:
        """Gives every entry the mean of all that it is tied to."""
        return self.copied(torch.zeros_like(gradient).index_add_(0, self._first, gradient * self._share))


def _classes(outputs: Permutations, inputs: Permutations) -> tuple[np.ndarray, np.ndarray]:
    """For each entry of a flat weight matrix: the first entry that it is tied to, and with what sign.

    The sign is 0 for an entry that is tied to its own negative.
    """
    width = inputs.source.shape[1]
    first = np.arange(outputs.source.shape[1] * width).reshape(-1, width)
    sign = np.ones(first.shape, np.int8)
    for rows, cols, signs in zip(outputs.source, *inputs, strict=True):
        image = rows[:, None] * width + cols
        sign = np.where(image < first, signs, np.where((image == first) & (signs != sign), 0, sign))
        first = np.minimum(first, image)
    return first.ravel(), sign.ravel()
