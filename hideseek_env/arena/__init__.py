"""Says who plays better: comparisons, the suite, and their tables and reports."""

from hideseek_env.arena.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
