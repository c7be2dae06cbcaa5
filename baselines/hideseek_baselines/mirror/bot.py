"""The policy `mirrorbot`, which joins the default module and the mirroring module."""

from typing import Any

from .default_module import Default
from .human_limits import CasualStops, ImperfectAim, SmoothTurns
from .mirroring import Mirroring


class PlainBot(SmoothTurns):
    """`mirrorbot` with mirroring off."""

    def __init__(self) -> None:
        super().__init__(ImperfectAim(CasualStops(Default())))


class MirrorBot(Mirroring):
    """Mirrors a friendly player that faces it; otherwise hunts or dodges, and votes with the majority.

    It takes the settings of `Mirroring`.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(PlainBot(), **settings)
