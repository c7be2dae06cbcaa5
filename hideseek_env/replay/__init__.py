"""Recordings, pictures and export."""

from hideseek_env.replay.episode import Outcome
from hideseek_env.render.pictures import picture
from hideseek_env.replay.recorder import record
from hideseek_env.replay.recording import Recording
from hideseek_env.data.run_loading import Run, load_runs
from hideseek_env.render.terminal import Display, text

__all__ = ["Display", "Outcome", "Recording", "Run", "load_runs", "picture", "record", "text"]
