"""PettingZoo's AEC API."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from hideseek_env.api.adapter_base import ActionCheck
from hideseek_env.api.parallel import HideSeekParallelEnv
from hideseek_env.scenarios import ScenarioLike

# These attributes are read from the Parallel env.
_SHARED = frozenset(
    {"possible_agents", "observation_spaces", "action_spaces", "state_space", "render_mode"}
    | {"scenario", "scenario_of", "layout", "set_rules", "set_maps", "np_random"}
    | {"replace_maps", "maps", "current_maps", "final_maps"}
)


class HideSeekAECEnv(AECEnv):
    """The agents whose turn it is choose one by one, and move together once the last has chosen.

    It takes the arguments of the Parallel env. `max_cycles` counts ticks.
    """

    metadata = HideSeekParallelEnv.metadata

    def __init__(self, scenario: ScenarioLike = "rooms", **options: Any) -> None:
        self._game = HideSeekParallelEnv(scenario, **options)
        self._checked = ActionCheck(self.layout)
        self.max_cycles = self._game.max_cycles
        self.metadata = {
            **self._game.metadata,
            "is_parallelizable": self.scenario.rules.turns == "simultaneous",
        }
        self.agents: list[str] = []

    def __getattr__(self, name: str) -> Any:
        if name not in _SHARED:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self._game, name)

    def observation_space(self, agent: str) -> Any:
        return self._game.observation_space(agent)

    def action_space(self, agent: str) -> Any:
        return self._game.action_space(agent)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._observations, self.infos = self._game.reset(seed, options)
        self.agents = list(self._game.agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._chosen: dict[str, Any] = {}
        self._ticks = self._turns = 0
        self._skip_agent_selection = None
        self.agent_selection = self._game.acting()[0]

    def observe(self, agent: str) -> np.ndarray:
        self._game._world.require_started()
        return self._observations[agent].copy()

    def last(self, observe: bool = True) -> Any:
        self._game._world.require_started()
        return super().last(observe)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ValueError("the episode is over or has not begun: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._chosen[agent] = self._checked.passed(action, agent)
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        acting = self._game.acting()
        if len(self._chosen) == len(acting):
            self._play(ends_tick=acting[-1].startswith("hider"))
            acting = self._game.acting()
        self.agent_selection = acting[len(self._chosen)] if acting else agent
        self._deads_step_first()

    def _play(self, ends_tick: bool) -> None:
        self._ticks += ends_tick
        self._turns += 1
        self._game.max_cycles = self._turns if self._ticks >= (self.max_cycles or np.inf) else None
        observations, self.rewards, self.terminations, self.truncations, self.infos = self._game.step(
            self._chosen
        )
        self._observations.update(observations)
        self._chosen = {}
        self._accumulate_rewards()

    def state(self) -> np.ndarray:
        return self._game.state()

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()
