"""`TeamEnv`: one team of many games learns, and policies play the other team."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hideseek_env.api.batch import BatchArrays, of_ended
from hideseek_env.api.custom_world import learners_world
from hideseek_env.api.events import Events, events_of
from hideseek_env.api.match import Match
from hideseek_env.engine.state import HIDERS, OUTCOME
from hideseek_env.policy import PolicyLike, name_of
from hideseek_env.policy_mix import Opponents, PolicyMix
from hideseek_env.scenarios import ScenarioLike, load_scenario
from hideseek_env.view import ROLES, TeamView, team_of
from hideseek_env.world.env_base import locked
from hideseek_env.world.world import Seed, World, members_of

TEAM_OUTCOME = np.dtype(
    [*((name, OUTCOME[name]) for name in OUTCOME.names or ()), ("opponent", "i4")], align=True
)
_RESULTS = ("observations", "rewards", "terminated", "truncated")

Results = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class TeamArrays(BatchArrays):
    """What the first `members` of one team see of a batch between two of their steps."""

    def __init__(self, world: World, team: int, members: int, copy: bool) -> None:
        self._world, self._team, self._copy = world, team, copy
        self._own = slice(world.team(team).start, world.team(team).start + members)
        self._terminated, self._truncated = np.zeros((2, world.envs), bool)
        self.num_envs, self.team_size, self.role = world.envs, members, ROLES[team]
        self.agents = list(self.scenario.agents[self._own])
        self.observation_space = world.observation_space(team)
        self.action_space = self.layout.action_space()
        self.view = TeamView(world, team, follows_orders=False)

    @property
    def action_masks(self) -> np.ndarray:
        """int8[envs, members, choices], with the parts of an action side by side."""
        return self._world.arrays.masks[:, self._own].copy() if self._copy else self._live("masks")

    @property
    def alive(self) -> np.ndarray:
        """bool[envs, members]: whose next action counts. A caught hider is back when its game restarts."""
        self._world.require_started()
        games = self._world.arrays.games
        return self._free_members(games) & ~games["over"][:, None]

    @property
    def final_alive(self) -> np.ndarray:
        """Who was still in the episodes that the last step ended; False for the other envs."""
        return self._free_members(self._world.arrays.final_games) & self._ended()[:, None]

    @property
    def final_obs(self) -> np.ndarray:
        """The last observations of the episodes that the last step ended; zeros for the other envs."""
        return of_ended(self._world.final_observations(self._team)[:, : self.team_size], self._ended())

    @property
    def _observations(self) -> np.ndarray:
        """The members' latest observations, in a buffer."""
        return self._world.observations(self._team)[:, : self.team_size]

    def _ended(self) -> np.ndarray:
        return self._terminated | self._truncated

    def _free_members(self, games: np.ndarray) -> np.ndarray:
        if self._team == HIDERS:
            return members_of(games["free"], self.team_size)
        return np.ones((self.num_envs, self.team_size), bool)

    def _live(self, name: str) -> np.ndarray:
        """The members' part of an array that the engine reads back, so it is read-only."""
        array = getattr(self._world.arrays, name)[:, self._own]
        array.flags.writeable = False
        return array


class TeamEnv(TeamArrays):
    """`num_envs` games in which the caller plays every member of one team. Arrays are [envs, members, ...].

    `opponent` is a policy, a list of policies, or a dict from policies to weights. One is drawn for each
    episode. With `copy=False`, `reset` and `step` return buffers that the next call overwrites.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        num_envs: int = 1024,
        threads: int = 1,
        copy: bool = True,
        **rules: Any,
    ) -> None:
        team = team_of(role)
        world = learners_world(load_scenario(scenario, **rules), num_envs, threads, [team])
        self._set_up(world, team, opponent, copy)

    @classmethod
    def _over(cls, world: World, team: int, opponent: Opponents | None, **options: Any) -> Any:
        """For adapters, which make the world themselves and copy what they hand out."""
        env = cls.__new__(cls)
        env._set_up(world, team, opponent, copy=False, **options)
        return env

    def _set_up(
        self,
        world: World,
        team: int,
        opponent: Opponents | None,
        copy: bool,
        members: int | None = None,
        teammates: PolicyLike | None = None,
    ) -> None:
        super().__init__(world, team, members or world.scenario.teams[team], copy)
        self._match = Match(world, team, self.team_size, opponent, teammates)
        self._note_opponents(opponent)
        self._mix, self.opponents = self._next_opponents

    @locked
    def set_opponent(self, opponent: Opponents | None) -> None:
        """From the next step on, in every game. None is the scenario's default."""
        self._match.set_opponent(opponent)
        self._note_opponents(opponent)

    def _note_opponents(self, opponent: Opponents | None) -> None:
        """`outcomes["opponent"]` indexes the names `opponents`, so those change only with the next step."""
        mix: PolicyMix | None = None
        listed: Any = [getattr(self.scenario, ROLES[1 - self._team]) if opponent is None else opponent]
        if isinstance(opponent, Mapping | list | tuple):
            mix, listed = self._match.opponent, opponent  # type: ignore[assignment]
        self._next_opponents = mix, [name_of(each) for each in listed]

    @locked
    def reset(
        self, seed: Seed = None, mask: Any = None, maps: Any = None, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Starts new episodes, in all envs or those of a boolean `mask`, and returns all observations.

        `seed` and `maps` are as in `BatchEnv.reset`. The observations are written into `out`, if it is given.
        """
        self._check_buffers((out, None, None, None))
        self._match.reset(seed, mask, maps)
        chosen = slice(None) if mask is None else np.asarray(mask)
        self._terminated[chosen] = self._truncated[chosen] = False
        return self._hand_out(self._observations, out)

    @locked
    def step(self, actions: Any, out: Any = None) -> Results:
        """Plays a whole tick. Returns observations, rewards [envs, members], terminated and truncated [envs].

        An env that ends is reset in the same step. `out` is a buffer for the observations, or a tuple with a
        buffer or None for each of the four results.
        """
        buffers = out if isinstance(out, tuple | list) else (out, None, None, None)
        if out is not None:
            self._check_buffers(buffers)
        rewards, self._terminated[:], self._truncated[:] = self._match.step_and_restart(actions)
        self._mix, self.opponents = self._next_opponents
        return (
            self._hand_out(self._observations, buffers[0]),
            self._hand_out(rewards, buffers[1]),
            self._hand_out(self._terminated, buffers[2]),
            self._hand_out(self._truncated, buffers[3]),
        )

    @property
    def outcomes(self) -> np.ndarray:
        """`BatchEnv`'s records of the episodes that the last step ended, with an index into `opponents`."""
        ended, outcomes = self._ended(), np.zeros(self.num_envs, TEAM_OUTCOME)
        for name in OUTCOME.names or ():
            outcomes[name][ended] = self._match.outcomes[name][ended]
        if self._mix is not None:
            seeds = self._world.arrays.final_games["team_seeds"][ended, 1 - self._team]
            outcomes["opponent"][ended] = self._mix.drawn(seeds)
        return self._world.maps.with_indices(outcomes)

    @property
    def events(self) -> Events:
        """As `BatchEnv` has them, over the agents of both teams, for the whole of the last step."""
        return events_of(self._world, self._ended(), self._match.caught_by)

    def close(self) -> None:
        self._match.close()

    def _hand_out(self, array: np.ndarray, buffer: np.ndarray | None) -> np.ndarray:
        if buffer is None:
            return array.copy() if self._copy else array
        buffer[...] = array
        return buffer

    def _check_buffers(self, buffers: Any) -> None:
        """Runs before the step, so that a wrong buffer costs no transition."""
        if len(buffers) != len(_RESULTS):
            raise ValueError(f"out must be one array, or have an entry for each of {', '.join(_RESULTS)}")
        team = (self.num_envs, self.team_size)
        shapes = (self._observations.shape, team, team[:1], team[:1])
        dtypes: tuple[Any, ...] = (self._observations.dtype, np.float32, np.bool_, np.bool_)
        for name, buffer, shape, dtype in zip(_RESULTS, buffers, shapes, dtypes, strict=True):
            if buffer is None:
                continue
            fits = isinstance(buffer, np.ndarray) and buffer.shape == shape and buffer.flags.writeable
            if not fits or not np.can_cast(dtype, buffer.dtype):
                raise ValueError(
                    f"the buffer for {name} must be a writable NumPy array of shape {shape} "
                    f"that can hold {np.dtype(dtype)}"
                )
