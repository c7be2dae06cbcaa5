"""The Bayes filter of `belief`: how moves, flares, sight, checks and catches change its probabilities."""

from typing import Any

from hideseek_env.policy_kit import FLARE_RANGE, KernelArgs, has_bit, helper, inline

from ..navigation import BOX, NOWHERE, SPOT, WALL, YARD, cell_at, is_free, own_cell
from ..navigation.breadth_first import clear_search
from ..navigation.known_map import on_map
from .bayes_filter import forget, normalise, predict, rule_out_sight, set_certain, sighting

_CERTAIN = 0.99
_PROB_FLOOR = 1e-7  # Keeps a cell possible after a flare or a check, as the motion model may be wrong.


@helper
def update_probs(team: KernelArgs, e: int, m: int, fresh: bool) -> tuple[bool, float]:
    """Returns whether there was news (a catch, a flare or a sighting), and the probability ruled out."""
    probs, tracks, here = team.probs[e, m], team.tracks[e, m], own_cell(team, e, m)
    if fresh:
        for flare in range(team.old_flares.shape[2]):
            team.old_flares[e, m, flare] = NOWHERE
        for hider in range(len(tracks)):
            _start_from_prior(team, e, m, hider)
    else:
        _rule_out_checks(team, e, m)
    news = _retire_caught(team, e, m)
    for hider in range(len(tracks) * team.respawn):
        if probs[hider, here] > _CERTAIN:  # The member has caught that hider, who respawns anywhere.
            _spread_evenly(team, e, m, hider)
            news = True
    if not fresh:
        tail = 0
        for hider in range(len(tracks)):
            for _ in range(team.hider_speed):
                tail = predict(team, e, m, probs[hider], tracks[hider], tail, team.hider_vision + 1)
        clear_search(team.search, tail)
    news |= _explain_flares(team, e, m)
    seen = 0 if team.objects else _note_sightings(team, e, m)
    cleared = 0.0
    for hider in range(len(tracks)):
        if tracks[hider].high and not has_bit(seen, hider):
            rule_out_sight(team, e, m, probs[hider], SPOT)
            if not team.objects:
                probs[hider, here] = 0
            left = normalise(probs[hider], tracks[hider])
            cleared += 1 - left
            if not left:
                _start_over(team, e, m, hider)
    return news or seen != 0, cleared


@inline
def _start_from_prior(team: KernelArgs, e: int, m: int, hider: int) -> None:
    _spread_evenly(team, e, m, hider)
    if len(team.prior):
        probs, prior = team.probs[e, m, hider], team.prior[team.maps[e] % len(team.prior)]
        for cell in range(len(probs)):
            probs[cell] *= prior[cell]
        if not normalise(probs, team.tracks[e, m, hider]):
            _spread_evenly(team, e, m, hider)


@inline
def _start_over(team: KernelArgs, e: int, m: int, hider: int) -> None:
    """For when the model was wrong: the hider can be anywhere out of sight, or else anywhere at all."""
    _spread_evenly(team, e, m, hider)
    rule_out_sight(team, e, m, team.probs[e, m, hider], SPOT)
    if not normalise(team.probs[e, m, hider], team.tracks[e, m, hider]):
        _spread_evenly(team, e, m, hider)


@helper
def _spread_evenly(team: KernelArgs, e: int, m: int, hider: int) -> None:
    probs, track, marks = team.probs[e, m, hider], team.tracks[e, m, hider], team.marks[e, m]
    needed = SPOT if team.objects else 0
    for cell in range(len(probs)):
        probs[cell] = marks[cell] & (WALL | YARD | BOX | needed) == needed
    track.low, track.high, track.seen, track.flared = 0, len(probs), -1, -1
    normalise(probs, track)


@inline
def _rule_out_checks(team: KernelArgs, e: int, m: int) -> None:
    for checker in range(team.checked.shape[1]):
        if team.checked[e, checker] != NOWHERE and (checker == m or team.shared_sight):
            for hider in range(team.probs.shape[2]):
                team.probs[e, m, hider, team.checked[e, checker]] *= _PROB_FLOOR * (not team.objects)


@inline
def _retire_caught(team: KernelArgs, e: int, m: int) -> bool:
    """Drops a track for each catch, and returns whether there was one.

    It picks a track that a seeker stands on, or else the one longest unseen. Later clues mend a wrong pick.
    """
    tracks = team.tracks[e, m]
    surplus = -((team.remaining[e, m, 0] * len(tracks) + 254) // 255)
    for hider in range(len(tracks)):
        surplus += tracks[hider].high > 0
    for _ in range(surplus):
        chosen, most = 0, -2.0
        for hider in range(len(tracks)):
            likelihood = -tracks[hider].seen / (team.steps[e] + 1)
            for eye in range(team.places.shape[1]):
                if eye == m or team.shared_sight:
                    likelihood += 4 * team.probs[e, m, hider, own_cell(team, e, eye)]
            if tracks[hider].high and likelihood > most:
                chosen, most = hider, likelihood
        forget(team.probs[e, m, chosen], tracks[chosen])
    return surplus > 0


@inline
def _explain_flares(team: KernelArgs, e: int, m: int) -> bool:
    """Assigns each new flare to a hider of its own, likeliest pair first. Returns whether any is new."""
    flares, old, tracks = team.flares[e], team.old_flares[e, m], team.tracks[e, m]
    burning = new = unmatched = 0
    for flare in range(len(flares)):
        known = flares[flare, 0] < 0
        burning |= (not known) << flare
        for i in range(len(old)):
            known |= old[i] == cell_at(team, flares[flare, 0], flares[flare, 1])
        new |= (not known) << flare
    for flare in range(len(flares)):
        old[flare] = cell_at(team, flares[flare, 0], flares[flare, 1])
    if new and not team.chosen_flares:  # All flares go up at once, and one may land where another lay.
        new = burning
    for hider in range(len(tracks)):
        unmatched |= (tracks[hider].high > 0) << hider
    any_new = new != 0
    while new and unmatched:
        most, best_flare, best_hider = -1.0, 0, 0
        for flare in range(len(flares)):
            for hider in range(len(tracks) * has_bit(new, flare)):
                if has_bit(unmatched, hider):
                    likelihood = _prob_near(team, team.probs[e, m, hider], flares[flare, 0], flares[flare, 1])
                    if likelihood > most:
                        most, best_flare, best_hider = likelihood, flare, hider
        _condition_on_flare(team, e, m, best_hider, flares[best_flare, 0], flares[best_flare, 1])
        new, unmatched = new ^ 1 << best_flare, unmatched ^ 1 << best_hider
    return any_new


@helper
def _prob_near(team: KernelArgs, probs: Any, row: int, col: int) -> float:
    total = 0.0
    for r in range(max(row - FLARE_RANGE, 0), min(row + FLARE_RANGE + 1, team.rows)):
        for c in range(max(col - FLARE_RANGE, 0), min(col + FLARE_RANGE + 1, team.cols)):
            total += probs[cell_at(team, r, c)]
    return total


@helper
def _condition_on_flare(team: KernelArgs, e: int, m: int, hider: int, row: int, col: int) -> None:
    """Applies Bayes' rule for a flare, which lands on any free cell near its hider with equal chance."""
    probs, track, marks = team.probs[e, m, hider], team.tracks[e, m, hider], team.marks[e, m]
    cells, found = team.flare_cells, 0
    for r in range(row - FLARE_RANGE, row + FLARE_RANGE + 1):
        for c in range(col - FLARE_RANGE, col + FLARE_RANGE + 1):
            if on_map(team, r, c) and not marks[cell_at(team, r, c)] & (WALL | YARD | BOX):
                cell = cells[found] = cell_at(team, r, c)
                team.scratch[cell] = (probs[cell] + _PROB_FLOOR) / _count_landing_cells(team, marks, r, c)
                found += 1
    if found:
        forget(probs, track)
        for i in range(found):
            probs[cells[i]], team.scratch[cells[i]] = team.scratch[cells[i]], 0
        track.low, track.high = cells[0], cells[found - 1] + 1
        track.flared = team.steps[e]
        normalise(probs, track)


@inline
def _count_landing_cells(team: KernelArgs, marks: Any, row: int, col: int) -> int:
    free = 0
    for r in range(row - FLARE_RANGE, row + FLARE_RANGE + 1):
        for c in range(col - FLARE_RANGE, col + FLARE_RANGE + 1):
            free += is_free(team, marks, r, c)
    return free


@inline
def _note_sightings(team: KernelArgs, e: int, m: int) -> int:
    """Returns the set of hiders seen. Flares do not say whose they are, so tracks may have to be swapped."""
    probs, tracks, seen = team.probs[e, m], team.tracks[e, m], 0
    for hider in range(len(tracks)):
        cell = sighting(team, e, m, hider)
        if cell < 0:
            continue
        best_track = hider
        for other in range(len(tracks)):
            better = not tracks[best_track].high or probs[other, cell] > probs[best_track, cell]
            if better and tracks[other].high and not has_bit(seen, other):
                best_track = other
        if best_track != hider:
            forget(probs[best_track], tracks[best_track])
            for i in range(tracks[hider].low, tracks[hider].high):
                probs[best_track, i] = probs[hider, i]
            tracks[best_track] = tracks[hider]
        set_certain(probs[hider], tracks[hider], cell)
        tracks[hider].seen = team.steps[e]
        seen |= 1 << hider
    return seen
