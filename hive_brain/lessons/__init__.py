"""Lessons, the team's rules: their notes, scopes and signatures, and which are in force."""
