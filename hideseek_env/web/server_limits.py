"""Limits on requests, messages, games and maps that protect the server from overload."""

MESSAGE_BYTES = 1024  # One message on a WebSocket.
MESSAGES_PER_SECOND, MESSAGE_BURST = 60, 120  # On one WebSocket.
BODY_BYTES = 64 * 1024  # One HTTP request.
REQUESTS_PER_SECOND, REQUEST_BURST = 50, 500  # From one browser.
ADDRESS_RATE_FACTOR = 10  # One address, which a whole class may share, gets this many times as much.

GAMES = 100  # Live games at once; `--games` overrides it.
GAMES_PER_PLAYER = 3
WATCHERS = MATCHES_PER_ADDRESS = 32  # A match is a game between policies.
IDLE_SECONDS = 600  # A game in which nobody does anything for this long is closed.
POLICY_SECONDS = 120  # So is one in which a policy takes this long to choose.
PROCESSES_PER_POLICY = 4  # Further games against the same policy share them.

LISTED_SIDE = 128  # The most rows or columns of an offered scenario's maps.
DRAWN_SIDE = LISTED_SIDE  # And of a map in the editor, which can open any of those.
