"""The kinds of layer that a network is made of. `learned.network` has each of them in NumPy."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from hideseek_env.layout import Layout

_MOST_CELLS = 64  # Larger planes are halved until they have no more than this.


class Dense(nn.Linear):
    kind = "dense"

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(inputs).relu_()


class Recurrent(nn.Linear):
    """A layer with memory. Its inputs are [steps * slots, entries], step by step.

    `keep` is [steps, slots, 1], and is 0 where a step begins an episode, so that the memory is cleared first.
    """

    kind: str
    memory_size: int
    output_size: int

    def forward(self, inputs: Tensor, memory: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """Returns the outputs, and the memory after the last step."""
        raise NotImplementedError


class MinimalGru(Recurrent):
    """A GRU whose gates depend on the input alone (Feng et al. 2024), so one product serves all steps.

    Its output is its input followed by its memory.
    """

    kind = "gru"

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, 2 * units)
        self.memory_size, self.output_size = units, inputs + units

    def forward(self, inputs: Tensor, memory: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        halves = zip(self.weight.chunk(2), self.bias.chunk(2), strict=True)
        gate, candidate = (nn.functional.linear(inputs, weight, bias) for weight, bias in halves)
        steps = (len(keep), -1)
        memories = GatedScan.apply(
            gate.sigmoid_().unflatten(0, steps), candidate.relu_().unflatten(0, steps), memory, keep
        )
        return torch.cat([inputs, memories.flatten(0, 1)], dim=1), memories[-1].detach()


class GatedScan(torch.autograd.Function):
    """memory[t] = (1 - gate[t]) * keep[t] * memory[t - 1] + gate[t] * candidate[t].

    Its gradient is written out because autograd's bookkeeping for each step costs more than the arithmetic.
    """

    @staticmethod
    def forward(ctx: Any, gate: Tensor, candidate: Tensor, memory: Tensor, keep: Tensor) -> Tensor:
        before, after = torch.empty_like(gate), torch.empty_like(gate)
        for step in zip(gate, candidate, keep, before, after, strict=True):
            memory = torch.lerp(torch.mul(memory, step[2], out=step[3]), step[1], step[0], out=step[4])
        ctx.save_for_backward(gate, candidate, before, keep)
        return after

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        gate, candidate, before, keep = ctx.saved_tensors
        total = gradient.clone(memory_format=torch.contiguous_format)
        totals, decays = total.unbind(), ((1 - gate) * keep).unbind()
        for step in range(len(totals) - 1, 0, -1):
            totals[step - 1].addcmul_(totals[step], decays[step])
        return total * (candidate - before), total * gate, None, None


class Lstm(Recurrent):
    """Its memory is its last output and then its cells. The gates are in torch's order."""

    kind = "lstm"

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs + units, 4 * units)
        self.memory_size, self.output_size = 2 * units, units
        nn.init.uniform_(self.weight, -(units**-0.5), units**-0.5)  # As torch's own LSTM does.
        nn.init.constant_(self.bias[units : 2 * units], 2)  # It starts by forgetting slowly.

    def forward(self, inputs: Tensor, memory: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        from_inputs, from_output = self.weight.split([inputs.shape[1], self.output_size], dim=1)
        projected = nn.functional.linear(inputs, from_inputs, self.bias).unflatten(0, (len(keep), -1))
        (output, cells), outputs = memory.chunk(2, dim=1), []
        for gates, kept in zip(projected, keep, strict=True):
            admit, retain, candidate, emit = torch.addmm(gates, output * kept, from_output.T).chunk(4, dim=1)
            cells = retain.sigmoid() * cells * kept + admit.sigmoid() * candidate.tanh()
            outputs.append(output := emit.sigmoid() * cells.tanh())
        return torch.cat(outputs), torch.cat([output, cells], dim=1).detach()


def plane_convolutions(layout: Layout, channels: int, frames: int = 1) -> tuple[nn.Sequential, int]:
    """3 by 3 convolutions over an observation's planes, and how many numbers they give."""
    rows, cols = layout.plane_shape
    layers: list[nn.Module] = [nn.Conv2d(frames * len(layout.planes), channels, 3, padding=1), nn.ReLU()]
    while rows * cols > _MOST_CELLS:
        layers += [nn.Conv2d(channels, channels, 3, stride=2, padding=1), nn.ReLU()]
        rows, cols = math.ceil(rows / 2), math.ceil(cols / 2)
    return nn.Sequential(*layers, nn.Flatten()), channels * rows * cols


class Convolutions(nn.Module):
    """Convolves the planes of a flat observation, and appends its vector to the result."""

    def __init__(self, layout: Layout, channels: int) -> None:
        super().__init__()
        self.convolutions, convolved = plane_convolutions(layout, channels)
        self.planes = (len(layout.planes), *layout.plane_shape)
        entries = sum(len(field.highs) for field in layout.vector)
        self.vector = slice(layout.vector_start, layout.vector_start + entries)
        self.output_size = convolved + entries

    def forward(self, inputs: Tensor) -> Tensor:
        planes = inputs[:, : self.vector.start].unflatten(1, self.planes)
        return torch.cat([self.convolutions(planes), inputs[:, self.vector]], dim=1)


class Stack(nn.ModuleList):
    """Layers in a row."""

    def forward(self, values: Tensor, memories: dict[str, Tensor], name: str, keep: Tensor | None) -> Tensor:
        """A recurrent layer among them reads and replaces `memories[name]`."""
        for layer in self:
            if isinstance(layer, Recurrent):
                values, memories[name] = layer(values, memories[name], keep)
            else:
                values = layer(values)
        return values
