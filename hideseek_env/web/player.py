"""A player at a table, and the dealing of seats."""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hideseek_env.errors import unknown, whole_number
from hideseek_env.layout import Layout
from hideseek_env.view import ROLES
from hideseek_env.web.live_game import Game
from hideseek_env.web.player_view import Senses

GRACE_SECONDS = 20  # For how long others' turns wait for a player whose connection has dropped.


@dataclass
class Seat:
    agent: int
    senses: Senses
    score: float = 0.0  # The sum of its own rewards.
    choices: list[int] | None = None  # For the next step, by part.

    def choose(self, layout: Layout, action: Mapping[str, int]) -> None:
        """Parts that are left out keep what was chosen for this step before."""
        choices = list(self.choices or [0] * len(layout.parts))
        for name, choice in action.items():
            if (part := layout.part_index(name)) is None:
                raise unknown("part of an action", name, [each.name for each in layout.parts])
            choices[part] = whole_number(choice, name, 0, layout.parts[part].size - 1)
        self.choices = choices


@dataclass
class Guest:
    player: str
    wish: str  # A role.
    seat: Seat | None = None
    news: asyncio.Event | None = None  # Its connection's, while it has one.
    last_seen: float = 0.0
    has_left: bool = False
    has_deserted: bool = False  # It has missed a turn since it left, or since its connection dropped.

    @property
    def is_expected(self) -> bool:
        return self.news is not None or time.monotonic() < self.last_seen + GRACE_SECONDS


def deal(game: Game, guests: Sequence[Guest]) -> None:
    """The first to come get the role that they wish for. Where players vote, any seat of it may be theirs."""
    free = {
        role: [i for i, name in enumerate(game.scenario.agents) if name.startswith(role)] for role in ROLES
    }
    for guest in guests:
        seats = free[guest.wish] or free["seeker"] or free["hider"]
        agent = seats.pop(secrets.randbelow(len(seats)) if game.scenario.rules.votes else 0)
        team, member = game.seat_of(agent)
        guest.wish, guest.seat = ROLES[team], Seat(agent, Senses(game.views[team], member))
