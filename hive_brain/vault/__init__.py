"""The folder of notes: what is in it, what is left out, and the one way to write to it."""
