"""One team that learns, with shared weights, an update at a time."""

import copy
from typing import Any

import numpy as np

from hideseek_env.api.sb3 import HideSeekVecEnv
from hideseek_env.layout import layout_of
from hideseek_env.policy import PolicyLike
from hideseek_env.scenarios import Scenario
from hideseek_env.view import team_of

from ..memory import require_memory
from .algorithms import new_model
from .checkpoint import Checkpoint, Metadata, describe
from .classroom import Classroom
from .features import layers_of
from .settings import Settings


class Learner:
    def __init__(self, scenario: Scenario, role: str, settings: Settings, seed: int) -> None:
        """The seed has 32 bits, as SB3 needs."""
        team_size = scenario.teams[team_of(role)]
        games = max(settings.slots // team_size, 1)
        _check_memory(layout_of(scenario).high.size, games * team_size, settings)
        self.role, self._settings = role, settings
        self.env = Classroom(HideSeekVecEnv(scenario, role, "still", games, obs_dtype="uint8"), settings)
        self.model = new_model(self.env, settings, seed)

    def face(self, opponent: PolicyLike, seed: int) -> None:
        """Begins new games against it. Whoever cannot play here says so now, and is compiled now."""
        self.env.venv.set_opponent(opponent)
        self.env.seed(seed)
        self.env.reset()
        self.env.step(np.zeros((self.env.num_envs, *(self.env.action_space.shape or ())), int))
        self.model.set_env(self.env)
        self.model.ep_info_buffer = None

    def update(self, progress: float) -> dict[str, float]:
        """A rollout and its epochs, at a share of this learner's budget. Gives SB3's diagnostics."""
        settings, env = self._settings, self.env
        env.imitating &= progress < settings.imitation  # Not again, if a resumed run gets a larger budget.
        env.teacher_share = max(1 - 2 * progress / settings.imitation, 0) if env.imitating else 0.0
        self.model.lr_schedule = lambda _: settings.learning_rate * (1 - progress)
        self.model.learn(1, log_interval=None, reset_num_timesteps=False)
        diagnostics = dict(self.model.logger.name_to_value)
        if "train/entropy_loss" in diagnostics:
            diagnostics["train/bonus"] = -diagnostics.pop("train/entropy_loss")
        return diagnostics

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    @property
    def mean_return(self) -> float | None:
        """Of the latest episodes. A seeker's return is the score."""
        returns = [episode["r"] for episode in self.model.ep_info_buffer or ()]
        return float(np.mean(returns)) if returns else None

    def checkpoint(self, opponent: str) -> Checkpoint:
        scenario, settings = self.env.venv.scenario, self._settings
        kinds, layers = layers_of(self.model.policy)
        metadata = Metadata(
            kinds=kinds,
            masked=settings.algorithm == "maskable",
            role=self.role,  # type: ignore[arg-type]
            layout=describe(self.env.venv.layout),
            scenario=scenario.name,
            rules=scenario.rules.model_dump(),
            opponent=opponent,
            settings=settings.model_dump(),
            seed=settings.seed,
            steps=self.steps,
        )
        return Checkpoint(metadata, layers)

    def state(self) -> dict[str, Any]:
        policy = self.model.policy
        tensors = copy.deepcopy({"weights": policy.state_dict(), "optimiser": policy.optimizer.state_dict()})
        return tensors | {"steps": self.steps, "imitating": self.env.imitating}

    def restore(self, state: dict[str, Any]) -> None:
        self.model.policy.load_state_dict(state["weights"])
        self.model.policy.optimizer.load_state_dict(state["optimiser"])
        self.model.num_timesteps, self.env.imitating = state["steps"], state["imitating"]


def _check_memory(entries: int, slots: int, settings: Settings) -> None:
    """Counts what grows with the observation: a rollout, a minibatch, and two first layers under Adam."""
    steps, entry_bytes = slots * settings.rollout, 4 if settings.anchor else 1
    by_minibatch = (12 + 4 * settings.channels) * min(settings.minibatch, steps)
    require_memory(
        entries * (2 * entry_bytes * steps + by_minibatch + 32 * settings.hidden[0]),
        f"training on observations of {entries:,} entries",
        "lower slots or rollout, or observe a smaller window or map",
    )
