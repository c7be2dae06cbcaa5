"""Learned players: training needs the extra `train`, and playing needs only NumPy."""
