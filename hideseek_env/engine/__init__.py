"""The rules as Numba kernels over plain arrays. Nothing here is public."""
