"""Exact optimal play for one against one, with full information and alternating turns."""

from .solution import Solution, solve

__all__ = ["Solution", "solve"]
