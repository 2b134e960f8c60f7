"""Talking to the person: output, questions, piped text and progress."""
