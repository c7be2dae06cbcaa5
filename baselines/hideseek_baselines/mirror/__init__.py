"""MirrorBot (Polceanu, 2013) on the grid, and its parts as wrappers round any policy."""

from .bot import MirrorBot, PlainBot
from .default import Default
from .manners import CasualStops, ImperfectAim, ReactionDelay, SmoothTurns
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
