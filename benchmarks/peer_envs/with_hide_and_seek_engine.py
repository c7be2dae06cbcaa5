"""hide-and-seek-engine, without its global state. It ships no level, so it gets an open one of 32 by 32."""

import json
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from hide_and_seek_engine.env_wrapper import SARBatchedGridEnv
from PIL import Image
from timing import serve, timed

ENVS, AGENTS = 64, 4
names, corners = [f"agent_{i}" for i in range(AGENTS)], [[0.2, 0.2], [0.2, 0.8], [0.8, 0.2], [0.8, 0.8]]
level = {
    "tiles.json": {
        "floor": {"rgb": [255, 255, 255], "altitude": 1.0, "supports_walking": True},
        "wall": {"rgb": [0, 0, 0], "altitude": 1.0, "blocking": True},
    },
    "agents.json": {
        name: {"base_view": 3, "start": start} for name, start in zip(names, corners, strict=True)
    },
    "survivors.json": {f"at_{at}": {"allowed_savers": names, "start": [0.5, at]} for at in (0.4, 0.6)},
}
for file, content in level.items():
    Path(file).write_text(json.dumps(content))
Image.fromarray(np.pad(np.full((30, 30), 255, np.uint8), 1)).save("level.png")

empty = torch.empty  # It asks for pinned memory, which needs a GPU.
with mock.patch("torch.empty", lambda *shape, pin_memory=False, **options: empty(*shape, **options)):
    env = SARBatchedGridEnv(ENVS, "level.png", *level, requires_state=False)
observations, _ = env.reset()
moves = np.random.default_rng(0).uniform(-1, 1, (500, ENVS, AGENTS, 2)).astype(np.float32)
silence = np.zeros((ENVS, AGENTS), np.int32)


def step(move: np.ndarray) -> int:
    env.step(move, silence)
    return ENVS * AGENTS


serve(timed(step, list(moves)), ENVS, AGENTS, sum(part[0, 0].nbytes for part in observations.values()))
