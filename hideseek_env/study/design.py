"""Which agent a judge gets, and which clips in which order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from hideseek_env.study.definition import Definition


class Showing(NamedTuple):
    """One clip on a judge's programme: a person's game, or the agent's play in that person's place."""

    trial: int  # An index into the definition's trials.
    game: str
    human: bool
    known: bool  # The judge is told that it is of a person, and does not vote.


def assign(agents: Sequence[str], assigned: Sequence[str], chance: Random) -> str:
    """One of the agents with the fewest judges."""
    counts = Counter(assigned)
    return min(agents, key=lambda agent: (counts[agent], chance.random()))


def programme(definition: Definition, games: Mapping[int, Sequence[str]], chance: Random) -> list[Showing]:
    """All that one judge sees, from the games that each trial may show them.

    Games are drawn apart from their sources and never twice, so a clip's place, map and starts say nothing.
    """
    showings = []
    for trial in chance.sample(list(games), len(games)):
        drawn = chance.sample(games[trial], definition.clips_per_trial)
        sources = [True] * definition.known + _sources(definition.tests, chance)
        showings += [
            Showing(trial, game, human, known=place < definition.known)
            for place, (game, human) in enumerate(zip(drawn, sources, strict=True))
        ]
    return showings


def _sources(tests: int, chance: Random) -> list[bool]:
    """Half are human, give or take one, so that counting does not tell the last."""
    humans = chance.choice([count for count in range(1, tests) if abs(count - tests / 2) <= 1])
    return chance.sample([True, False], tests, counts=[humans, tests - humans])
