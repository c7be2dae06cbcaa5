"""Says who plays better: comparisons, the suite, and their tables and reports."""

from hideseek_env.arena.comparison import Comparison, compare
from hideseek_env.data.minari_export import export_play, export_recordings
from hideseek_env.arena.suite import run_suite
from hideseek_env.arena.training_runs import TrainingRuns

__all__ = ["Comparison", "TrainingRuns", "compare", "export_play", "export_recordings", "run_suite"]
