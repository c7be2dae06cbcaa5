"""Tells one player what happened in a finished game: a headline, a few sentences and a picture."""

import math
from string import ascii_uppercase

from hideseek_env.maps.checks import Cell
from hideseek_env.replay.episode import Outcome
from hideseek_env.view import ROLES
from hideseek_env.web.board_json import Message
from hideseek_env.web.event_log import Catch, EventLog, true_frame
from hideseek_env.web.session_player import PlayerAgent

_MAX_EVENTS = 6  # A story lists the last so many catches or finds.
_HOW = {
    "check": "by checking the spot",
    "touch": "by touch, on the same cell",
    "adjacent": "from the next cell",
    "sight": "by sight",
}


class Story:
    """It reveals the true state, so it must not be sent while the game runs."""

    def __init__(self, log: EventLog, outcome: Outcome, agent: PlayerAgent, is_real_time: bool) -> None:
        self._log, self._outcome, self._agent, self._is_real_time = log, outcome, agent, is_real_time
        self._scenario, self._rules = log.scene.scenario, log.scene.scenario.rules
        self._is_seeker = agent.index < self._scenario.teams[0]
        own_catches = [each for each in log.catches if each.hider == agent.index]
        self._last_caught = own_catches[-1] if own_catches else None

    def json(self) -> Message:
        events = self._finds() if self._rules.objects else self._catches()
        lines = [self._summary(), *events, *self._votes_not_cast(), self._scores()]
        return {"headline": self._headline(), "lines": lines, **self._picture()}

    def _headline(self) -> str:
        outcome, rules = self._outcome, self._rules
        if self._last_caught and not rules.respawn:
            has_team_won = outcome.terminated and not outcome.won and rules.reward != "sight"
            return "You were caught" + ", but your team won" * has_team_won
        if not outcome.terminated:
            return "The game was cut off"
        if rules.respawn or (rules.reward == "sight" and not outcome.won):
            return "Time is up"
        return "You won!" if outcome.won == self._is_seeker else f"{self._team(not outcome.won)} won"

    def _summary(self) -> str:
        outcome, rules, hiders = self._outcome, self._rules, self._scenario.teams[1]
        seekers = "You" if self._is_seeker and self._scenario.teams[0] == 1 else self._team(0)
        within = f"in {self._duration(outcome.ticks)}"
        if rules.objects:
            return f"{seekers} found {outcome.caught} of {_counted(rules.objects, 'object')} {within}."
        if rules.reward == "sight":
            in_sight = round((outcome.ticks + outcome.score) / 2)  # A tick pays +1 or -1.
            whole = self._duration(outcome.ticks)
            return f"{seekers} had a hider in sight for {self._duration(in_sight)} of {whole}."
        if rules.respawn:
            own = sum(self._agent.index in (each.seeker, each.hider) for each in self._log.catches)
            caught = {0: "never caught", 1: "caught once"}.get(own, f"caught {own} times")
            yours = f"You made {own} of them." if self._is_seeker else f"You were {caught}."
            return f"{seekers} made {_counted(outcome.caught, 'catch', 'catches')} {within}. {yours}"
        if hiders == 1:
            return f"The game lasted {self._duration(outcome.ticks)}." + " Nobody was caught." * (
                not outcome.caught
            )
        stayed_free = " You stayed free." * (not self._is_seeker and not self._last_caught)
        return f"{seekers} caught {outcome.caught} of {_counted(hiders, 'hider')} {within}.{stayed_free}"

    def _catches(self) -> list[str]:
        catches = self._log.catches
        if self._rules.respawn or len(catches) > _MAX_EVENTS:
            catches = [each for each in catches if self._agent.index in (each.seeker, each.hider)]
        return _latest(
            [
                f"{self._when(each.tick)}, {self._name(each.seeker)} caught {self._name(each.hider)}"
                f"{self._room(each.cell)} {_HOW[each.how]}."
                for each in catches
            ]
        )

    def _finds(self) -> list[str]:
        checks, rules = self._log.checks, self._rules
        finds = [each for each in checks if each.result == "found"]
        lines = _latest(
            [
                f"{self._when(each.tick)}, {self._name(each.seeker)} found the object{self._room(each.cell)} "
                f"at row {each.cell[0]}, column {each.cell[1]}."
                for each in finds
            ]
        )
        lines.append(f"{len(checks) - len(finds)} of {_counted(len(checks), 'check')} found nothing.")
        if rules.preparation and (unhidden := rules.objects - self._log.objects_hidden) > 0:
            lines.insert(0, f"The time to hide ran out, so the game placed {_counted(unhidden, 'object')}.")
        return lines

    def _votes_not_cast(self) -> list[str]:
        return [
            f"Your last vote on {ascii_uppercase[label]} did not count: no turn was left with them in sight."
            for label in self._agent.pending_votes
        ]

    def _scores(self) -> str:
        seekers = f"{round(self._outcome.score, 2):g}"
        if self._is_seeker:
            return f"The seekers' score, which is yours, is {seekers}."
        return f"Your score is {round(self._agent.score, 2):g}. The seekers' score is {seekers}."

    def _picture(self) -> Message:
        """The player's last catch, if they were caught, and otherwise the end of the game."""
        scene, catch = self._log.scene, self._last_caught
        if catch:
            return {
                "caption": f"The moment {self._name(catch.seeker)} caught you.",
                "frame": self._drawn(catch),
            }
        marks = [[*each.cell, "caught"] for each in self._log.catches if not self._rules.respawn]
        marks += [[*each.cell, "empty"] for each in self._log.checks if each.result == "empty"]
        frame = {**true_frame(scene), "marks": marks}
        if self._rules.objects:  # A seeker could cover an object.
            return {"caption": "Where the objects were.", "frame": {**frame, "figures": [], "sight": []}}
        return {"caption": "Where everyone was at the end.", "frame": frame}

    def _drawn(self, catch: Catch) -> Message:
        labels = self._log.scene.labels().tolist()
        figures = {each[0]: each for each in catch.frame["figures"]}
        figures[labels[catch.hider]] = [labels[catch.hider], 1, *catch.cell, 0]
        line = [*figures[labels[catch.seeker]][2:4], *catch.cell]
        return {**catch.frame, "figures": list(figures.values()), "catch": line, "place": catch.cell}

    def _team(self, team: int) -> str:
        return f"The {ROLES[team]}" + "s" * (self._scenario.teams[team] > 1)

    def _name(self, agent: int) -> str:
        role, _, number = self._scenario.agents[agent].partition("_")
        if agent == self._agent.index:
            return "you"
        if self._rules.votes:
            return f"{role} {ascii_uppercase[self._log.scene.labels()[agent]]}"
        return f"{role} {number}" if self._scenario.teams[ROLES.index(role)] > 1 else f"the {role}"

    def _room(self, cell: Cell) -> str:
        game_map = self._log.scene.game_map
        names = [
            name for name, each in game_map.room_names.items() if game_map.rooms[each] == game_map.rooms[cell]
        ]
        return f" in the {names[0].replace('_', ' ')}" if names else ""

    def _when(self, tick: int) -> str:
        return f"After {self._duration(tick)}" if self._is_real_time else f"In turn {tick}"

    def _duration(self, ticks: int) -> str:
        if self._is_real_time:
            return _counted(math.ceil(round(ticks * self._rules.tick_seconds, 6)), "second")
        return _counted(ticks, "turn")


def _latest(lines: list[str]) -> list[str]:
    return [f"Here are the last {_MAX_EVENTS}."] * (len(lines) > _MAX_EVENTS) + lines[-_MAX_EVENTS:]


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
