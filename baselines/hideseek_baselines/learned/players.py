"""Learned players by path and by name: a run's folder, a policy file, an SB3 model, and the pretrained."""

from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path

import numpy as np

from hideseek_env.policy import Policy
from hideseek_env.view import ROLES, TeamView

from .checkpoint import FILE_NAME, Checkpoint, differences, load_checkpoint
from .network import Network

PRETRAINED = Path(__file__).with_name("pretrained")


def load(path: Path) -> Policy:
    if path.suffix.lower() == ".zip" and not path.is_dir():
        try:
            from .sb3_model import Sb3Model
        except ModuleNotFoundError as error:
            raise ValueError(f"{path}: an SB3 model needs hideseek's extra 'train' ({error})") from error
        return Sb3Model(path)
    teams = [path / role for role in ROLES if (path / role / FILE_NAME).is_file()]
    if teams and not (path / FILE_NAME).exists():
        return _BothTeams([_network(team) for team in teams])
    return _network(path)


def _network(path: Path) -> Network:
    return Network(load_checkpoint(path), str(path))


class _OneOf(ABC):
    """Plays as whichever network suits the view that it is started on."""

    @abstractmethod
    def choose(self, view: TeamView) -> Network:
        """A network of its own, as one object may sit in several seats."""

    def start(self, view: TeamView, seed: int) -> None:
        self.network = self.choose(view)
        self.network.start(view, seed)

    def act(self, view: TeamView) -> np.ndarray:
        return self.network.act(view)

    def move_odds(self, view: TeamView) -> np.ndarray:
        return self.network.move_odds(view)


class _BothTeams(_OneOf):
    def __init__(self, networks: list[Network]) -> None:
        self._networks, self.roles = networks, tuple(network.roles[0] for network in networks)

    def choose(self, view: TeamView) -> Network:
        network = max(self._networks, key=lambda each: view.role in each.roles)
        return Network(network.checkpoint, network.name)


class _Pretrained(_OneOf):
    """Of the weights that fit the layout: those for this very map, or else those that saw many maps."""

    roles: tuple[str]

    def choose(self, view: TeamView) -> Network:
        name = f"ppo-{self.roles[0]}"
        best = min(
            _shipped(self.roles[0]),
            key=lambda each: (
                len(differences(each.metadata, view.layout)),
                each.metadata.scenario != view.maps[0].name,
                not each.metadata.rules["generator"],
            ),
        )
        return Network(best, name)


@cache
def _shipped(role: str) -> list[Checkpoint]:
    return [load_checkpoint(file) for file in sorted(PRETRAINED.glob(f"*-{role}.npz"))]


class PpoSeeker(_Pretrained):
    """Trained with PPO for `level3`, `level4` and `rooms`, and after imitating a script for `house`."""

    roles = ("seeker",)


class PpoHider(_Pretrained):
    """Trained with PPO for `level3` and `rooms`, and after imitating a script for `level4` and `house`."""

    roles = ("hider",)
