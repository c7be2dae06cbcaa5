"""Plays a suite's matches, in this process or in several."""

import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from typing import NamedTuple

from hideseek_env.arena.match_runner import Episodes, MatchRunner, episode_seeds
from hideseek_env.arena.suite_file import Game
from hideseek_env.policy import PolicyLike


class Fixture(NamedTuple):
    title: str
    game: Game
    seeker: PolicyLike
    hider: PolicyLike


def play_all(fixtures: Sequence[Fixture], jobs: int) -> Iterator[tuple[int, Episodes]]:
    """Each fixture's index and episodes, as it finishes."""
    if min(jobs, len(fixtures)) <= 1:
        yield from enumerate(map(_play, fixtures))
        return
    for fixture in fixtures:
        try:
            pickle.dumps((fixture.seeker, fixture.hider))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(f"{fixture.title}: several jobs need players that pickle: {error}") from None
    # Spawned, since a user's player may have started threads that a fork would lose.
    pool = ProcessPoolExecutor(min(jobs, len(fixtures)), get_context("spawn"), _quieten)
    try:
        indices = {pool.submit(_play, fixture): index for index, fixture in enumerate(fixtures)}
        for finished in as_completed(indices):
            yield indices[finished], finished.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _quieten() -> None:
    """What players print in a worker stays out of the result."""
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.


def _play(fixture: Fixture) -> Episodes:
    title, game, seeker, hider = fixture
    try:
        return MatchRunner(game.scenario, game.episodes).play(
            seeker, hider, episode_seeds(game.seed, game.episodes)
        )
    except ValueError as error:
        raise ValueError(f"{title}: {error}") from error
