"""Switches off the telemetry of native libraries, which take that only from the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_SWITCHES = {"ORT_DISABLE_TELEMETRY": "1", "HF_XET_TELEMETRY_ENABLED": "0"}


@contextmanager
def without_telemetry() -> Iterator[None]:
    """Switch it off for a block that starts ONNX Runtime or a download, and for that alone."""
    # Past `os.environ`, which other threads may be copying.
    for name, value in _SWITCHES.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        for name in _SWITCHES:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)
