"""A finished game, and whose play it is. Every list, export and study takes that decision from here."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from hideseek_env.replay import Outcome, Recording
from hideseek_env.view import ROLES

NO_POLICY = ("person", "rehearsal")  # Recordings' names for a team played only from browsers.
_REHEARSAL_AND = "rehearsal and "

Pace = Literal["turns", "real-time"]
Status = Literal["counted", "practice", "excluded", "abandoned"]

# What a recording adds to a team's name if it has an agent that does not count.
TEAM_MARKS = {"abandoned": " (a player left)", "excluded": " (a player was excluded)"}


class StoredGame(NamedTuple):
    """`players` maps each agent that was played from a browser to its player's id, whether it counts or not.

    The policies named in `seeker` and `hider` played the other agents.
    """

    id: str
    finished: str
    scenario: str
    map: str
    pace: Pace
    seeker: str
    hider: str
    outcome: Outcome
    players: dict[str, str]
    abandoned: Collection[str]  # The agents that stood still because their players had gone.
    is_practice: bool
    excluded: Collection[str]  # Of this game's id and its players' ids, those that the operator excluded.

    def policy(self, role: str) -> str:
        """The name of the policy in that team, or "" if browsers played all of it."""
        name: str = getattr(self, role)
        return "" if name in NO_POLICY else name.removeprefix(_REHEARSAL_AND)

    def status(self, agent: str) -> Status:
        """Whether the play of one of the agents in `players` counts as its player's, or else why not."""
        if self.is_practice:
            return "practice"
        if self.id in self.excluded or self.players[agent] in self.excluded:
            return "excluded"
        return "abandoned" if agent in self.abandoned else "counted"

    @property
    def counted(self) -> dict[str, str]:
        """Those of `players` whose play counts."""
        return {agent: player for agent, player in self.players.items() if self.status(agent) == "counted"}

    @property
    def is_data(self) -> bool:
        """Whether the game belongs in exports: a player's play counts, or only policies played."""
        return bool(self.counted) if self.players else not (self.is_practice or self.id in self.excluded)


def with_player_names(recording: Recording, players: Mapping[str, str], rehearsal: bool) -> Recording:
    """Names who played each team. A rehearsal's players are credited as neither people nor policies."""
    names = {role: getattr(recording, role) for role in ROLES}
    for role in ROLES:
        played = [agent in players for agent in recording.scenario.agents if agent.startswith(role)]
        if all(played):
            names[role] = "rehearsal" if rehearsal else "person"
        elif any(played) and rehearsal:
            names[role] = _REHEARSAL_AND + names[role]
    people = recording.people if rehearsal else dict(players)
    return replace(recording, seeker=names["seeker"], hider=names["hider"], people=people)


def without_credit(recording: Recording, agents: Collection[str], status: Status) -> Recording:
    """Marks agents that do not count, so that they are never fitted or scored as a person or a policy."""
    roles = {agent.partition("_")[0] for agent in agents}
    seeker, hider = (getattr(recording, role) + TEAM_MARKS[status] * (role in roles) for role in ROLES)
    people = {agent: player_id for agent, player_id in recording.people.items() if agent not in agents}
    return replace(recording, seeker=seeker, hider=hider, people=people)
