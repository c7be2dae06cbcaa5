"""The players of Erik van der Jagt's thesis, "Creating a 3D human-like search algorithm" (Leiden, 2024)."""
