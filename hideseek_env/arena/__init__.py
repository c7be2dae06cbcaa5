"""Says who plays better: comparisons, the suite, and their tables and reports."""

from typing import TYPE_CHECKING, Any

from hideseek_env.arena.comparison import Comparison, compare
from hideseek_env.arena.suite import run_suite
from hideseek_env.arena.training_runs import TrainingRuns

__all__ = ["Comparison", "TrainingRuns", "compare", "export_play", "export_recordings", "run_suite"]

if TYPE_CHECKING:
    from hideseek_env.data.minari_export import export_play, export_recordings


def __getattr__(name: str) -> Any:
    if name not in ("export_play", "export_recordings"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hideseek_env.data import minari_export  # It plays matches, so it imports this package.

    return getattr(minari_export, name)
