"""AEON: workflows saved as notes, the loop that runs them, and the skills they write."""
