"""The database's tables. A new file is made at version 1, and then upgraded like any older one."""

from hideseek_env.web.stored_game import TEAM_MARKS

APPLICATION_ID = int.from_bytes(b"hide")

# The table `seats` says which player played which agent. Stored databases have this name, so it must stay.
FIRST_TABLES = f"""
CREATE TABLE settings (rehearsal INTEGER NOT NULL);
CREATE TABLE players (id TEXT PRIMARY KEY, key_hash TEXT NOT NULL UNIQUE, consented TEXT NOT NULL);
CREATE TABLE games (
    id TEXT PRIMARY KEY, finished TEXT NOT NULL, scenario TEXT NOT NULL, map TEXT NOT NULL,
    pace TEXT NOT NULL, seeker TEXT NOT NULL, hider TEXT NOT NULL, outcome TEXT NOT NULL,
    recording TEXT NOT NULL
);
CREATE TABLE seats (
    game TEXT NOT NULL REFERENCES games, agent TEXT NOT NULL, player TEXT NOT NULL REFERENCES players,
    PRIMARY KEY (game, agent)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
"""

# Version 1 noted an abandoned agent only in the recording: its team is marked, and it is not in `people`.
# A rehearsal has no `people`, so there all the players of a marked team are taken to have left.
_TO_VERSION_2 = f"""
CREATE TABLE practice_games (game TEXT PRIMARY KEY REFERENCES games);
CREATE TABLE exclusions (
    target TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT NOT NULL, excluded TEXT NOT NULL, restored TEXT
);
CREATE UNIQUE INDEX current_exclusions ON exclusions (target) WHERE restored IS NULL;
ALTER TABLE seats ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;
UPDATE seats SET abandoned = (
    SELECT json_extract(recording, iif(agent LIKE 'seeker%', '$.seeker', '$.hider'))
        LIKE '%{TEAM_MARKS["abandoned"]}' AND json_extract(recording, '$.people.' || agent) IS NULL
    FROM games WHERE id = seats.game
);
PRAGMA user_version = 2
"""

UPGRADES = [_TO_VERSION_2]  # The first takes a file of version 1, and so on.
VERSION = len(UPGRADES) + 1
