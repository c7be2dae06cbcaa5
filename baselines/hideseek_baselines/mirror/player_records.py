"""What each member remembers of the players that it has seen: where they were, and how aggressive."""

import math
from typing import Any, NamedTuple

import numpy as np

from hideseek_env.view import TeamView, team_of

from .directions import DIRECTIONS, cosine, step_length, to_complex
from .numpy_policy import Memory
from .team_turn import NEVER, NOWHERE, Turn

_APPROACH_COSINE = 0.7  # A move closes in if it is aimed within 45 degrees of the member.


class Percepts(NamedTuple):
    """What each member perceives in this turn. All but `caught` are [rows, labels]."""

    seen: np.ndarray
    last_move: np.ndarray  # The player's last move, if both its ends were seen; otherwise 0.
    attentive: np.ndarray  # It faces the member, as it did a tick ago.
    attacking: np.ndarray  # It is an opponent, and closed in while facing the member.
    caught: np.ndarray  # The member itself was just caught, and has respawned elsewhere.


def initial_records(view: TeamView) -> dict[str, Any]:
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


def observe(turn: Turn, memory: Memory) -> Percepts:
    """Updates the records. Without the rule `facing`, a player faces the way that it last moved."""
    players, rules, step = turn.own(turn.view.players), turn.rules, turn.step[:, None]
    seen, places = players[..., 0] >= 0, to_complex(players)
    moved = places - memory.last_place
    followed = seen & (memory.seen_at == step - 1) & (step_length(moved) <= rules.top_speed)
    last_move, last_facing = moved * followed, memory.last_facing * followed
    facing = DIRECTIONS[players[..., 2]] if rules.facing else np.where(last_move, last_move, last_facing)

    to_member = turn.place[:, None] - places
    in_cone = cosine(facing, to_member) >= math.cos(math.radians(rules.view_angle / 2)) - 1e-9
    faces = seen & in_cone & (facing * to_member != 0)
    # Uses the member's previous cell, so that backing away does not make a pursuer look friendly.
    closes = cosine(last_move, memory.own_place[:, None] - memory.last_place) > _APPROACH_COSINE
    memory.opponent |= seen & (players[..., 3] != team_of(turn.view.role))
    attacking = memory.opponent & faces & closes
    caught = (memory.own_place != NOWHERE) & (step_length(turn.place - memory.own_place) > rules.top_speed)
    percepts = Percepts(seen, last_move, faces & memory.faced & followed, attacking, caught)

    memory.own_place, memory.faced = turn.place, faces
    memory.last_place = np.where(seen, places, memory.last_place)
    memory.last_facing = np.where(seen, facing, memory.last_facing)
    memory.seen_at = np.where(seen, step, memory.seen_at)
    memory.attacked_at = np.where(attacking, step, memory.attacked_at)
    memory.sightings += seen
    memory.attacks += attacking
    return percepts


def aggression(attacks: np.ndarray, sightings: np.ndarray) -> np.ndarray:
    """Returns the share of its ticks in sight in which a player attacked."""
    return attacks / np.maximum(sightings, 1)
