"""The int8 path's work between matrix matmuls. Numba compiles it on first use, and caches the result."""
