"""The hider's filter: where the seekers can be, from sight and signals, while that says anything."""

from typing import Any

from hideseek_env.policy_kit import KernelArgs, helper, inline

from .charts import BOX, NOWHERE, WALL, Rectangle, cell_at, is_free, known_box, on_map, place, row_col
from .search import begin, end, flood
from .tracking import forget, normalise, pin, predict, rule_out_sight, sighting

_MEMORY = 20  # Ticks after which an unseen seeker could be anywhere.
_LIKELY = 0.3  # A likelier cell has at least this share of the odds of the likeliest.
_ALARM = 0.01  # The odds of a seeker nearby that put a hider to flight.


@helper
def update_threats(team: KernelArgs, e: int, m: int, fresh: bool) -> bool:
    """Says whether a seeker may be nearby."""
    handled = team.minds[e, m].moved_box + 0 if team.ticks[e] and not fresh else NOWHERE
    calm = handled == NOWHERE
    for seeker in range(team.tracks.shape[2]):
        calm &= (
            not (team.tracks[e, m, seeker].high or team.signals[e, seeker])
            and sighting(team, e, m, seeker) < 0
        )
    if calm:
        return False
    near = flood(team.search, team.exits[e, m], begin(team.search, place(team, e, m), 0), team.nearby_range)
    tracked, alarm = False, 0.0
    for seeker in range(team.tracks.shape[2]):
        odds, track = team.odds[e, m, seeker], team.tracks[e, m, seeker]
        cell, signal = sighting(team, e, m, seeker), team.signals[e, seeker] + 0
        if fresh or (min(team.steps[e] - track.seen, team.ticks[e]) > _MEMORY and not signal):
            forget(odds, track)
        if cell >= 0:
            pin(odds, track, cell)
            track.seen = team.steps[e]
        elif signal and (signal != track.signal or not track.high):
            _enter_room(team, e, m, odds, track, signal)
        elif track.high:
            for _ in range(0 if team.preparation[e] else team.seeker_top_speed):
                predict(team, e, m, odds, track, near)
            for other in range(track.low, track.high * (signal > 0)):
                odds[other] *= team.rooms[team.maps[e], other] in (0, signal)
            rule_out_sight(team, e, m, odds, 0)
            normalise(odds, track)
        if handled != NOWHERE and not tracked and not track.high:
            _suspect(team, e, m, odds, track, known_box(team, e, m, handled))
        track.signal = signal
        tracked |= track.high > 0
        alarm += cell >= 0
    for i in range(near):
        alarm += threat_at(team, e, m, team.search.queue[i])
    end(team.search, near)
    return alarm > _ALARM


@inline
def _enter_room(team: KernelArgs, e: int, m: int, odds: Any, track: Any, room: int) -> None:
    """The seeker has just come through one of the room's doorways."""
    rooms, marks = team.rooms[team.maps[e]], team.marks[e, m]
    forget(odds, track)
    for cell in range(len(odds)):
        if not rooms[cell] and not marks[cell] & (WALL | BOX):
            row, col = row_col(team, cell)
            for i in range(9):
                r, c = row - 1 + i // 3, col - 1 + i % 3
                if on_map(team, r, c) and rooms[cell_at(team, r, c)] == room:
                    odds[cell_at(team, r, c)] = 1
    track.low, track.high = 0, len(odds)
    normalise(odds, track)


@inline
def _suspect(team: KernelArgs, e: int, m: int, odds: Any, track: Any, box: Rectangle) -> None:
    """A box that the member sees has moved, so a seeker may be behind it."""
    track.low, track.high, track.seen = 0, len(odds), team.steps[e]
    for row in range(box[0] - 1, box[2] + 2):
        for col in range(box[1] - 1, box[3] + 2):
            beside = box[0] <= row <= box[2] or box[1] <= col <= box[3]
            if beside and is_free(team, team.marks[e, m], row, col):
                odds[cell_at(team, row, col)] = 1
    rule_out_sight(team, e, m, odds, 0)
    normalise(odds, track)


@helper
def begin_from_threats(team: KernelArgs, e: int, m: int, search: KernelArgs) -> int:
    """Starts a search from each seeker's likelier cells, and gives their number."""
    tail = 0
    for seeker in range(team.tracks.shape[2]):
        odds, track, most = team.odds[e, m, seeker], team.tracks[e, m, seeker], 0.0
        for cell in range(track.low, track.high):
            most = max(most, odds[cell])
        for cell in range(track.low, track.high):
            if odds[cell] >= _LIKELY * most:
                tail = begin(search, cell, tail)
    return tail


@inline
def threat_at(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """How many seekers are expected on a cell."""
    total = 0.0
    for seeker in range(team.tracks.shape[2]):
        total += team.odds[e, m, seeker, cell]
    return total
