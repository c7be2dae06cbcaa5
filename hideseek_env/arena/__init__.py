"""Says who plays better: comparisons, the suite, and their tables and reports."""

from hideseek_env.arena.comparison import Comparison, compare
from hideseek_env.arena.suite import run_suite

__all__ = ["Comparison", "compare", "run_suite"]
