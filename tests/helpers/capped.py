"""Runs the product under caps on memory and processor time. They guard; they time nothing."""

import resource

MEMORY_BYTES = 1 << 30
CPU_SECONDS = 60


def caps():
    """For `preexec_fn`. A daemon inherits them from `start`."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
