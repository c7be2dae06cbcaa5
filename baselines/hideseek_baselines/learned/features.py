"""The network that is trained, and its copy as the layers of a policy file."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from hideseek_env.batch import BatchEnv
from hideseek_env.layout import Layout
from hideseek_env.scenarios import Scenario

from ..scripted.simple import Random
from .checkpoint import Kind
from .classroom import Classroom
from .extractor import GridExtractor
from .settings import Settings

_SAMPLE_ENVS, _SAMPLE_STEPS = 32, 200
_LEAST_SPREAD = 0.1  # Of an entry's range: what random play seldom changes must not come in magnified.


def policy_arguments(env: Classroom, settings: Settings, seed: int) -> dict[str, Any]:
    game, hidden = env.venv, settings.hidden
    if settings.channels:  # Its own dense layer is the first.
        extractor: Any = _Convolved
        details, hidden = (
            {"layout": game.layout, "channels": settings.channels, "width": hidden[0]},
            hidden[1:],
        )
    else:
        extractor, details = _Standardised, _statistics(game.scenario, game.view.role, seed)
    return {
        "net_arch": hidden,
        "activation_fn": nn.ReLU,
        "features_extractor_class": extractor,
        "features_extractor_kwargs": details,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        **({"lstm_hidden_size": settings.memory} if settings.algorithm == "recurrent" else {}),
    }


def _statistics(scenario: Scenario, role: str, seed: int) -> dict[str, Any]:
    """Each entry's mean and spread under random play. Heat and offsets use little of their range."""
    batch = BatchEnv(scenario, _SAMPLE_ENVS, copy=False)
    batch.reset(seed=seed)
    players = [(Random(), batch.view(each)) for each in ("seeker", "hider")]
    for player, view in players:
        player.start(view, seed)
    count, total, squares = 0, *np.zeros((2, batch.layout.high.size))
    for _ in range(_SAMPLE_STEPS):
        seen = batch.view(role).observations.reshape(-1, batch.layout.high.size).astype(np.float32)
        count, total, squares = (
            count + seen.any(axis=1).sum(),
            total + seen.sum(0),
            squares + (seen**2).sum(0),
        )
        batch.step(np.concatenate([player.act(view) for player, view in players], axis=1))
    mean = total / max(count, 1)
    spread = np.sqrt(np.maximum(squares / max(count, 1) - mean**2, 0))
    return {"mean": mean, "spread": np.maximum(spread, _LEAST_SPREAD * batch.layout.high.ravel())}


class _Standardised(BaseFeaturesExtractor):
    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, space: spaces.Box, mean: np.ndarray, spread: np.ndarray) -> None:
        super().__init__(space, len(mean))
        self.register_buffer("mean", torch.tensor(mean).float())
        self.register_buffer("scale", torch.tensor(1 / spread).float())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations[:, : self.features_dim] - self.mean).mul_(self.scale)


class _Convolved(GridExtractor):
    def __init__(self, space: spaces.Box, layout: Layout, channels: int, width: int) -> None:
        super().__init__(spaces.Box(0, layout.high, dtype=np.uint8), layout, channels, width)
        self._entries = layout.high.size

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return super().forward(observations[:, : self._entries])


@torch.no_grad()
def layers_of(policy: Any) -> tuple[list[Kind], tuple[tuple[np.ndarray, np.ndarray], ...]]:
    """Copies of the policy's layers, with the scaling of observations folded into those that take them."""
    extractor, kinds, layers = policy.features_extractor, list[Kind](), []
    memory = [policy.lstm_actor] if hasattr(policy, "lstm_actor") else []
    for module in (*extractor.modules(), *memory, *policy.mlp_extractor.policy_net, policy.action_net):
        if isinstance(module, nn.Conv2d | nn.Linear):
            halves = getattr(module, "stride", None) == (2, 2)
            kinds.append("dense" if isinstance(module, nn.Linear) else "halving" if halves else "convolution")
            layers.append((module.weight.flatten(1).T.clone(), module.get_parameter("bias").clone()))
        elif isinstance(module, nn.LSTM):
            inward, around, *biases = module.parameters()
            kinds.append("lstm")
            layers.append((torch.cat([inward, around], dim=1).T.clone(), biases[0] + biases[1]))
    (weight, bias), scale = layers[0], extractor.scale[:, None]
    if isinstance(extractor, _Standardised):
        weight[: len(scale)] *= scale
        bias -= extractor.mean @ weight[: len(scale)]
    else:
        planes, vector = scale[: extractor._start].view(extractor._planes[0], -1), scale[extractor._vector]
        weight *= planes[:, :1].repeat_interleave(9, dim=0)
        layers[kinds.index("dense")][0][-len(vector) :] *= vector
    return kinds, tuple((np.ascontiguousarray(weight.numpy()), bias.numpy()) for weight, bias in layers)
