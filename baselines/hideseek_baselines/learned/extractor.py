"""A convolutional feature extractor for Stable-Baselines3, whose own needs images of at least 36 by 36."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from hideseek_env.layout import Layout

from ..training.layers import plane_convolutions


class GridExtractor(BaseFeaturesExtractor):
    """Convolves the planes, and appends the vector to the result. It takes any shape of observation."""

    def __init__(
        self, space: spaces.Box, layout: Layout, channels: int = 32, features_dim: int = 256
    ) -> None:
        super().__init__(space, features_dim)
        if space.shape != layout.high.shape:
            raise ValueError(f"the layout is of observations of shape {layout.high.shape}, not {space.shape}")
        self._planes = (len(layout.planes), *layout.plane_shape)
        self._start, entries = layout.vector_start, sum(len(field.highs) for field in layout.vector)
        self._vector = slice(self._start, self._start + entries)
        self.register_buffer("scale", 1 / torch.tensor(space.high, dtype=torch.float32).flatten())

        self.convolutions, convolved = plane_convolutions(layout, channels)
        self.head = nn.Sequential(nn.Linear(convolved + entries, features_dim), nn.ReLU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        flat = observations.flatten(1) * self.get_buffer("scale")
        features = self.convolutions(flat[:, : self._start].unflatten(1, self._planes))
        return self.head(torch.cat([features, flat[:, self._vector]], dim=1))
