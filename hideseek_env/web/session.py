"""One live game, from its lobby until it is saved: who plays in it, and when it steps."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web import server_limits
from hideseek_env.web.board_json import Message, map_json
from hideseek_env.web.database import Pace, Store, random_id
from hideseek_env.web.event_log import EventLog
from hideseek_env.web.game_results import result_json
from hideseek_env.web.live_game import LiveGame
from hideseek_env.web.offered_games import ListedPolicy
from hideseek_env.web.policy_processes import PolicyProcesses, RemotePolicy
from hideseek_env.web.precompile import Precompiler
from hideseek_env.web.session_player import Player, PlayerAgent, assign_agents

COUNTDOWN_SECONDS = 2.0  # Before a real-time game starts, or goes on after a pause.

Phase = Literal["preparing", "waiting", "playing", "over", "closed"]


@dataclass(frozen=True)
class GameSettings:
    scenario: Scenario
    map_index: int | None
    policies: Mapping[str, ListedPolicy]  # By role.
    pace: Pace
    is_shared: bool
    is_practice: bool = False  # It is stored for its replay, and is never data.


class Session:
    """A live game and its players. Without a `host`, only policies play, and it starts by itself.

    The phase `over` begins once the game is on disk; a `closed` game is not saved. It is not thread-safe.
    """

    game: LiveGame
    events: EventLog
    map_json: Message

    def __init__(
        self,
        settings: GameSettings,
        host: Player | None,
        store: Store,
        precompiler: Precompiler,
        processes: PolicyProcesses,
    ) -> None:
        self.id, self.settings, self.host = random_id(), settings, host
        self.players = {host.id: host} if host else {}
        self.phase: Phase = "preparing"
        self.is_counting_down = False
        self.end_message: Message = {}
        self.listeners: set[asyncio.Event] = set()
        self._agents: list[PlayerAgent] = []
        self._state_changed = asyncio.Event()
        self._policy_thread = ThreadPoolExecutor(1)  # Not a shared pool, which slow policies could fill.
        self._task = asyncio.create_task(self._run(store, precompiler, processes))

    @property
    def has_ended(self) -> bool:
        return self.phase in ("over", "closed")

    @property
    def is_held_for_absent_player(self) -> bool:
        """Whether a disconnected player must act, and nobody who is here could move if the game went on."""
        return bool(self._players_to_act()) and not any(each.is_in_play for each in self.players.values())

    @property
    def teams(self) -> dict[str, str]:
        """Who plays each role, as text for watchers."""
        policies = self.settings.policies
        names = {role: [policies[role].name] if role in policies else [] for role in ROLES}
        for role, size in zip(ROLES, self.settings.scenario.teams, strict=True):
            if count := sum(player.wanted_role == role for player in list(self.players.values())):
                names[role] = ["browser", *names[role] * (count < size)]
        return {role: " and ".join(each) for role, each in names.items()}

    def connect(self, player_id: str, changed: asyncio.Event) -> Player:
        """Connects a new or returning player. Any older connection of theirs is woken, and then closes."""
        is_in_lobby = self.phase in ("preparing", "waiting")
        if player_id not in self.players:
            if not (self.host and self.settings.is_shared):
                raise ValueError("This game is not open to other players.")
            if not is_in_lobby:
                raise ValueError("This game has already started.")
            if len(self.players) == len(self.settings.scenario.agents):
                self._release_places()
            if len(self.players) == len(self.settings.scenario.agents):
                raise ValueError("This game is full.")
            other_role = "hider" if self.host.wanted_role == "seeker" else "seeker"
            self.players[player_id] = Player(player_id, other_role)
        player = self.players[player_id]
        if is_in_lobby:
            player.has_left = False
        elif player.has_left:
            raise ValueError("You have left this game.")
        player.changed, player.has_abandoned = changed, False
        self.listeners.add(changed)
        self.notify()
        return player

    def disconnect(self, player: Player, changed: asyncio.Event) -> None:
        self.listeners.discard(changed)
        if player.changed is changed:
            player.changed, player.last_seen = None, time.monotonic()
            self.notify()

    def leave(self, player: Player) -> None:
        """Removes a player for good. Their agent stands still from now on."""
        player.has_left = True
        if all(each.has_left for each in self.players.values()) or (player is self.host and not player.agent):
            self.close("The host has left." if self.settings.is_shared else "You left the game.")
        self.notify()

    def start(self) -> None:
        if self.phase == "waiting":
            self._release_places()
            assign_agents(self.game, list(self.players.values()))
            self._agents = [player.agent for player in self.players.values() if player.agent]
            self.phase, self.is_counting_down = "playing", self.settings.pace == "real-time"
            self.notify()

    def _release_places(self) -> None:
        """Removes the guests who have left the lobby, or have been disconnected for too long."""
        self.players = {
            key: each for key, each in self.players.items() if each.keeps_place or each is self.host
        }

    def choose(self, agent: PlayerAgent, step: int, action: Mapping[str, int]) -> None:
        """Takes an action. A late one counts for the next step in real time; in turns it is dropped."""
        is_real_time = self.settings.pace == "real-time"
        if is_real_time or step == len(self.game.steps):
            agent.choose(self.game.views[0].layout, action)
            if not is_real_time:
                self._state_changed.set()

    def close(self, reason: str) -> None:
        if not self.has_ended:
            self.phase, self.end_message = "closed", {"type": "closed", "cause": "ended", "reason": reason}
            self._task.cancel()
            self.notify()

    def notify(self) -> None:
        self._state_changed.set()
        self._notify_listeners()

    def _notify_listeners(self) -> None:
        for changed in self.listeners:
            changed.set()

    async def _run(self, store: Store, precompiler: Precompiler, processes: PolicyProcesses) -> None:
        try:
            await precompiler.precompile(self.settings.scenario, self.settings.policies)
            with processes.reserve(self.settings.policies) as remote:
                await asyncio.wrap_future(self._policy_thread.submit(self._prepare, remote))
                self.phase = "waiting"
                self._notify_listeners()
                if not self.host:
                    self.start()
                await self._wait_until(lambda: self.phase == "playing")
                await self._play()
            result = await asyncio.to_thread(self._save, store)
            self.phase, self.end_message = "over", {"type": "end", **result}
            self._notify_listeners()
        except TimeoutError:
            self.close(f"Nobody played for {server_limits.IDLE_SECONDS // 60} minutes.")
        except ValueError as error:
            self.close(str(error))
        except Exception:
            logging.getLogger(__name__).exception("A game of %s failed", self.settings.scenario.name)
            self.close("The game failed, and was not saved. The server's log says why.")
        finally:
            self._policy_thread.shutdown(wait=False)

    def _prepare(self, remote: Mapping[str, RemotePolicy]) -> None:
        self.game = LiveGame(self.settings.scenario, self.settings.map_index, self.settings.policies, remote)
        self.map_json = map_json(self.game.episode.scene.game_map)
        self.events = EventLog(self.game.episode.scene)

    async def _play(self) -> None:
        due, planning = 0.0, None
        while not self.game.over:
            if not self._is_anyones_turn():
                await asyncio.sleep(0)  # No player acts in this step, so only let other games run.
            elif self.settings.pace == "turns":
                self._notify_listeners()
                await asyncio.sleep(0)  # Let other games run even if the wait below returns at once.
                await self._wait_until(self._have_all_chosen)
            else:
                due = await self._wait_for_tick(due)
            if planning:
                await self._wait_for_policies(planning)
            self._step()
            planning = self._start_planning()

    def _start_planning(self) -> Future[None] | None:
        """Has the policies choose: at once if they are quick, and otherwise while the players do."""
        if not self.game.plans_quickly:
            return self._policy_thread.submit(self.game.plan)
        self.game.plan()
        return None

    async def _wait_for_policies(self, planning: Future[None]) -> None:
        try:
            if not planning.done():
                await asyncio.wait_for(asyncio.wrap_future(planning), server_limits.POLICY_SECONDS)
        except TimeoutError:
            raise ValueError("A computer player took too long to choose. Choose another.") from None
        planning.result()

    def _is_anyones_turn(self) -> bool:
        return bool(self._players_to_act()) if self.host else self.game.starts_tick

    def _players_to_act(self) -> list[Player]:
        return [player for player in self.players.values() if player.may_act and not player.has_left]

    def _have_all_chosen(self) -> bool:
        """Whether the step can be played. A disconnected player is skipped only if another can play on."""
        missing = [player for player in self._players_to_act() if not player.has_chosen]
        return not missing or not (
            self.is_held_for_absent_player or any(each.is_waited_for for each in missing)
        )

    async def _wait_for_tick(self, last_due: float) -> float:
        """Sleeps until the next tick is due. Missed ticks are not caught up, as nobody could react."""
        if self.host and (self.is_counting_down or self.is_held_for_absent_player):
            self.is_counting_down = True
            self._notify_listeners()
            await self._wait_until(lambda: not self.is_held_for_absent_player)
            self._notify_listeners()
            await asyncio.sleep(COUNTDOWN_SECONDS)
            last_due = time.monotonic()
        self.is_counting_down = False
        self._notify_listeners()
        rules, now = self.settings.scenario.rules, time.monotonic()
        teams = {self.game.team_and_member(agent.index)[0] for agent in self._agents if agent.view.is_awake}
        length = rules.tick_seconds / (2 if rules.turns == "alternating" and len(teams) == 2 else 1)
        due = max(last_due + length, now + length / 2)
        await asyncio.sleep(due - now)
        return due

    def _step(self) -> None:
        for player in self.players.values():
            if player.may_act and not player.has_chosen:
                player.has_abandoned |= player.has_left or not player.changed
        chosen, layout = {}, self.game.views[0].layout
        for agent in self._agents:
            chosen[agent.index] = [0] * len(layout.parts)
            if agent.view.may_act:
                chosen[agent.index] = agent.take_action(layout)
            elif self.settings.pace == "turns" or not agent.view.is_awake:
                agent.choices = None
        self.game.step(chosen)
        self.events.note_step(self.game.steps[-1])
        for agent in self._agents:
            agent.note_step(self.game.reward_of(agent.index))

    async def _wait_until(self, condition: Callable[[], bool]) -> None:
        async with asyncio.timeout(server_limits.IDLE_SECONDS):
            while not condition():
                self._state_changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):  # Poll, as a disconnected player's grace may run out.
                        await self._state_changed.wait()

    def _save(self, store: Store) -> Message:
        by_agent = {player.agent.index: player for player in self.players.values() if player.agent}
        agents = self.settings.scenario.agents
        players = {agents[agent]: player.id for agent, player in by_agent.items()}
        abandoned = [agents[agent] for agent, player in by_agent.items() if player.has_abandoned]
        pace, is_practice = self.settings.pace, self.settings.is_practice
        store.add_game(self.game.recording(), players, pace, self.id, abandoned, is_practice)
        return result_json(self.game.episode, store.games(game=self.id)[0], store.rehearsal)
