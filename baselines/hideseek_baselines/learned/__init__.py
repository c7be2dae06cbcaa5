"""Plays trained networks. Our own checkpoints need only NumPy and SciPy, not torch."""
