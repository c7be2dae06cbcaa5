"""Every seeker against every hider, on the same seeds and maps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import combinations, product
from typing import Any

import numpy as np

from hideseek_env.arena.court import Court, Episodes, episode_seeds
from hideseek_env.arena.intervals import difference, estimate, with_intervals
from hideseek_env.arena.players import Players, named
from hideseek_env.arena.progress import counting
from hideseek_env.arena.ratings import ratings
from hideseek_env.policy import Policy, load_policy
from hideseek_env.scenarios import Scenario, ScenarioLike, load_scenario
from hideseek_env.view import team_of

VERSION = 1


@dataclass(frozen=True, repr=False)
class Comparison:
    """`matches`, `differences` and `ratings` are lists of plain dicts, as in the JSON."""

    scenario: Scenario
    seekers: dict[str, Policy]
    hiders: dict[str, Policy]
    seed: int
    seeds: np.ndarray  # Of each episode.
    played: dict[tuple[str, str], Episodes]  # By seeker and hider.

    @cached_property
    def matches(self) -> list[dict[str, Any]]:
        return [
            {"seeker": seeker, "hider": hider, "episodes": len(self.seeds), "capped": int(match.capped.sum())}
            | with_intervals({name: estimate(values) for name, values in match.measures().items()})
            for (seeker, hider), match in self.played.items()
        ]

    @cached_property
    def differences(self) -> list[dict[str, Any]]:
        """First minus second, episode by episode, for each two players of a role against each opponent."""
        rows = []
        for role, first, second, against in self._rivals():
            ours, theirs = (
                self.played[(player, against) if role == "seeker" else (against, player)].measures()
                for player in (first, second)
            )
            rows.append(
                {"role": role, "first": first, "second": second, "against": against}
                | with_intervals({name: difference(ours[name], theirs[name]) for name in ours})
            )
        return rows

    @cached_property
    def ratings(self) -> list[dict[str, Any]]:
        """There are none with `respawn`, as nobody wins."""
        if self.scenario.rules.respawn:
            return []
        wins = np.array([match.outcomes["won"].sum() for match in self.played.values()])
        players = [*product(["seeker"], self.seekers), *product(["hider"], self.hiders)]
        rated = ratings(wins.reshape(len(self.seekers), -1), len(self.seeds))
        return [
            {"role": role, "player": name, "rating": rating.value, "interval": rating.interval}
            for (role, name), rating in zip(players, rated, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `hideseek compare --json` prints."""
        return {
            "format": "hideseek-comparison",
            "version": VERSION,
            "release": version("hideseek"),
            "scenario": self.scenario.name,
            "seed": self.seed,
            "matches": self.matches,
            "differences": self.differences,
            "ratings": self.ratings,
            "rules": self.scenario.rules.model_dump(),
            "maps": [drawn.name for drawn in self.scenario.drawn_maps],
        }

    def __repr__(self) -> str:
        from hideseek_env.arena.terminal import plain_text, tables

        return plain_text(tables(self))

    def _rivals(self) -> Iterator[tuple[str, str, str, str]]:
        for role, team, opponents in (
            ("seeker", self.seekers, self.hiders),
            ("hider", self.hiders, self.seekers),
        ):
            for against, (first, second) in product(opponents, combinations(team, 2)):
                yield role, first, second, against


def compare(
    scenario: ScenarioLike = "rooms",
    seekers: Players | None = None,
    hiders: Players | None = None,
    episodes: int = 1000,
    seed: int = 0,
    *,
    progress: bool = True,
    **rules: Any,
) -> Comparison:
    """Plays every seeker against every hider, on the test pool of maps unless `pool` says otherwise.

    A side is one player, a list, or a dict by name; by default, the scenario's own player.
    """
    seeds = episode_seeds(seed, episodes)
    game = load_scenario(scenario, **{"pool": "test", **rules})
    court = Court(game, len(seeds))
    seeking, hiding = _admitted(court, seekers, "seeker"), _admitted(court, hiders, "hider")
    played = {}
    with counting("episodes", len(seeking) * len(hiding) * len(seeds), progress) as advance:
        for seeker, hider in product(seeking, hiding):
            try:
                played[seeker, hider] = court.play(seeking[seeker], hiding[hider], seeds, advance)
            except ValueError as error:
                raise ValueError(f"{seeker!r} against {hider!r}: {error}") from error
    return Comparison(game, seeking, hiding, int(seed), seeds, played)


def _admitted(court: Court, players: Players | None, role: str) -> dict[str, Policy]:
    scenario = court.world.scenario
    by_name = named(getattr(scenario, role) if players is None else players, role)
    policies = {name: load_policy(player, role) for name, player in by_name.items()}
    for name, policy in policies.items():
        try:
            court.admit(policy, team_of(role))
        except ValueError as error:
            raise ValueError(f"the {role} {name!r} cannot play {scenario.name!r}: {error}") from error
    return policies
