"""Records and replays episodes. It also re-exports the public names of `render` and `data`."""

from typing import TYPE_CHECKING

from hideseek_env.moved_modules import reexports
from hideseek_env.render import Display, picture, text
from hideseek_env.replay.episode import Outcome
from hideseek_env.replay.recorder import record
from hideseek_env.replay.recording import Recording

__all__ = ["Display", "Outcome", "Recording", "Run", "load_runs", "picture", "record", "text"]

if TYPE_CHECKING:
    from hideseek_env.data.player_run import Run
    from hideseek_env.data.run_loading import load_runs
else:
    __getattr__ = reexports(
        __name__, {"Run": "hideseek_env.data.player_run", "load_runs": "hideseek_env.data.run_loading"}
    )
