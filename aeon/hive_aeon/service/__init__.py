"""The operations on workflows, runs and skills, and the benchmarks."""
