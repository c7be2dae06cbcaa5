"""What the tests of training share."""

from pathlib import Path

import pytest
import torch

import hideseek_env as hs
from hideseek_baselines.training.distributed import Group
from hideseek_baselines.training.settings import Settings
from hideseek_baselines.training.worker import Worker
from hideseek_env.cli import main
from policy_support import Game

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


class Trap:
    """Unpickled, it makes the file `sprung`."""

    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def tiny_config(folder, **settings):
    file = folder / "tiny.toml"
    entries = {"version": 2, "scenario": "level3", **TINY, **settings}
    file.write_text("".join(f"{name} = {value!r}\n" for name, value in entries.items()))
    return file


def worker_after(updates, game, role="seeker", opponent="random", seed=0, **settings):
    worker = Worker(Group())
    worker.configure(hs.load_scenario(**game), Settings(role=role, **TINY | {"device": "cpu"} | settings))
    worker.add_learner(role, role, seed)
    worker.face(role, [opponent], [1], seed)
    for update in range(updates):
        worker.update(update / updates)
    return worker


def learner_after(*arguments, **settings):
    (learner,) = worker_after(*arguments, **settings).learners.values()
    return learner


def trained(game, role="seeker", opponent="random", updates=2, **settings):
    return learner_after(updates, game, role, opponent, **settings).checkpoint("")


def mean_score(seeker, hider="random", scenario="level3", **rules):
    """Over the first episode of each of 1,000 envs."""
    game = Game(scenario, seeker, hider, envs=1000, seed=12345, **{"spawn": "random", **rules})
    return game.outcomes()["score"].mean()
