"""Plays random steps of every built-in game and prints checksums as JSON, to compare two machines."""

import json
import platform
import sys
import zlib

import numpy as np

import hideseek_env as hs
from hideseek_env.scenarios import BUILT_IN

STEPS, ENVS = 300, 8


def checksums(game: str) -> dict[str, int]:
    """One CRC each over all the observations, rewards, action masks and episode ends of a game."""
    batch = hs.BatchEnv(game, ENVS, threads=2)
    found = {"observations": zlib.crc32(batch.reset(seed=0).tobytes()), "rewards": 0, "masks": 0, "ends": 0}
    sizes = [part.size for part in batch.layout.parts]
    rng = np.random.RandomState(0)  # NumPy has frozen this stream.
    for actions in rng.randint(sizes, size=(STEPS, ENVS, len(batch.agents), len(sizes)), dtype=np.int64):
        observations, rewards, *ends = batch.step(actions if len(sizes) > 1 else actions[..., 0])
        for name, array in zip(found, (observations, rewards, batch.action_masks, ends), strict=True):
            found[name] = zlib.crc32(np.asarray(array).tobytes(), found[name])
    print(f"{platform.system()} {platform.machine()} has played {game}", file=sys.stderr)
    return found


if __name__ == "__main__":
    print(json.dumps({"machine": platform.machine(), "games": {game: checksums(game) for game in BUILT_IN}}))
