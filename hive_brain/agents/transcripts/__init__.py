"""Reads each agent's transcripts: tokens used, what the person typed, and commands."""
