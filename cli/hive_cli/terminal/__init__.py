"""Talking to the person: output, questions, signing, piped text and progress."""
