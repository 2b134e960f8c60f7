"""Flags that two commands have in common, and the request that each set stands for."""
