"""The record that a member keeps of each player it has seen: where it was, and how aggressive."""

import math
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.view import TeamView, team_of

from .base import Mind
from .compass import WAYS, alignment, points, span
from .turn import NEVER, NOWHERE, Turn

_CLOSING = 0.7  # A move closes in if it is aimed within 45 degrees of the member.


class Company(NamedTuple):
    """What a member sees in this turn. All but `caught` are [rows, labels]."""

    seen: np.ndarray
    stride: np.ndarray  # The player's last move, if both its ends were seen; otherwise 0.
    attentive: np.ndarray  # It faces the member, as it did a tick ago.
    attacking: np.ndarray  # It is an opponent, and closed in while facing the member.
    caught: np.ndarray  # The member itself has just come back elsewhere.


def blank_records(view: TeamView) -> dict[str, Any]:
    each = {
        "opponent": False,
        "last_place": 0j,
        "last_facing": 0j,
        "faced": False,
        "seen_at": NEVER,
        "attacked_at": NEVER,
        "sightings": 0,
        "attacks": 0,
    }
    labels = view.players.shape[2]
    return {"own_place": NOWHERE, **{name: np.full(labels, value) for name, value in each.items()}}


def observe(turn: Turn, mind: Mind) -> Company:
    """Brings the records up to date. Without the rule `facing`, a player faces the way it last moved."""
    players, rules, step = turn.own(turn.view.players), turn.rules, turn.step[:, None]
    seen, places = players[..., 0] >= 0, points(players)
    followed = seen & (mind.seen_at == step - 1) & (span(places - mind.last_place) <= rules.top_speed)
    stride = (places - mind.last_place) * followed
    facing = WAYS[players[..., 2]] if rules.facing else np.where(stride, stride, mind.last_facing * followed)

    to_member = turn.place[:, None] - places
    in_cone = alignment(facing, to_member) >= math.cos(math.radians(rules.view_angle / 2)) - 1e-9
    faces = seen & in_cone & (facing * to_member != 0)
    # Toward where the member stood, so that backing away does not make a pursuer look friendly.
    closes = alignment(stride, mind.own_place[:, None] - mind.last_place) > _CLOSING
    mind.opponent |= seen & (players[..., 3] != team_of(turn.view.role))
    attacking = mind.opponent & faces & closes
    caught = (mind.own_place != NOWHERE) & (span(turn.place - mind.own_place) > rules.top_speed)
    company = Company(seen, stride, faces & mind.faced & followed, attacking, caught)

    mind.own_place, mind.faced = turn.place, faces
    mind.last_place = np.where(seen, places, mind.last_place)
    mind.last_facing = np.where(seen, facing, mind.last_facing)
    mind.seen_at = np.where(seen, step, mind.seen_at)
    mind.attacked_at = np.where(attacking, step, mind.attacked_at)
    mind.sightings += seen
    mind.attacks += attacking
    return company


def aggression(attacks: np.ndarray, sightings: np.ndarray) -> np.ndarray:
    """The share of its ticks in sight in which a player attacked."""
    return attacks / np.maximum(sightings, 1)
