"""Trains a seeker with plain Stable-Baselines3, and compares it with the scripted ones.

python baselines/sb3_seeker.py [STEPS] saves the model as `sb3-seeker.zip` in the current folder.
"""

import sys

import torch
from sb3_contrib import MaskablePPO

import hideseek_env as hs

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
torch.set_num_threads(1)

game = hs.load_scenario("level3", spawn="random")
env = hs.sb3_env(game, role="seeker", opponent="random", num_envs=256)
model = MaskablePPO(
    "MlpPolicy",
    env,
    learning_rate=2e-3,
    n_steps=16,
    batch_size=512,
    n_epochs=1,
    gamma=0.97,
    gae_lambda=0.8,
    seed=0,
)
model.learn(steps).save("sb3-seeker.zip")

print(hs.compare(game, ["sb3-seeker.zip", "heatmap", "random"], "random", episodes=200))
