"""All that knows Numba or LLVM: compiling, caching, kernel arguments and machine operations."""
