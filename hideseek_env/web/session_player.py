"""A player in a session, the agent that they control, and how agents are assigned to players."""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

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
    pending_votes: dict[int, int] = field(default_factory=dict)  # Choices of `vote`, by the target's label.

    def choose(self, layout: Layout, action: Mapping[str, int]) -> None:
        """Sets parts of the next action. The other parts keep any choice already made for this step."""
        choices = list(self.choices or [0] * len(layout.parts))
        for name, choice in action.items():
            if (part := layout.part_index(name)) is None:
                raise unknown("part of an action", name, [each.name for each in layout.parts])
            choices[part] = whole_number(choice, name, 0, layout.parts[part].size - 1)
        self.choices = choices

    def queue_vote(self, choice: int) -> None:
        """Keeps a vote until it can be cast: the rules allow one in a turn, on an agent in sight."""
        if (label := (choice - 1) // 2) in self.view.labels_met:
            self.pending_votes[label] = choice
            self._drop_cast_votes()

    def take_action(self, layout: Layout) -> list[int]:
        """The action for this step, with the oldest pending vote that is allowed."""
        action = self.view.apply_mask(self.choices or [0] * len(layout.parts))
        self.choices = None
        if self.pending_votes and (part := layout.part_index("vote")) and not action[part]:
            action[part] = next(
                (each for each in self.pending_votes.values() if self.view.allows(part, each)), 0
            )
        return action

    def note_step(self, reward: float) -> None:
        self.score += reward
        self.view.remember()
        self._drop_cast_votes()

    def _drop_cast_votes(self) -> None:
        self.pending_votes = {
            label: choice for label, choice in self.pending_votes.items() if not self.view.has_cast(choice)
        }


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
    def is_connected(self) -> bool:
        return self.changed is not None and not self.has_left

    @property
    def is_in_play(self) -> bool:
        """Whether the player is here, and their agent is not frozen, caught or off the map."""
        return self.is_connected and self.agent is not None and self.agent.view.is_awake

    @property
    def is_waited_for(self) -> bool:
        return self.changed is not None or time.monotonic() < self.last_seen + GRACE_SECONDS

    @property
    def keeps_place(self) -> bool:
        """Whether the player's place in the lobby is still theirs, as it is during a reload."""
        return self.is_waited_for and not self.has_left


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
