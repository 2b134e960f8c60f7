"""Shared memory for people and their coding agents, kept in an Obsidian vault."""

__version__ = "0.1.0"
