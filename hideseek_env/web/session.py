"""A live game, from its lobby to the database: who sits at it, and when it steps."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web import server_limits
from hideseek_env.web.board_json import Message, ground_of
from hideseek_env.web.database import Pace, Store, random_id
from hideseek_env.web.game_results import result_of
from hideseek_env.web.live_game import Game
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.web.player import Guest, Seat, deal
from hideseek_env.web.precompile import Warmer

COUNTDOWN_SECONDS = 2.0  # Before a real-time game starts, or goes on after a pause.

Phase = Literal["preparing", "waiting", "playing", "over", "closed"]


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    map_index: int | None
    policies: Mapping[str, ListedPolicy]  # By role.
    pace: Pace
    is_shared: bool


class Table:
    """Without a `host`, policies play it all, and it starts by itself. Only the event loop may use it.

    The phase `over` begins only once the game is on disk. A `closed` game is not kept.
    """

    game: Game
    ground: Message

    def __init__(self, plan: Plan, host: Guest | None, store: Store, warmer: Warmer) -> None:
        self.id, self.plan, self.host = random_id(), plan, host
        self.guests = {host.player: host} if host else {}
        self.phase: Phase = "preparing"
        self.is_counting_down = False
        self.ending: Message = {}
        self.listeners: set[asyncio.Event] = set()
        self._seats: list[Seat] = []
        self._stirred = asyncio.Event()
        self._task = asyncio.create_task(self._run(store, warmer))

    @property
    def has_ended(self) -> bool:
        return self.phase in ("over", "closed")

    @property
    def is_attended(self) -> bool:
        return any(guest.news for guest in self.guests.values())

    @property
    def teams(self) -> dict[str, str]:
        """Who plays each role, for a watcher."""
        policies = self.plan.policies
        names = {role: [policies[role].name] if role in policies else [] for role in ROLES}
        for role, size in zip(ROLES, self.plan.scenario.teams, strict=True):
            if guests := sum(guest.wish == role for guest in list(self.guests.values())):
                names[role] = ["browser", *names[role] * (guests < size)]
        return {role: " and ".join(each) for role, each in names.items()}

    def admit(self, player: str, news: asyncio.Event) -> Guest:
        """A guest, new or back again. A connection that they still had is woken to find itself replaced."""
        if player not in self.guests:
            if not (self.host and self.plan.is_shared):
                raise ValueError("This game is not open to other players.")
            if self.phase not in ("preparing", "waiting"):
                raise ValueError("This game has already started.")
            if len(self.guests) == len(self.plan.scenario.agents):
                raise ValueError("This game is full.")
            self.guests[player] = Guest(player, "hider" if self.host.wish == "seeker" else "seeker")
        guest = self.guests[player]
        if guest.has_left:
            raise ValueError("You have left this game.")
        guest.news, guest.has_deserted = news, False
        self.listeners.add(news)
        self.stir()
        return guest

    def drop(self, guest: Guest, news: asyncio.Event) -> None:
        self.listeners.discard(news)
        if guest.news is news:
            guest.news, guest.last_seen = None, time.monotonic()
            if not guest.seat and guest is not self.host:
                self.guests.pop(guest.player, None)
            self.stir()

    def leave(self, guest: Guest) -> None:
        """Their agent stands still from now on."""
        guest.has_left = True
        if all(each.has_left for each in self.guests.values()) or (guest is self.host and not guest.seat):
            self.close("The host has left." if self.plan.is_shared else "You left the game.")
        self.stir()

    def start(self) -> None:
        if self.phase == "waiting":
            self.guests = {player: guest for player, guest in self.guests.items() if not guest.has_left}
            deal(self.game, list(self.guests.values()))
            self._seats = [guest.seat for guest in self.guests.values() if guest.seat]
            self.phase, self.is_counting_down = "playing", self.plan.pace == "real-time"
            self.stir()

    def choose(self, seat: Seat, step: int, action: Mapping[str, int]) -> None:
        """In real time a choice that comes late counts for the next step. Turn by turn it is stale."""
        is_real_time = self.plan.pace == "real-time"
        if is_real_time or step == len(self.game.steps):
            seat.choose(self.game.views[0].layout, action)
            if not is_real_time:
                self._stirred.set()

    def close(self, reason: str) -> None:
        if not self.has_ended:
            self.phase, self.ending = "closed", {"type": "closed", "reason": reason}
            self._task.cancel()
            self.stir()

    def stir(self) -> None:
        self._stirred.set()
        self._tell()

    def _tell(self) -> None:
        for news in self.listeners:
            news.set()

    async def _run(self, store: Store, warmer: Warmer) -> None:
        try:
            await warmer.warm(self.plan.scenario, self.plan.policies)
            await asyncio.to_thread(self._prepare)
            self.phase = "waiting"
            self._tell()
            if not self.host:
                self.start()
            await self._until(lambda: self.phase == "playing")
            await self._play()
            result = await asyncio.to_thread(self._keep, store)
            self.phase, self.ending = "over", {"type": "end", **result}
            self._tell()
        except TimeoutError:
            self.close(f"Nobody played for {server_limits.IDLE_SECONDS // 60} minutes.")
        except ValueError as error:
            self.close(str(error))
        except Exception:
            logging.getLogger(__name__).exception("A game of %s failed", self.plan.scenario.name)
            self.close("The game failed, and was not saved. The server's log says why.")

    def _prepare(self) -> None:
        self.game = Game(self.plan.scenario, self.plan.map_index, self.plan.policies)
        self.ground = ground_of(self.game.episode.scene.game_map)

    async def _play(self) -> None:
        due = 0.0
        while not self.game.over:
            if not self._is_anyones_turn():
                await asyncio.sleep(0)  # Nobody sees this step, so only other games wait for it.
            elif self.plan.pace == "turns":
                self._tell()
                await asyncio.sleep(0)  # If the turn is of someone who is away, nothing else here waits.
                await self._until(self._have_all_chosen)
            else:
                due = await self._next_tick(due)
            self._step()

    def _is_anyones_turn(self) -> bool:
        return bool(self._choosers()) if self.host else self.game.starts_tick

    def _choosers(self) -> list[Guest]:
        return [
            each
            for each in self.guests.values()
            if each.seat and each.seat.senses.may_act and not each.has_left
        ]

    def _have_all_chosen(self) -> bool:
        """Those who are away stand still, but only while somebody else plays on."""
        missing = [guest for guest in self._choosers() if guest.seat and guest.seat.choices is None]
        return not missing or (self.is_attended and not any(guest.is_expected for guest in missing))

    async def _next_tick(self, last_due: float) -> float:
        """Keeps to the beat, but makes up for no tick that was missed: nobody could react to it."""
        if self.host and (self.is_counting_down or not self.is_attended):
            self.is_counting_down = True
            await self._until(lambda: self.is_attended)
            self._tell()
            await asyncio.sleep(COUNTDOWN_SECONDS)
            last_due = time.monotonic()
        self.is_counting_down = False
        self._tell()
        rules, now = self.plan.scenario.rules, time.monotonic()
        teams = {self.game.seat_of(seat.agent)[0] for seat in self._seats if seat.senses.is_awake}
        length = rules.tick_seconds / (2 if rules.turns == "alternating" and len(teams) == 2 else 1)
        due = max(last_due + length, now + length / 2)
        await asyncio.sleep(due - now)
        return due

    def _step(self) -> None:
        for guest in self.guests.values():
            if guest.seat and guest.seat.senses.may_act and not guest.seat.choices:
                guest.has_deserted |= guest.has_left or not guest.news
        chosen = {}
        for seat in self._seats:
            chosen[seat.agent] = [0] * len(self.game.views[0].layout.parts)
            if seat.choices and seat.senses.may_act:
                chosen[seat.agent], seat.choices = seat.senses.allowed(seat.choices), None
            elif self.plan.pace == "turns" or not seat.senses.is_awake:
                seat.choices = None
        self.game.step(chosen)
        for seat in self._seats:
            seat.score += self.game.reward_of(seat.agent)
            seat.senses.remember()

    async def _until(self, is_so: Callable[[], bool]) -> None:
        async with asyncio.timeout(server_limits.IDLE_SECONDS):
            while not is_so():
                self._stirred.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):  # A dropped player's grace may have run out.
                        await self._stirred.wait()

    def _keep(self, store: Store) -> Message:
        seated = {guest.seat.agent: guest for guest in self.guests.values() if guest.seat}
        agents = self.plan.scenario.agents
        players = {agents[agent]: guest.player for agent, guest in seated.items()}
        deserted = [agents[agent] for agent, guest in seated.items() if guest.has_deserted]
        store.add_game(self.game.recording(), players, self.plan.pace, self.id, deserted)
        names = {role: listed.name for role, listed in self.plan.policies.items()}
        return result_of(self.game.episode, seated, names, store.rehearsal)
