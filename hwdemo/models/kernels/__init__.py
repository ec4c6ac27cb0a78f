"""The int8 path's work between matrix products. Numba compiles it on first use, and caches the result."""
