"""The learners and envs of one process. Every process of a run has a worker, and all get the same calls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from hideseek_env.api.team import TeamEnv
from hideseek_env.api.two_teams import TwoTeamEnv
from hideseek_env.policy import Policy, load_policy
from hideseek_env.policy_kit import require_memory
from hideseek_env.policy_mix import PolicyMix
from hideseek_env.scenarios import Scenario, load_scenario
from hideseek_env.view import ROLES, team_of

from ..learned.checkpoint import Checkpoint
from ..learned.network import Network
from .curriculum import Stage, set_stage_rules, stage_game
from .devices import device_named, move_networks
from .distributed import Group
from .evaluation import other
from .network_inputs import network_inputs, require_same_inputs
from .ppo import Learner
from .rollout import Collector
from .settings import Settings

Opponent = str | Checkpoint  # A run's own snapshots are sent whole, as other machines lack its folder.

_BYTES_OF_A_PROCESS = 500 * 2**20  # With torch and the engine loaded.


class Worker:
    def __init__(self, group: Group) -> None:
        self.group = group

    def everywhere(self, method: str, *arguments: Any) -> Any:
        """The leader calls a method in every process with this, and gets its own process's result."""
        self.group.broadcast((method, arguments))
        result = getattr(self, method)(*arguments)
        if method != "update":
            self.group.agree()
        return result

    def configure(self, scenario: Scenario | tuple[str, dict[str, Any]], settings: Settings) -> None:
        """Begins a run, with a scenario or its name and the rules that differ."""
        if not isinstance(scenario, Scenario):
            scenario = load_scenario(scenario[0]).with_rules(scenario[1])
        self.scenario, self.settings = scenario, settings
        self._game, self._later_rules = stage_game(scenario, {})
        self._device = device_named(settings.device, self.group.local_rank)
        self._batches = settings.env_batches or (1 if self._device.type == "cpu" else 2)
        torch.set_num_threads(settings.torch_threads)
        self.learners: dict[str, Learner] = {}
        self._playing: list[Learner] = []
        self._ticks: list[Callable[[], None]] = []  # Each plays one tick of one batch of games.

    def add_learner(self, name: str, role: str, seed: int, state: dict[str, Any] | None = None) -> None:
        self.learners[name] = Learner(self.scenario, role, self.settings, seed, self.group)
        if state is not None:
            self.learners[name].restore(state)

    def enter_stage(self, stage: Stage, checked_role: str | None = None) -> None:
        """The games that begin from now on are those of this stage."""
        game, later_rules = stage_game(self.scenario, stage)
        if checked_role is not None:
            require_same_inputs(self.scenario, game, checked_role, self.settings)
        self._game, self._later_rules = game, later_rules

    def face(self, name: str, opponents: Sequence[Opponent], weights: Sequence[float], seed: int) -> None:
        """Begins new games against a mix. An opponent that cannot play here says so now."""
        learner, envs = self.learners[name], []
        self._leave_games()
        games, seeds = self._games_per_batch([learner.role]), self._own_seeds(seed)
        for each in seeds[1:]:
            opponent = mixed(opponents, weights, other(learner.role))
            env = TeamEnv(self._game, learner.role, opponent, games, self.settings.env_threads, copy=False)
            set_stage_rules(env, self._later_rules, each)
            env.reset(each)
            env.step(np.zeros(env.view.action_shape, np.int64))  # Compiles, before the clock starts.
            env.reset(each)
            envs.append(env)
            self._move_to_device(opponent)
        learner.play_in(list(envs), seeds[0])
        for collector in learner.collectors:
            self._move_to_device(collector.guidance.teacher, collector.guidance.anchor)
            collector.request()
        self._playing = [learner]
        self._ticks = [partial(_tick, *each) for each in zip(envs, learner.collectors, strict=True)]

    def face_each_other(self, seed: int) -> None:
        """Begins new games in which the learners `seeker` and `hider` both learn."""
        self._leave_games()
        seekers, hiders = self._playing = [self.learners[role] for role in ROLES]
        games, seeds = self._games_per_batch(ROLES), self._own_seeds(seed)
        envs = [TwoTeamEnv(self._game, games, self.settings.env_threads) for _ in seeds[1:]]
        for env, each in zip(envs, seeds[1:], strict=True):
            set_stage_rules(env.seekers, self._later_rules, each)
            env.reset(each)
        seekers.play_in([env.seekers for env in envs], seeds[0])
        hiders.play_in([env.hiders for env in envs], seeds[0] + 1)
        for env, seeking, hiding in zip(envs, seekers.collectors, hiders.collectors, strict=True):
            seeking.request()
            env.play_seekers(seeking.actions())
            hiding.request()
            self._ticks.append(partial(_tick_of_both, env, seeking, hiding))

    def update(self, progress: float) -> list[dict[str, float]]:
        """A rollout and an update, at a share of the budget. Returns each playing learner's diagnostics."""
        with _denormals_flushed():
            for learner in self._playing:
                learner.begin_rollout(progress)
            for _ in range(self.settings.rollout):
                for tick in self._ticks:  # While one batch steps, the device chooses for the other.
                    tick()
            return [learner.learn() for learner in self._playing]

    def _leave_games(self) -> None:
        for learner in self._playing:
            learner.collectors = []
        self._ticks = []

    def _games_per_batch(self, roles: Sequence[str]) -> int:
        largest_team = max(self._game.teams[team_of(role)] for role in roles)
        return max(self.settings.slots // (largest_team * self._batches), 1)

    def _own_seeds(self, seed: int) -> list[int]:
        """One for the learner and one for each batch, which no other process shares."""
        stream = np.random.SeedSequence(seed, spawn_key=(self.group.rank,))
        return stream.generate_state(1 + self._batches, np.uint64).tolist()

    def _move_to_device(self, *policies: Policy | None) -> None:
        for policy in policies if self._device.type != "cpu" else ():
            move_networks(policy, self._device)


def _tick(env: TeamEnv, team: Collector) -> None:
    team.record(*env.step(team.actions())[1:])
    team.request()


def _tick_of_both(env: TwoTeamEnv, seekers: Collector, hiders: Collector) -> None:
    seekers.record(*env.play_hiders(hiders.actions()))
    seekers.request()
    hiders.record(*env.play_seekers(seekers.actions()))
    hiders.request()


def mixed(opponents: Sequence[Opponent], weights: Sequence[float], role: str) -> Policy:
    """New policy objects, as one policy."""
    members = [
        Network(each) if isinstance(each, Checkpoint) else load_policy(each, role) for each in opponents
    ]
    return members[0] if len(members) == 1 else PolicyMix(members, weights)


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """Adam's moments of idle units decay into denormal numbers, which many CPUs handle very slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def check_memory(scenario: Scenario, settings: Settings) -> None:
    """Counts a rollout, a minibatch, and the weights with their gradients, moments, ties and saved copies."""
    roles = ROLES if settings.role == "both" else [settings.role]
    inputs = max((network_inputs(scenario, role, settings) for role in roles), key=lambda each: each.entries)
    entries, steps = inputs.entries, settings.slots * (settings.rollout + 1)
    widths = [entries, *settings.hidden, settings.memory]
    by_minibatch = 8 * entries * (1 + settings.channels) + 16 * sum(widths[1:])
    weights = sum(before * after for before, after in pairwise(widths))
    each = (
        steps * (2 * entries * inputs.dtype.itemsize + 100)
        + by_minibatch * min(settings.minibatch, steps)
        + 64 * weights
    )
    require_memory(
        (each + _BYTES_OF_A_PROCESS) * settings.processes,
        f"training on observations of {entries:,} entries",
        "lower slots, rollout or processes, or observe a smaller window or map",
    )
