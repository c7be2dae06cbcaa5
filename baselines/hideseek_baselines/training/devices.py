"""The device that learns, and frozen networks on it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from hideseek_env.layout import Layout
from hideseek_env.policy import Policy
from hideseek_env.policy_mix import PolicyMix

from ..learned.checkpoint import Checkpoint
from ..learned.network import Network
from .layers import Convolutions, Dense, Lstm, MinimalGru, Stack


def device_named(name: str, local_rank: int = 0) -> torch.device:
    """`auto` is CUDA where there is such a device. The processes of one machine share out its GPUs."""
    present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = "cuda" if present["cuda"] else "cpu"
    if not present[name]:
        others = ", ".join(each for each, is_present in present.items() if is_present)
        raise ValueError(f"torch finds no device {name!r} on this machine: it has {others}")
    if name != "cuda":
        return torch.device(name)
    torch.cuda.set_device(index := local_rank % torch.cuda.device_count())
    return torch.device(name, index)


def move_networks(policy: Policy | None, device: torch.device) -> None:
    """Makes the frozen networks within a started policy compute their logits on the device."""
    if isinstance(policy, PolicyMix):
        for member in policy.policies:
            move_networks(member, device)
    elif isinstance(network := getattr(policy, "network", policy), Network):
        network.backend = torch_backend(network.checkpoint, network._layout, device)


def torch_backend(
    checkpoint: Checkpoint, layout: Layout, device: torch.device
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """`Network.logits` in torch. Observations stay bytes until they are on the device."""
    stack = Stack()
    with torch.random.fork_rng(devices=[]):  # New layers draw weights, which are then replaced.
        for index, (kind, (weight, _)) in enumerate(zip(checkpoint.kinds, checkpoint.layers, strict=True)):
            inputs, outputs = weight.shape
            if kind == "convolution":
                stack.append(Convolutions(layout, outputs))
            elif kind == "dense":
                stack.append((nn.Linear if index == len(checkpoint.layers) - 1 else Dense)(inputs, outputs))
            elif kind == "gru":
                stack.append(MinimalGru(inputs, outputs // 2))
            elif kind == "lstm":
                stack.append(Lstm(inputs - outputs // 4, outputs // 4))
    stored = (array for weight, bias in checkpoint.layers for array in (weight.T, bias))
    for parameter, array in zip(stack.requires_grad_(False).parameters(), stored, strict=True):
        parameter.copy_(torch.tensor(array).reshape(parameter.shape))
    stack.to(device)

    def logits(observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        inputs = torch.tensor(observations, device=device).flatten(1).float()
        memories = {"actor": torch.tensor(memory, device=device)}
        result = stack(inputs, memories, "actor", torch.ones(1, len(inputs), 1, device=device))
        memory[...] = memories["actor"].cpu().numpy()
        return result.cpu().numpy()

    return logits
