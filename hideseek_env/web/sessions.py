"""Holds all of a server's game sessions, and enforces the limits on their number."""

from fastapi import HTTPException

from hideseek_env.web import server_limits
from hideseek_env.web.database import Store
from hideseek_env.web.policy_processes import PolicyProcesses
from hideseek_env.web.precompile import Precompiler
from hideseek_env.web.session import GameSettings, Session
from hideseek_env.web.session_player import Player

_ENDED_SESSIONS = 50  # This many stay in memory, so that a player who reconnects can see the result.


class Sessions:
    def __init__(self, store: Store, max_games: int) -> None:
        self.by_id: dict[str, Session] = {}
        self.precompiler = Precompiler()
        self._processes = PolicyProcesses()
        self.watchers = 0
        self._store, self._max_games = store, max_games
        self._owners: dict[str, str] = {}

    def live(self) -> list[Session]:
        # Routes call this from other threads, so it iterates over a copy.
        return [session for session in list(self.by_id.values()) if not session.has_ended]

    def open(self, settings: GameSettings, host: Player | None, owner: str) -> Session:
        """Opens a game. At the owner's limit, their oldest that nobody plays or watches closes."""
        own = [session for session in self.live() if self._owners[session.id] == owner]
        if len(own) >= (server_limits.GAMES_PER_PLAYER if host else server_limits.MATCHES_PER_ADDRESS):
            if not (unattended := [session for session in own if not session.listeners]):
                if host:
                    raise HTTPException(429, f"You have {len(own)} games open: finish or leave one first.")
                raise HTTPException(429, "Too many matches are being watched. Watch one of them, or wait.")
            unattended[0].close("A newer game took its place.")
        if len(self.live()) >= self._max_games:
            raise HTTPException(503, "The server has all the games it can hold. Try again in a minute.")
        for ended in [session for session in self.by_id.values() if session.has_ended][:-_ENDED_SESSIONS]:
            del self.by_id[ended.id], self._owners[ended.id]
        session = Session(settings, host, self._store, self.precompiler, self._processes)
        self.by_id[session.id], self._owners[session.id] = session, owner
        return session

    def close(self) -> None:
        for session in self.live():
            session.close("The server has stopped.")
        self.precompiler.close()
        self._processes.close()
