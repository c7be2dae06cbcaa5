"""The study's randomisation: which agent a judge gets, and which clips in which order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from hideseek_env.study.definition import Definition


class ScheduledClip(NamedTuple):
    """One clip of a judge's schedule, and a row of the table `showings`."""

    trial: int  # An index into the definition's trials.
    game: str
    human: bool  # Whether it shows the person, or else the agent in that person's place.
    known: bool  # The judge is told that it is of a person, and does not vote.


def assign_agent(agents: Sequence[str], assigned: Sequence[str], rng: Random) -> str:
    """One of the agents with the fewest judges."""
    counts = Counter(assigned)
    return min(agents, key=lambda agent: (counts[agent], rng.random()))


def draw_schedule(
    definition: Definition, games: Mapping[int, Sequence[str]], rng: Random
) -> list[ScheduledClip]:
    """Draws all of one judge's clips, from the `games` that each trial may show them.

    No game comes twice, and games are drawn independently of who is shown, so maps and order reveal nothing.
    """
    schedule = []
    for trial in rng.sample(list(games), len(games)):
        drawn = rng.sample(games[trial], definition.clips_per_trial)
        is_human = [True] * definition.known + _draw_is_human(definition.tests, rng)
        schedule += [
            ScheduledClip(trial, game, human, known=place < definition.known)
            for place, (game, human) in enumerate(zip(drawn, is_human, strict=True))
        ]
    return schedule


def _draw_is_human(tests: int, rng: Random) -> list[bool]:
    """Half of the clips are human, give or take one, so that counting does not reveal the last."""
    humans = rng.choice([count for count in range(1, tests) if abs(count - tests / 2) <= 1])
    return rng.sample([True, False], tests, counts=[humans, tests - humans])
