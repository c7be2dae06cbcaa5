"""The file that Numba takes for every kernel's source. Any edit of it empties the disk cache."""
