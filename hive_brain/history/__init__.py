"""What is taken from agents' past conversations: counters, what was typed, and commands."""
