"""Reading words: the analyzer for every language, and all that knows English."""
