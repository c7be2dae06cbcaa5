"""What the tests of training share."""

from pathlib import Path

import numpy as np
import pytest
import torch

import hideseek_env as hs
from hideseek_baselines.learned.ppo import Learner
from hideseek_baselines.learned.settings import Settings
from hideseek_env.cli import main

STORED = Path(__file__).parent / "data" / "seeker-v1.npz"
TINY = {"slots": 12, "rollout": 16, "minibatch": 64, "hidden": [8], "memory": 4, "episodes": 8}


@pytest.fixture(autouse=True)
def one_torch_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["train", *map(str, arguments)])
        return end.value.code, *capsys.readouterr()

    return run


def tiny_config(folder, **settings):
    file = folder / "tiny.toml"
    entries = {"scenario": "level3", **TINY, **settings}
    file.write_text("".join(f"{name} = {value!r}\n" for name, value in entries.items()))
    return file


def learner_after(updates, game, role="seeker", opponent="random", seed=0, **settings):
    learner = Learner(hs.load_scenario(**game), role, Settings(role=role, **TINY | settings), seed)
    learner.face(opponent, seed)
    for update in range(updates):
        learner.update(update / updates)
    return learner


def trained(game, role="seeker", opponent="random", updates=2, **settings):
    return learner_after(updates, game, role, opponent, **settings).checkpoint("")


def mean_score(seeker, hider="random", scenario="level3", **rules):
    """Over the first episode of each of 1,000 envs."""
    batch, scores = hs.BatchEnv(scenario, 1000, **{"spawn": "random", **rules}), np.full(1000, np.nan)
    batch.reset(seed=12345)
    players = [(hs.load_policy(seeker), batch.view("seeker")), (hs.load_policy(hider), batch.view("hider"))]
    for player, view in players:
        player.start(view, 0)
    while np.isnan(scores).any():
        ended = batch.step(np.hstack([player.act(view) for player, view in players]))[2]
        scores = np.where(ended & np.isnan(scores), batch.outcomes["score"], scores)
    return scores.mean()
