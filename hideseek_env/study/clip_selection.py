"""Which of people's games each trial can show, and what a study still lacks."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from hideseek_env.api.batch import BatchEnv
from hideseek_env.policy import load_policy
from hideseek_env.replay import Recording
from hideseek_env.scenarios import Scenario
from hideseek_env.scenarios.rules import POOL_RULES
from hideseek_env.study.definition import ROLE_OF_TASK, StudyFile, Trial
from hideseek_env.view import ROLES
from hideseek_env.web.database import Store, StoredGame
from hideseek_env.web.offered_games import Menu


class Part(NamedTuple):
    """What one person played in one game."""

    game: StoredGame
    recording: Recording
    agent: int
    others: dict[str, str]  # By role, the policy of the agents that a clip shows beside the person's.

    @property
    def person(self) -> str:
        return self.game.players[self.recording.scenario.agents[self.agent]]


@dataclass
class Cast:
    trial: Trial
    needed: int
    parts: list[Part] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # Games of this task and room, by reason.

    @property
    def lacking(self) -> int:
        return max(self.needed - len(self.parts), 0)

    @property
    def people(self) -> int:
        return len({part.person for part in self.parts})


def casts_of(study: StudyFile, store: Store, menu: Menu) -> list[Cast]:
    """By trial. A game serves one trial only, since its second clip would tell on its first."""
    casts = [Cast(trial, study.definition.clips_per_trial) for trial in study.definition.trials]
    map_names = {each.name for scenario in study.scenarios.values() for each in scenario.maps}
    offers = [
        _offers(game, store.recording(game.id), casts, study, menu)
        for game in store.games()
        if game.players and game.map in map_names
    ]
    for offer in sorted(filter(None, offers), key=len):
        chosen, part = min(offer, key=lambda pair: len(pair[0].parts))
        chosen.parts.append(part)
        for cast, _ in offer:
            if cast is not chosen:
                cast.left_out["already shown in another trial"] += 1
    return casts


def missing(study: StudyFile, casts: list[Cast]) -> list[str]:
    """A sentence for each thing that keeps the study from starting."""
    sentences = [
        f"{cast.lacking} more {'game' if cast.lacking == 1 else 'games'} with a person as "
        f"{ROLE_OF_TASK[cast.trial.task]} in the room {cast.trial.room}: "
        f"it has {len(cast.parts)} of {cast.needed}."
        for cast in casts
        if cast.lacking
    ]
    for agent, sources in study.sources.items():
        try:
            for task, room in study.definition.trials:
                view = BatchEnv(study.scenarios[room], num_envs=1).view(ROLE_OF_TASK[task])
                load_policy(sources[task], view.role).start(view, 0)
        except ValueError as error:
            sentences.append(f"A policy for the agent {agent} to {task} with: {error}.")
    return sentences


def _offers(
    game: StoredGame, recording: Recording, casts: list[Cast], study: StudyFile, menu: Menu
) -> list[tuple[Cast, Part]]:
    """The trials that could show a game. The others of its task and room note why they cannot."""
    offers = []
    for cast in casts:
        room, role = study.scenarios[cast.trial.room], ROLE_OF_TASK[cast.trial.task]
        seats = [agent for agent in game.players if agent.startswith(role)]
        if seats and recording.scenario.maps[0] in room.maps:
            try:
                if game.pace not in study.definition.paces:
                    raise ValueError(f'played at a pace, "{game.pace}", that the study does not list')
                _require_rules(recording.scenario, room)
                offers.append((cast, _part(game, recording, seats[0], menu)))
            except ValueError as reason:
                cast.left_out[str(reason)] += 1
    return offers


def _require_rules(played: Scenario, room: Scenario) -> None:
    theirs, ours = (
        each.rules.model_dump(exclude=POOL_RULES) | {"seekers": each.teams[0], "hiders": each.teams[1]}
        for each in (played, room)
    )
    if changed := [f"{name}={value}" for name, value in theirs.items() if value != ours[name]]:
        raise ValueError(f"played under other rules ({', '.join(changed)})")


def _part(game: StoredGame, recording: Recording, seat: str, menu: Menu) -> Part:
    scenario = recording.scenario
    if not recording.actions[:, scenario.agents.index(seat)].any():
        raise ValueError("in which the person did nothing")
    others = {}
    for role in ROLES:
        beside = [agent for agent in scenario.agents if agent.startswith(role) and agent != seat]
        if not beside or (scenario.rules.objects and not seat.startswith(role)):  # Those teams never meet.
            continue
        if game.players.keys() & beside:
            raise ValueError("with other people on the map")
        name = game.policy(role)
        if name not in menu.policies:
            raise ValueError(f"with the policy {name}, which the server no longer lists")
        others[role] = menu.policies[name].source
    return Part(game, recording, scenario.agents.index(seat), others)
