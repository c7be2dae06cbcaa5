"""Learned players. A checkpoint of ours plays with NumPy alone."""
