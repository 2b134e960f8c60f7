"""Turning what the vault knows into SKILL.md files that agents can follow."""
