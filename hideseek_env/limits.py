"""The limits on the size of a game."""

MAX_SIDE = 2048
MAX_RADIUS = 15  # Of vision, window, speed and reach: a row of 31 cells fits one machine word.
MAX_SEEKERS = 16
MAX_HIDERS = 64  # A set of hiders fits one machine word.
MAX_BOXES = 1024
MAX_ROOMS = 65_535
MAX_ODDS = 65_535  # The largest weight in `GameMap.odds`.
MAX_OBJECTS = 64
MAX_MESSAGES = 64
MAX_VOTERS = 26  # A label is shown as a letter.
MAX_TICKS = 2**30
