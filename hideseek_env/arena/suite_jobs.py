"""Plays a suite's matches, in this process or in several."""

import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from typing import NamedTuple

from hideseek_env.arena.match_runner import MatchResult, MatchRunner, episode_seeds
from hideseek_env.arena.suite_file import SuiteGame
from hideseek_env.policy import PolicyLike


class SuiteMatch(NamedTuple):
    title: str
    game: SuiteGame
    seeker: PolicyLike
    hider: PolicyLike


def play_all(matches: Sequence[SuiteMatch], jobs: int) -> Iterator[tuple[int, MatchResult]]:
    """Yields each match's index and result, as it finishes."""
    if min(jobs, len(matches)) <= 1:
        yield from enumerate(map(_play, matches))
        return
    for match in matches:
        try:
            pickle.dumps((match.seeker, match.hider))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(f"{match.title}: several jobs need players that pickle: {error}") from None
    # Spawned, since a user's player may have started threads that a fork would lose.
    pool = ProcessPoolExecutor(min(jobs, len(matches)), get_context("spawn"), _init_worker)
    try:
        indices = {pool.submit(_play, match): index for index, match in enumerate(matches)}
        for finished in as_completed(indices):
            yield indices[finished], finished.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _init_worker() -> None:
    """Sends a worker's prints to stderr, so that stdout holds only the result."""
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.


def _play(match: SuiteMatch) -> MatchResult:
    title, game, seeker, hider = match
    try:
        return MatchRunner(game.scenario, game.episodes).play(
            seeker, hider, episode_seeds(game.seed, game.episodes)
        )
    except ValueError as error:
        raise ValueError(f"{title}: {error}") from error
