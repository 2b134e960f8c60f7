"""Prints what a write did to the memories."""

from __future__ import annotations

from hive_cli.terminal.output import tell


def tell_masked(kinds: list[str]) -> None:
    """Says which kinds of credential were masked, if any."""
    if kinds:
        from hive_brain.core.secrets import HOW_TO_KEEP

        tell(f"A credential was masked and not stored: {', '.join(kinds)}. {HOW_TO_KEEP}.")


def tell_stale(ids: list[str]) -> None:
    """Says which memories have become stale, if any."""
    if ids:
        tell(f"Now stale, since they were built on it: {', '.join(ids)}")
