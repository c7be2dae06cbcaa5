"""Plays the matches of a comparison or a suite, in this process or in several."""

import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from multiprocessing import get_context
from typing import Any, NamedTuple

from hideseek_env.arena.match_runner import MatchResult, MatchRunner, episode_seeds
from hideseek_env.errors import prefixed_errors, whole_number
from hideseek_env.policy import PolicyLike
from hideseek_env.progress import progress_reporter
from hideseek_env.scenarios import Scenario

_POLL_SECONDS = 0.2

_episodes_ended: Any = None  # In a worker: its count for each match, which the first process reads.


class Pairing(NamedTuple):
    """A match that is yet to be played."""

    title: str
    scenario: Scenario
    seed: int
    episodes: int
    seeker: PolicyLike
    hider: PolicyLike


def checked_jobs(jobs: int) -> int:
    return whole_number(jobs, "jobs", 1, 61)  # Windows allows no more.


def play_all(pairings: Sequence[Pairing], jobs: int, progress: bool) -> list[MatchResult]:
    """Each match is played whole and on new envs, so its result does not depend on `jobs`."""
    with progress_reporter("episodes", sum(each.episodes for each in pairings), progress) as advance:
        if (workers := min(jobs, len(pairings))) > 1:
            return _play_in_workers(pairings, workers, advance)
        return [_play(each, advance) for each in pairings]


def _play_in_workers(
    pairings: Sequence[Pairing], workers: int, advance: Callable[[int], None]
) -> list[MatchResult]:
    for each in pairings:
        for what, sent in (("players", (each.seeker, each.hider)), ("rules", each.scenario)):
            try:
                pickle.dumps(sent)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise ValueError(f"{each.title}: several jobs need {what} that pickle: {error}") from None
    context = get_context("spawn")  # A user's player may have started threads that a fork would lose.
    ended, reported = context.RawArray("q", len(pairings)), 0
    pool = ProcessPoolExecutor(workers, context, _init_worker, (ended,))
    try:
        futures = [pool.submit(_play_and_count, *each) for each in enumerate(pairings)]
        pending = set(futures)
        while pending:
            finished, pending = wait(pending, _POLL_SECONDS)
            for future in finished:
                future.result()  # Raises a match's error now, so that no more matches begin.
            advance((total := sum(ended)) - reported)
            reported = total
        return [future.result() for future in futures]
    except BrokenExecutor as error:
        raise ValueError(
            "a job's process ended abruptly. It may have run out of memory, or failed to import a player, "
            "as it does one defined in a notebook or in a script without `if __name__ == '__main__':`. "
            "One job needs no other process"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _init_worker(episodes_ended: Any) -> None:
    global _episodes_ended
    _episodes_ended = episodes_ended
    sys.stdout = sys.stderr  # Stdout holds only the result, whatever a player prints.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.


def _play_and_count(index: int, pairing: Pairing) -> MatchResult:
    def count(episodes: int) -> None:
        _episodes_ended[index] += episodes

    return _play(pairing, count)


def _play(pairing: Pairing, advance: Callable[[int], None]) -> MatchResult:
    title, scenario, seed, episodes, seeker, hider = pairing
    with prefixed_errors(title):
        return MatchRunner(scenario, episodes).play(seeker, hider, episode_seeds(seed, episodes), advance)
