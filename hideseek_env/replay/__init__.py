"""Recordings of episodes. It also offers the names of `render` and `data` that belong with them."""

from typing import TYPE_CHECKING, Any

from hideseek_env.data.player_run import Run
from hideseek_env.render import Display, picture, text
from hideseek_env.replay.episode import Outcome
from hideseek_env.replay.recorder import record
from hideseek_env.replay.recording import Recording

__all__ = ["Display", "Outcome", "Recording", "Run", "load_runs", "picture", "record", "text"]

if TYPE_CHECKING:
    from hideseek_env.data.run_loading import load_runs


def __getattr__(name: str) -> Any:
    if name != "load_runs":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hideseek_env.data.run_loading import load_runs  # It reads recordings, so it imports this package.

    return load_runs
