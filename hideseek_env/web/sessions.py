"""All the live games of one server, within its limits."""

from fastapi import HTTPException

from hideseek_env.web import server_limits
from hideseek_env.web.database import Store
from hideseek_env.web.player import Guest
from hideseek_env.web.precompile import Warmer
from hideseek_env.web.session import Plan, Table

_ENDED_TABLES = 50  # So many are held, for a player who rejoins to learn the end.


class Hall:
    def __init__(self, store: Store, most_games: int) -> None:
        self.tables: dict[str, Table] = {}
        self.warmer = Warmer()
        self.watchers = 0
        self._store, self._most_games = store, most_games
        self._owners: dict[str, str] = {}

    def live(self) -> list[Table]:
        return [table for table in self.tables.values() if not table.has_ended]

    def open(self, plan: Plan, host: Guest | None, owner: str) -> Table:
        """An owner who has all the games that one may have gives up the oldest that nobody is playing."""
        own = [table for table in self.live() if self._owners[table.id] == owner]
        if len(own) >= server_limits.GAMES_PER_PLAYER:
            if not (spare := [table for table in own if not table.is_attended]):
                raise HTTPException(429, f"You have {len(own)} games open: finish or leave one first.")
            spare[0].close("A newer game took its place.")
        if len(self.live()) >= self._most_games:
            raise HTTPException(503, "The server has all the games it can hold. Try again in a minute.")
        for ended in [table for table in self.tables.values() if table.has_ended][:-_ENDED_TABLES]:
            del self.tables[ended.id], self._owners[ended.id]
        table = Table(plan, host, self._store, self.warmer)
        self.tables[table.id], self._owners[table.id] = table, owner
        return table

    def close(self) -> None:
        for table in self.live():
            table.close("The server has stopped.")
        self.warmer.close()
