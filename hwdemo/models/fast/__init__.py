"""Faster arithmetic for the same model: precisions, int8 kernels and worker threads."""
