"""From a question to ranked hits and an answer pack."""
