"""Threads, kernels, devices, and the cache on disk."""
