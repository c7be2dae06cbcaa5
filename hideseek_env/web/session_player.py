"""A player in a session, the agent that they control, and how agents are assigned to players."""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hideseek_env.errors import unknown, whole_number
from hideseek_env.layout import Layout
from hideseek_env.view import ROLES
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.player_view import PlayerView

GRACE_SECONDS = 20  # How long other players wait for one whose connection has dropped.


@dataclass
class PlayerAgent:
    index: int  # Among the scenario's agents.
    view: PlayerView
    score: float = 0.0  # The sum of the agent's rewards.
    choices: list[int] | None = None  # The action for the next step, by part.

    def choose(self, layout: Layout, action: Mapping[str, int]) -> None:
        """Sets parts of the next action. The other parts keep any choice already made for this step."""
        choices = list(self.choices or [0] * len(layout.parts))
        for name, choice in action.items():
            if (part := layout.part_index(name)) is None:
                raise unknown("part of an action", name, [each.name for each in layout.parts])
            choices[part] = whole_number(choice, name, 0, layout.parts[part].size - 1)
        self.choices = choices


@dataclass
class Player:
    id: str
    wanted_role: str
    agent: PlayerAgent | None = None
    changed: asyncio.Event | None = None  # Tells the player's WebSocket to send an update. None if offline.
    last_seen: float = 0.0
    has_left: bool = False
    has_abandoned: bool = False  # The player missed a turn after leaving or disconnecting.

    @property
    def may_act(self) -> bool:
        return self.agent is not None and self.agent.view.may_act

    @property
    def has_chosen(self) -> bool:
        return self.agent is not None and self.agent.choices is not None

    @property
    def is_waited_for(self) -> bool:
        return self.changed is not None or time.monotonic() < self.last_seen + GRACE_SECONDS


def assign_agents(game: LiveGame, players: Sequence[Player]) -> None:
    """Gives each player an agent, of their wanted role while one is free. With votes, it is a random one."""
    free = {
        role: [i for i, name in enumerate(game.scenario.agents) if name.startswith(role)] for role in ROLES
    }
    for player in players:
        agents = free[player.wanted_role] or free["seeker"] or free["hider"]
        index = agents.pop(secrets.randbelow(len(agents)) if game.scenario.rules.votes else 0)
        team, member = game.team_and_member(index)
        player.wanted_role = ROLES[team]
        player.agent = PlayerAgent(index, PlayerView(game.views[team], member))
