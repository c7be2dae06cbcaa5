"""The hider's filter: where the seekers can be, from sight and signals, while that says anything."""

from typing import Any

from hideseek_env.engine.bundle import Bundle
from hideseek_env.engine.jit import helper, inline

from .charts import BOX, WALL, cell_at, on_map, row_col
from .search import begin
from .tracking import forget, normalise, pin, predict, rule_out_sight, sighting


@helper
def update_threats(team: Bundle, e: int, m: int, fresh: bool) -> bool:
    """Says whether any seeker is tracked. The team's search must hold the cells round the member."""
    tracked = False
    for seeker in range(team.tracks.shape[2]):
        odds, track = team.odds[e, m, seeker], team.tracks[e, m, seeker]
        cell, signal = sighting(team, e, m, seeker), team.signals[e, seeker] + 0
        if fresh or (team.steps[e] - track.seen > team.tune.memory and not signal and team.ticks[e]):
            forget(odds, track)
        if cell >= 0:
            pin(odds, track, cell)
            track.seen = team.steps[e]
        elif signal and (signal != track.signal or not track.high):
            _enter_room(team, e, m, odds, track, signal)
        elif track.high:
            for _ in range(0 if team.preparation[e] else team.seeker_speed):
                predict(team, e, m, odds, track, team.gait)
            for other in range(track.low, track.high * (signal > 0)):
                odds[other] *= team.rooms[team.maps[e], other] in (0, signal)
            rule_out_sight(team, e, m, odds, 0)
            if not normalise(odds, track):
                forget(odds, track)
        track.signal = signal
        tracked |= track.high > 0
    return tracked


@inline
def _enter_room(team: Bundle, e: int, m: int, odds: Any, track: Any, room: int) -> None:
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
    if not normalise(odds, track):
        forget(odds, track)


@helper
def begin_from_threats(team: Bundle, e: int, m: int, search: Bundle) -> int:
    """Starts a search from each seeker's likelier cells, and gives their number."""
    tail = 0
    for seeker in range(team.tracks.shape[2]):
        odds, track, most = team.odds[e, m, seeker], team.tracks[e, m, seeker], 0.0
        for cell in range(track.low, track.high):
            most = max(most, odds[cell])
        for cell in range(track.low, track.high):
            if odds[cell] >= team.tune.likely * most:
                tail = begin(search, cell, tail)
    return tail


@inline
def threat_at(team: Bundle, e: int, m: int, cell: int) -> float:
    """How many seekers are expected on a cell."""
    total = 0.0
    for seeker in range(team.tracks.shape[2]):
        total += team.odds[e, m, seeker, cell]
    return total
