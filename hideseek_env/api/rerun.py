"""The Gymnasium env that Minari recovers from a data set. The other agents can replay their actions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from hideseek_env.api.gym_env import HideSeekEnv
from hideseek_env.api.match import Match
from hideseek_env.engine.state import STEP
from hideseek_env.errors import unknown
from hideseek_env.maps import format_map, parse_map
from hideseek_env.maps.own_generators import are_built_in
from hideseek_env.policy import PolicyLike
from hideseek_env.scenarios import Scenario
from hideseek_env.scenarios.rules import POOL_RULES, checked_rules
from hideseek_env.view import ROLES, team_of
from hideseek_env.world.env_base import locked
from hideseek_env.world.world import put_actions


def spec_of(scenario: Scenario, role: str, obs_dtype: str) -> EnvSpec:
    """Holds the whole scenario as JSON can, so that it needs none of its files."""
    team = team_of(role)
    players = (scenario.seeker, scenario.hider)
    rules, maps = scenario.finite().rules.model_dump(), scenario.drawn_maps
    # A function cannot be stored, but the maps that it made, or gave odds to, can.
    if scenario.placement or not are_built_in(scenario.generator_names):
        rules, maps = scenario.rules.model_dump(exclude=POOL_RULES), scenario.maps
    arguments = {
        "name": scenario.name,
        "rules": rules | dict(zip(("seekers", "hiders"), scenario.teams, strict=True)),
        "maps": [[drawn.name, format_map(drawn)] for drawn in maps],
        "role": role,
        "opponent": players[1 - team],
        "teammates": players[team],
        "obs_dtype": obs_dtype,
    }
    return EnvSpec("HideSeek/Rerun-v0", "hideseek_env.api.rerun:RerunEnv", kwargs=arguments)


class RerunEnv(HideSeekEnv):
    """With the reset options `agent` and `script`, the caller is that agent and the others follow the script.

    A script is a recording's actions as JSON. Without one this is the usual env, among policies.
    """

    def __init__(
        self,
        name: str,
        rules: Mapping[str, Any],
        maps: Sequence[Sequence[str]],
        role: str,
        opponent: PolicyLike,
        teammates: PolicyLike,
        render_mode: str | None = None,
        obs_dtype: Any = "float32",
        full_infos: bool = False,
        tuple_masks: bool = False,
    ) -> None:
        drawn = tuple(replace(parse_map(text), name=map_name) for map_name, text in maps)
        self._set_up(
            Scenario(name, checked_rules(rules), drawn), {}, render_mode, obs_dtype, team=team_of(role)
        )
        self._team, self._players = team_of(role), (opponent, teammates)
        self._set_up_learner(role, full_infos, tuple_masks)
        self._scripted = False

    @cached_property
    def _match(self) -> Match:  # type: ignore[override]
        """Made late, as a script needs no policy, and a checkpoint may be gone."""
        return Match(self._world, self._team, 1, *self._players)

    @locked
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        own = self._world.team(self._team)
        if not options or "script" not in options:
            self._scripted = False
            self._become(own.start)
            return super().reset(seed=seed, options=options)

        if (agent := options.get("agent")) not in self.scenario.agents[own]:
            raise unknown(ROLES[self._team], agent, self.scenario.agents[own])
        steps = json.loads(options["script"])
        script = np.zeros((len(steps), *self._world.actions.shape[1:]), np.int64)
        put_actions(script, steps, "the script")
        self._world.reset(self._seed_to_play(seed), maps=options.get("map"))
        self._note_reset(seed)
        self._become(self.scenario.agents.index(agent))
        self._script, self._owed = script, 0.0
        self._scripted = self._running = True
        self._await_turn()
        return self._observe()

    @property
    def script_ended(self) -> bool:
        return not len(self._script) or bool(self._world.arrays.games["over"][0])

    def scripted_action(self) -> Any:
        """What the caller's agent did next. One that was caught before its first turn did nothing."""
        return 0 * self._world.actions[0, self._agent] if self.script_ended else self._script[0, self._agent]

    def _play(self, action: int | np.ndarray) -> tuple[float, bool, bool]:
        if not self._scripted:
            return super()._play(action)
        if not self.script_ended:
            self._script[0, self._agent] = action
            self._follow()
            self._await_turn()
        reward, self._owed = self._owed, 0.0
        terminated = bool(self._world.arrays.terminated[0] or not self._world.alive()[0, self._agent])
        return reward, terminated, not terminated and self.script_ended

    def _await_turn(self) -> None:
        while not self.script_ended and not self._world.arrays.games["turn"].item() >> self._team & 1:
            self._follow()

    def _follow(self) -> None:
        world = self._world
        world.actions[0], world.arrays.orders[0] = self._script[0], STEP
        world.run()
        self._script = self._script[1:]
        self._owed += world.arrays.rewards.item(self._agent)

    def close(self) -> None:
        if "_match" in vars(self):
            super().close()
