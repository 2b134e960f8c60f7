"""AEON's operations on workflows and runs, and the benchmarks."""
