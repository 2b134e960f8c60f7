"""Reads each agent's transcripts: the tokens used, and what was said and done."""
