"""Fusion's operations; see `hive_brain.routes`."""

from hive_brain.routes import Route

ROUTES: tuple[Route, ...] = ()
