"""What all adapters share: the observations' type, drawing, reset options, results and curricula."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek_env.api.custom_world import learners_world
from hideseek_env.api.match import Match
from hideseek_env.errors import unknown
from hideseek_env.layout import Layout
from hideseek_env.policy import PolicyLike
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike, load_scenario
from hideseek_env.world import global_state
from hideseek_env.world.env_base import WorldEnv, locked
from hideseek_env.world.world import World, one_action

RENDER_MODES = ["ansi", "rgb_array", "human"]
_DTYPES = ("float32", "uint8")
_PLAIN = (int, np.int64)


class Converter:
    """Copies the engine's bytes out: as shares of their bounds, or as they are."""

    def __init__(self, high: np.ndarray, dtype: str) -> None:
        self._high, self._divisor = high, high.astype(np.float32) if dtype == "float32" else None

    def space(self) -> spaces.Box:
        if self._divisor is None:
            return spaces.Box(0, self._high, dtype=np.uint8)
        return spaces.Box(0.0, 1.0, self._high.shape, np.float32)

    def __call__(self, entries: np.ndarray) -> np.ndarray:
        return entries.copy() if self._divisor is None else entries / self._divisor

    def write(self, entries: np.ndarray, out: np.ndarray) -> None:
        if self._divisor is None:
            out[...] = entries
        else:
            np.divide(entries, self._divisor, out=out)


class _Copier(Converter):
    """Copies out the results of an `observation_fn` as they are."""

    def __init__(self, world: World, team: int) -> None:
        self._world, self._team, self._divisor = world, team, None

    def space(self) -> spaces.Box:
        return self._world.observation_space(self._team)


def observation_converter(world: World, team: int, dtype: str) -> Converter:
    layout = world.observation_layout(team)
    return _Copier(world, team) if layout is None else Converter(layout.high, dtype)


class ActionCheck:
    """Passes one agent's action on, or refuses it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._plain_choices = layout.parts[0].size if len(layout.parts) == 1 else 0

    def passed(self, action: Any, agent: str) -> int | np.ndarray:
        if type(action) in _PLAIN and 0 <= (plain := int(action)) < self._plain_choices:
            return plain
        given = one_action(action, self._layout)
        for part, choice in zip(self._layout.parts, given.ravel().tolist(), strict=True):
            if not 0 <= choice < part.size:
                raise part.out_of_range(agent, choice)
        return given.astype(np.int64)

    def put_all(self, actions: Mapping[str, Any], index: Mapping[str, int], buffer: np.ndarray) -> None:
        """Writes each agent's action at its index. A plain number in range costs no call."""
        for agent, action in actions.items():
            if agent not in index:
                raise unknown("agent", agent, index)
            is_plain = type(action) in _PLAIN and 0 <= int(action) < self._plain_choices
            buffer[index[agent]] = action if is_plain else self.passed(action, agent)


class Adapter(WorldEnv):
    """The part of an adapter that does not depend on its library."""

    metadata: dict[str, Any]

    def _set_up(
        self,
        scenario: ScenarioLike,
        rules: Mapping[str, Any],
        render_mode: str | None,
        obs_dtype: Any,
        envs: int = 1,
        threads: int = 1,
        team: int | None = None,
        whole_team: bool = False,
    ) -> None:
        """The caller plays one member of `team`, or all of them. Without a team it plays every agent."""
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        dtype = obs_dtype.__name__ if isinstance(obs_dtype, type) else str(obs_dtype)
        if dtype not in _DTYPES:
            raise unknown("obs_dtype", obs_dtype, _DTYPES)
        chosen = load_scenario(scenario, **rules)
        teams, converted = None if team is None else [team], chosen.teams[team or 0] if whole_team else 1
        self._world = learners_world(chosen, envs, threads, teams, converted)
        self._dtype, self._convert = dtype, observation_converter(self._world, team or 0, dtype)
        self.render_mode: str | None = render_mode
        self.metadata = {
            **getattr(self, "metadata", {}),
            "render_modes": list(RENDER_MODES),
            "render_fps": max(round(1 / self.scenario.rules.tick_seconds), 1),
        }
        self._display: Any = None

    @cached_property
    def state_space(self) -> spaces.Box:
        """The space of one game's state."""
        return self._convert_state.space()

    @cached_property
    def _convert_state(self) -> Converter:
        return Converter(global_state.state_high(self._world), self._dtype)

    def _states(self) -> np.ndarray:
        return self._convert_state(global_state.state(self._world))

    def _results(self, envs: Any) -> dict[str, Any]:
        """How the games stand, for the info of an episode's last step."""
        return self._results_of(self._world.arrays.games[envs])

    def _results_of(self, games: np.ndarray) -> dict[str, Any]:
        return {
            "score": games["score"],
            "ticks": games["tick"].astype(np.int64),
            "caught": games["found"].astype(np.int64),
            "seekers_won": games["found"] == self._world.arrays.rules.to_find,
        }

    def _result(self, env: int) -> dict[str, Any]:
        return {name: value.item() for name, value in self._results(env).items()}

    def _draw(self, env: int, agent: int | None) -> Any:
        """One game in this env's render mode, with an agent's sight and heat, or the seekers'."""
        from hideseek_env.render import Display, picture, text

        if self.render_mode is None:
            return None
        self._world.require_started()
        scene = global_state.Scene(self._world, env)
        if self.render_mode == "human":
            self._display = self._display or Display(self.scenario.rules.tick_seconds)
            return self._display.show(scene, agent)
        return text(scene, agent) if self.render_mode == "ansi" else picture(scene, agent)


class RoleAdapter(Adapter):
    """An adapter in which the caller plays one role, and policies play the rest."""

    _match: Match

    @locked
    def set_opponent(self, policy: Opponents | None) -> None:
        """From the next step on, in every game. None is the scenario's default."""
        self._match.set_opponent(policy)

    @locked
    def set_teammates(self, policy: PolicyLike | None) -> None:
        self._match.set_teammates(policy)
