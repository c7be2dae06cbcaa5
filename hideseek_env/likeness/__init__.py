"""Measures how human-like sets of runs are, by the measures of van der Jagt's thesis and by a classifier."""

from importlib.util import find_spec

if not all(find_spec(module) for module in ("skimage", "sklearn", "matplotlib")):
    raise ValueError("likeness needs hideseek's extra 'likeness'")

from hideseek_env.likeness.policy_runs import play_like, play_runs
from hideseek_env.likeness.result import Likeness
from hideseek_env.likeness.scoring import likeness

__all__ = ["Likeness", "likeness", "play_like", "play_runs"]
