"""Stores the operator's exclusions of games and players. Nothing is deleted, so each can be undone."""

import sqlite3

from hideseek_env.web.database import Store, now

MAX_REASON = 500
COLUMNS = ("target", "kind", "reason", "excluded", "restored")

_KIND = "SELECT 'game' FROM games WHERE id = :id UNION SELECT 'player' FROM players WHERE id = :id"


def exclude(store: Store, target: str, reason: str) -> None:
    """Excludes the game or the player with that id. A player's later games are excluded too."""
    if not reason:
        raise ValueError("Give a reason for the exclusion.")
    with store.transaction() as db:
        if not (found := db.execute(_KIND, {"id": target}).fetchone()):
            raise ValueError(f"No game or player has the id {target!r}.")
        row = (target, found[0], reason, now())
        if not db.execute("INSERT OR IGNORE INTO exclusions VALUES (?, ?, ?, ?, NULL)", row).rowcount:
            raise ValueError(f"That {found[0]} is already excluded.")


def restore(store: Store, target: str) -> None:
    with store.transaction() as db:
        sql = "UPDATE exclusions SET restored = ? WHERE target = ? AND restored IS NULL"
        if not db.execute(sql, (now(), target)).rowcount:
            raise ValueError(f"No excluded game or player has the id {target!r}.")


def history(store: Store) -> list[sqlite3.Row]:
    """Every exclusion, oldest first, including those that were undone."""
    return store.query(f"SELECT {', '.join(COLUMNS)} FROM exclusions ORDER BY rowid")
