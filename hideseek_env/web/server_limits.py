"""Limits on requests, messages, games and maps that protect the server from overload."""

MESSAGE_BYTES = 1024  # One message on a WebSocket.
MESSAGES_PER_SECOND, MESSAGE_BURST = 60, 120  # On one WebSocket.
BODY_BYTES = 64 * 1024  # One HTTP request.
REQUESTS_PER_SECOND, REQUEST_BURST = 50, 500  # From one address.

GAMES = 100  # Live games at once; `--games` overrides it.
GAMES_PER_PLAYER = 3
WATCHERS = 32
IDLE_SECONDS = 600  # A game in which nobody does anything for this long is closed.

LISTED_SIDE = 128  # The most rows or columns of an offered scenario's maps.
DRAWN_SIDE = LISTED_SIDE  # And of a map in the editor, which can open any of those.
