"""The Bayes filter of `evader`: where the seekers can be, going by sight, signals and moved boxes."""

from typing import Any

import numpy as np

from hideseek_env.policy_kit import KernelArgs, helper, inline, lanes, pop_bit

from ..navigation import BOX, NOWHERE, WALL, cell_at, is_free, own_cell, row_col
from ..navigation.breadth_first import add_start, clear_search, search_from
from ..navigation.known_map import Rectangle, known_box, on_map
from .bayes_filter import forget, normalise, predict, rule_out_sight, set_certain, sighting

_MEMORY_TICKS = 20  # Ticks after which an unseen seeker could be anywhere.
_LIKELY = 0.3  # A likely cell has at least this share of the probability of the likeliest.
_ALARM = 0.01  # The hider flees if a seeker is nearby with more than this probability.


@helper
def track_seekers(team: KernelArgs, e: int, m: int, fresh: bool) -> bool:
    """Updates the member's tracks, and returns whether a seeker may be nearby."""
    moved_box = team.members[e, m].moved_box + 0 if team.ticks[e] and not fresh else NOWHERE
    calm = moved_box == NOWHERE
    for seeker in range(team.tracks.shape[2]):
        is_tracked = team.tracks[e, m, seeker].high or team.signals[e, seeker]
        calm &= not is_tracked and sighting(team, e, m, seeker) < 0
    if calm:
        return False
    near = search_from(team.search, team.exits[e, m], own_cell(team, e, m), team.nearby_range)
    tracked, alarm = False, 0.0
    for seeker in range(team.tracks.shape[2]):
        probs, track = team.probs[e, m, seeker], team.tracks[e, m, seeker]
        cell, signal = sighting(team, e, m, seeker), team.signals[e, seeker] + 0
        if fresh or (min(team.steps[e] - track.seen, team.ticks[e]) > _MEMORY_TICKS and not signal):
            forget(probs, track)
        if cell >= 0:
            set_certain(probs, track, cell)
            track.seen = team.steps[e]
        elif signal and (signal != track.signal or not track.high):
            _enter_room(team, e, m, probs, track, signal)
        elif track.high:
            for _ in range(0 if team.preparation[e] else team.seeker_top_speed):
                predict(team, e, m, probs, track, near, team.nearby_range)
            for other in range(track.low, track.high * (signal > 0)):
                probs[other] *= team.rooms[team.maps[e], other] in (0, signal)
            rule_out_sight(team, e, m, probs, 0)
            normalise(probs, track)
        if moved_box != NOWHERE and not tracked and not track.high:
            _suspect_seeker_at_box(team, e, m, probs, track, known_box(team, e, m, moved_box))
        track.signal = signal
        tracked |= track.high > 0
        alarm += cell >= 0
    for i in range(near):
        alarm += expected_seekers(team, e, m, team.search.queue[i])
    clear_search(team.search, near)
    return alarm > _ALARM


@inline
def _enter_room(team: KernelArgs, e: int, m: int, probs: Any, track: Any, room: int) -> None:
    """The seeker has just come through one of the room's doorways."""
    rooms, marks = team.rooms[team.maps[e]], team.marks[e, m]
    forget(probs, track)
    for cell in range(len(probs)):
        if not rooms[cell] and not marks[cell] & (WALL | BOX):
            row, col = row_col(team, cell)
            for i in range(9):
                r, c = row - 1 + i // 3, col - 1 + i % 3
                if on_map(team, r, c) and rooms[cell_at(team, r, c)] == room:
                    probs[cell_at(team, r, c)] = 1
    track.low, track.high = 0, len(probs)
    normalise(probs, track)


@inline
def _suspect_seeker_at_box(team: KernelArgs, e: int, m: int, probs: Any, track: Any, box: Rectangle) -> None:
    """A box that the member sees has moved, so a seeker may be behind it."""
    track.low, track.high, track.seen = 0, len(probs), team.steps[e]
    for row in range(box[0] - 1, box[2] + 2):
        for col in range(box[1] - 1, box[3] + 2):
            beside = box[0] <= row <= box[2] or box[1] <= col <= box[3]
            if beside and is_free(team, team.marks[e, m], row, col):
                probs[cell_at(team, row, col)] = 1
    rule_out_sight(team, e, m, probs, 0)
    normalise(probs, track)


@helper
def add_likely_seeker_cells(team: KernelArgs, e: int, m: int, search: KernelArgs) -> int:
    """Makes each seeker's likely cells the starts of a search, and returns their number."""
    tail = 0
    for seeker in range(team.tracks.shape[2]):
        probs, track = team.probs[e, m, seeker], team.tracks[e, m, seeker]
        most = lanes.repeat(np.float32(0), 8)
        for cell in range(track.low & ~7, track.high, 8):
            most = lanes.where(lanes.load(probs, cell, 8) > most, lanes.load(probs, cell, 8), most)
        least = _LIKELY * lanes.greatest(most)
        for cell in range(track.low & ~7, track.high, 8):
            likely = lanes.to_bits(lanes.convert(lanes.load(probs, cell, 8), np.float64) >= least)
            while likely:
                i, likely = pop_bit(likely)
                tail = add_start(search, cell + i, tail)
    return tail


@inline
def expected_seekers(team: KernelArgs, e: int, m: int, cell: int) -> float:
    """How many seekers are expected on a cell."""
    total = 0.0
    for seeker in range(team.tracks.shape[2]):
        total += team.probs[e, m, seeker, cell]
    return total
