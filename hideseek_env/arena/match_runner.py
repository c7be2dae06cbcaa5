"""Plays one seeker against one hider, an episode for each seed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from hideseek_env.engine.state import HIDERS, OUTCOME, SEEKERS, SKIP, STEP
from hideseek_env.errors import whole_number
from hideseek_env.policy import PolicyLike
from hideseek_env.policy_runner import PolicyRunner
from hideseek_env.scenarios import Scenario
from hideseek_env.view import TeamView
from hideseek_env.world.world import World

MAX_EPISODES = 10_000_000
_MAX_ENVS = 256
# Map cells times agents in one batch. The engine and most policies keep a map for each agent.
_MAX_CELLS = 2**24

TickCallback = Callable[[World, np.ndarray], None]


def episode_seeds(seed: int, episodes: int) -> np.ndarray:
    """A seed for each episode. More episodes extend the list. Seeds have 48 bits, to survive spreadsheets."""
    stream = np.random.SeedSequence(whole_number(seed, "seed", 0, 2**64 - 1))
    return stream.generate_state(whole_number(episodes, "episodes", 1, MAX_EPISODES), np.uint64) >> 16


@dataclass(frozen=True)
class MatchResult:
    """The results of a match, with a row for each episode in the order of the seeds."""

    outcomes: np.ndarray  # Records of `score`, `ticks`, `caught`, `won` and `map`.
    capped: np.ndarray  # Whether `max_steps` cut it short.
    found_at: np.ndarray  # [episodes, hiders or objects]: the tick of the nth catch, or 0.
    respawn: bool = False  # Then `found_at` has only as many catches as there are hiders.

    @property
    def lifetimes(self) -> np.ndarray:
        """Like `found_at`, with the episode's length for each one never found."""
        return np.where(self.found_at > 0, self.found_at, self.outcomes["ticks"][:, None])

    @property
    def survival(self) -> np.ndarray:
        """The mean length of a life. With `respawn`, each catch begins one more."""
        if not self.respawn:
            return self.lifetimes.mean(axis=1)
        hiders = self.found_at.shape[1]
        return self.outcomes["ticks"] / (1 + self.outcomes["caught"] / hiders)

    def measures(self) -> dict[str, np.ndarray]:
        return {
            "score": self.outcomes["score"],
            "win_rate": self.outcomes["won"],
            "caught": self.outcomes["caught"],
            "ticks": self.outcomes["ticks"],
            "survival": self.survival,
        }


class MatchRunner:
    """Plays matches of one scenario, on a batch of envs sized for about `episodes` episodes.

    An endless pool gives way to a finite one, so that an episode's seed alone decides its map.
    """

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        cells = scenario.shape[0] * scenario.shape[1] * len(scenario.agents)
        self.world = World(scenario.finite(), max(1, min(episodes, _MAX_ENVS, _MAX_CELLS // cells)), 1)

    def check_player(self, player: PolicyLike, team: int) -> None:
        """Asks the player for one action, so that one that cannot play here raises its ValueError now."""
        world = self.world
        world.reset(0)
        with self._policy_runner(player, team) as runner:
            runner.start()
            world.arrays.orders.fill(STEP)
            if not runner.view.acting.any():
                world.actions.fill(0)
                world.run()
            runner.act()
            world.check_actions()

    def play(
        self,
        seeker: PolicyLike,
        hider: PolicyLike,
        seeds: np.ndarray,
        advance: Callable[[int], None] | None = None,
        map_index: int | None = None,
        watch: TickCallback | None = None,
    ) -> MatchResult:
        """Plays an episode for each seed.

        `advance` is called with the number of episodes that have just ended. `watch` is called before each
        tick, with the world and a mask of the envs that are playing.
        """
        world, arrays = self.world, self.world.arrays
        to_find = world.scenario.rules.objects or world.scenario.teams[HIDERS]
        played = MatchResult(
            np.zeros(len(seeds), OUTCOME),
            np.zeros(len(seeds), bool),
            np.zeros((len(seeds), to_find), np.int32),
            world.scenario.rules.respawn,
        )
        episode_of, playing = np.zeros(world.envs, np.int64), np.zeros(world.envs, bool)
        world.reset(int(seeds[0]))  # Envs that get no episode must look the same in every match.
        begun = 0
        with self._policy_runner(seeker, SEEKERS) as seekers, self._policy_runner(hider, HIDERS) as hiders:
            while begun < len(seeds) or playing.any():
                # Seeding costs about as much as a tick, so idle envs wait until they are an eighth of all.
                if begun < len(seeds) and 8 * len(idle := np.flatnonzero(~playing)) >= world.envs:
                    idle = idle[: len(seeds) - begun]
                    episode_of[idle], playing[idle] = begun + np.arange(len(idle)), True
                    self._begin(idle, seeds[episode_of[idle]], map_index)
                    begun += len(idle)
                if watch:
                    watch(world, playing)

                before = arrays.games["found"].copy()
                self._tick((seekers, hiders), playing)
                if len(finders := np.flatnonzero(arrays.games["found"] != before)):
                    games, rank = arrays.games[finders], np.arange(to_find)
                    new = (before[finders, None] <= rank) & (rank < games["found"][:, None])
                    played.found_at[episode_of[finders]] += new * games["tick"][:, None]
                if len(ended := np.flatnonzero(playing & arrays.games["over"])):
                    played.outcomes[episode_of[ended]] = arrays.outcomes[ended]
                    played.capped[episode_of[ended]] = arrays.truncated[ended]
                    playing[ended] = False
                    if advance:
                        advance(len(ended))
        return played

    def play_out(self, seeker: PolicyLike, hider: PolicyLike) -> Iterator[np.ndarray]:
        """Plays to the end the episodes that the caller began with `world.reset`.

        Before each step, once its actions are chosen, it yields a mask of the envs that are still playing.
        """
        with self._policy_runner(seeker, SEEKERS) as seekers, self._policy_runner(hider, HIDERS) as hiders:
            while (playing := ~self.world.arrays.games["over"]).any():
                self._choose((seekers, hiders), playing)
                self.world.check_actions()
                yield playing
                self.world.run()

    def _begin(self, envs: np.ndarray, seeds: np.ndarray, map_index: int | None) -> None:
        chosen, by_env = np.zeros(self.world.envs, bool), np.full(self.world.envs, None)
        chosen[envs], by_env[envs] = True, seeds.tolist()
        self.world.reset(by_env.tolist(), chosen, map_index)

    def _tick(self, runners: tuple[PolicyRunner, PolicyRunner], playing: np.ndarray) -> None:
        """Plays one tick: one step, and a second for the hiders if turns alternate."""
        while playing.any():
            self._choose(runners, playing)
            self.world.run()
            playing = playing & (self.world.arrays.games["turn"] == 1 << HIDERS)

    def _choose(self, runners: tuple[PolicyRunner, PolicyRunner], playing: np.ndarray) -> None:
        self.world.arrays.orders[:] = np.where(playing, STEP, SKIP)
        for runner in runners:
            if runner.view.acting.any():
                runner.act()

    @contextmanager
    def _policy_runner(self, player: PolicyLike, team: int) -> Iterator[PolicyRunner]:
        runner = PolicyRunner(TeamView(self.world, team), player)
        try:
            yield runner
        finally:
            runner.leave()
