"""The seeker's filter: what hiders' moves, flares, sight, checks and catches do to its odds."""

from typing import Any

from hideseek_env.policy_kit import FLARE_RANGE, KernelArgs, has, helper, inline, scratch

from .charts import BOX, NOWHERE, SPOT, WALL, YARD, cell_at, is_free, on_map, place
from .search import begin, end, flood
from .tracking import forget, normalise, pin, predict, rule_out_sight, sighting

_CERTAIN = 0.99
_DOUBT = 1e-7  # Added to each cell's odds when a flare is explained, as the model of moves may be wrong.


@helper
def update_odds(team: KernelArgs, e: int, m: int, fresh: bool) -> tuple[bool, float]:
    """Says whether there was news (a catch, a flare or a sighting), and gives the odds that it ruled out."""
    odds, tracks, here = team.odds[e, m], team.tracks[e, m], place(team, e, m)
    if fresh:
        for flare in range(team.old_flares.shape[2]):
            team.old_flares[e, m, flare] = NOWHERE
        for hider in range(len(tracks)):
            _start_from_prior(team, e, m, hider)
    else:
        _rule_out_checks(team, e, m)
    news = _retire_caught(team, e, m)
    for hider in range(len(tracks) * team.respawn):
        if odds[hider, here] > _CERTAIN:  # It has stepped onto that hider, who comes back anywhere.
            _spread_evenly(team, e, m, hider)
            news = True
    if not fresh:
        tail = flood(team.search, team.exits[e, m], begin(team.search, here, 0), team.hider_vision + 1)
        for hider in range(len(tracks)):
            for _ in range(team.hider_speed):
                predict(team, e, m, odds[hider], tracks[hider], tail)
        end(team.search, tail)
    news |= _explain_flares(team, e, m)
    seen = 0 if team.objects else _note_sightings(team, e, m)
    cleared = 0.0
    for hider in range(len(tracks)):
        if tracks[hider].high and not has(seen, hider):
            rule_out_sight(team, e, m, odds[hider], SPOT)
            if not team.objects:
                odds[hider, here] = 0
            left = normalise(odds[hider], tracks[hider])
            cleared += 1 - left
            if not left:
                _start_over(team, e, m, hider)
    return news or seen != 0, cleared


@inline
def _start_from_prior(team: KernelArgs, e: int, m: int, hider: int) -> None:
    _spread_evenly(team, e, m, hider)
    if len(team.prior):
        odds, prior = team.odds[e, m, hider], team.prior[team.maps[e] % len(team.prior)]
        for cell in range(len(odds)):
            odds[cell] *= prior[cell]
        if not normalise(odds, team.tracks[e, m, hider]):
            _spread_evenly(team, e, m, hider)


@inline
def _start_over(team: KernelArgs, e: int, m: int, hider: int) -> None:
    """The model was wrong: the hider can be anywhere out of sight, or failing that anywhere."""
    _spread_evenly(team, e, m, hider)
    rule_out_sight(team, e, m, team.odds[e, m, hider], SPOT)
    if not normalise(team.odds[e, m, hider], team.tracks[e, m, hider]):
        _spread_evenly(team, e, m, hider)


@helper
def _spread_evenly(team: KernelArgs, e: int, m: int, hider: int) -> None:
    odds, track, marks = team.odds[e, m, hider], team.tracks[e, m, hider], team.marks[e, m]
    needed = SPOT if team.objects else 0
    for cell in range(len(odds)):
        odds[cell] = marks[cell] & (WALL | YARD | BOX | needed) == needed
    track.low, track.high, track.seen, track.flared = 0, len(odds), -1, -1
    normalise(odds, track)


@inline
def _rule_out_checks(team: KernelArgs, e: int, m: int) -> None:
    for checker in range(team.checked.shape[1]):
        if team.checked[e, checker] != NOWHERE and (checker == m or team.shared_sight):
            for hider in range(team.odds.shape[2]):
                team.odds[e, m, hider, team.checked[e, checker]] *= _DOUBT * (not team.objects)


@inline
def _retire_caught(team: KernelArgs, e: int, m: int) -> bool:
    """Drops a track for each catch: one that it was upon, else the one longest unseen. Clues mend errors."""
    tracks = team.tracks[e, m]
    spare = -((team.remaining[e, m, 0] * len(tracks) + 254) // 255)
    for hider in range(len(tracks)):
        spare += tracks[hider].high > 0
    for _ in range(spare):
        chosen, most = 0, -2.0
        for hider in range(len(tracks)):
            likely = -tracks[hider].seen / (team.steps[e] + 1)
            for eye in range(team.places.shape[1]):
                if eye == m or team.shared_sight:
                    likely += 4 * team.odds[e, m, hider, place(team, e, eye)]
            if tracks[hider].high and likely > most:
                chosen, most = hider, likely
        forget(team.odds[e, m, chosen], tracks[chosen])
    return spare > 0


@inline
def _explain_flares(team: KernelArgs, e: int, m: int) -> bool:
    """Gives each new flare to a hider, the likeliest pair first. A hider shoots one at most."""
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
    if new and not team.chosen_flares:  # They all go up at once, and one may land where another lay.
        new = burning
    for hider in range(len(tracks)):
        unmatched |= (tracks[hider].high > 0) << hider
    any_new = new != 0
    while new and unmatched:
        most, best_flare, best_hider = -1.0, 0, 0
        for flare in range(len(flares)):
            for hider in range(len(tracks) * has(new, flare)):
                if has(unmatched, hider):
                    likely = _odds_near(team, team.odds[e, m, hider], flares[flare, 0], flares[flare, 1])
                    if likely > most:
                        most, best_flare, best_hider = likely, flare, hider
        _confine(team, e, m, best_hider, flares[best_flare, 0], flares[best_flare, 1])
        new, unmatched = new ^ 1 << best_flare, unmatched ^ 1 << best_hider
    return any_new


@helper
def _odds_near(team: KernelArgs, odds: Any, row: int, col: int) -> float:
    total = 0.0
    for r in range(max(row - FLARE_RANGE, 0), min(row + FLARE_RANGE + 1, team.rows)):
        for c in range(max(col - FLARE_RANGE, 0), min(col + FLARE_RANGE + 1, team.cols)):
            total += odds[cell_at(team, r, c)]
    return total


@helper
def _confine(team: KernelArgs, e: int, m: int, hider: int, row: int, col: int) -> None:
    """Bayes' rule for a flare: it lands on any of the free cells near its hider alike."""
    odds, track, marks = team.odds[e, m, hider], team.tracks[e, m, hider], team.marks[e, m]
    cells, found = scratch(), 0
    for r in range(row - FLARE_RANGE, row + FLARE_RANGE + 1):
        for c in range(col - FLARE_RANGE, col + FLARE_RANGE + 1):
            if on_map(team, r, c) and not marks[cell_at(team, r, c)] & (WALL | YARD | BOX):
                cell = cells[found] = cell_at(team, r, c)
                team.spare[cell] = (odds[cell] + _DOUBT) / _landings(team, marks, r, c)
                found += 1
    if found:
        forget(odds, track)
        for i in range(found):
            odds[cells[i]], team.spare[cells[i]] = team.spare[cells[i]], 0
        track.low, track.high = cells[0], cells[found - 1] + 1
        track.flared = team.steps[e]
        normalise(odds, track)


@inline
def _landings(team: KernelArgs, marks: Any, row: int, col: int) -> int:
    free = 0
    for r in range(row - FLARE_RANGE, row + FLARE_RANGE + 1):
        for c in range(col - FLARE_RANGE, col + FLARE_RANGE + 1):
            free += is_free(team, marks, r, c)
    return free


@inline
def _note_sightings(team: KernelArgs, e: int, m: int) -> int:
    """Gives the set of hiders seen. Flares do not say whose they are, so tracks may have to change places."""
    odds, tracks, seen = team.odds[e, m], team.tracks[e, m], 0
    for hider in range(len(tracks)):
        cell = sighting(team, e, m, hider)
        if cell < 0:
            continue
        twin = hider
        for other in range(len(tracks)):
            better = not tracks[twin].high or odds[other, cell] > odds[twin, cell]
            if better and tracks[other].high and not has(seen, other):
                twin = other
        if twin != hider:
            forget(odds[twin], tracks[twin])
            for i in range(tracks[hider].low, tracks[hider].high):
                odds[twin, i] = odds[hider, i]
            tracks[twin] = tracks[hider]
        pin(odds[hider], tracks[hider], cell)
        tracks[hider].seen = team.steps[e]
        seen |= 1 << hider
    return seen
