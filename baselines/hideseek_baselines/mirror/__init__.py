"""MirrorBot (Polceanu, 2013) on the grid, and its parts as wrappers for any policy."""

from .bot import MirrorBot, PlainBot
from .default_module import Default
from .human_limits import CasualStops, ImperfectAim, ReactionDelay, SmoothTurns
from .mirroring import Mirroring

__all__ = [
    "CasualStops",
    "Default",
    "ImperfectAim",
    "MirrorBot",
    "Mirroring",
    "PlainBot",
    "ReactionDelay",
    "SmoothTurns",
]
