"""Gives each player in a comparison a unique name."""

from collections.abc import Iterable, Mapping
from itertools import count
from numbers import Integral
from typing import Any

from hideseek_env.policy import PolicyLike, name_of

Players = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]


def players_by_name(players: Players, role: str) -> dict[str, PolicyLike]:
    """Takes one player, a list, or a dict by name. The second player with the same name is `name#2`."""
    if isinstance(players, Integral):
        raise ValueError(
            f"{role}s names players; for a team's size, give load_scenario(..., {role}s={players})"
        )
    if isinstance(players, Mapping):
        pairs = [(str(name), player) for name, player in players.items()]
    else:
        several = isinstance(players, Iterable) and not isinstance(players, str) and not callable(players)
        listed: Any = players if several else [players]
        pairs = [(name_of(player), player) for player in listed]
    if not pairs:
        raise ValueError(f"name at least one {role}")
    by_name: dict[str, PolicyLike] = {}
    for name, player in pairs:
        spellings = (name if number == 1 else f"{name}#{number}" for number in count(1))
        by_name[next(spelling for spelling in spellings if spelling not in by_name)] = player
    return by_name
