"""Searching by meaning: the embedding model, its cached vectors and the Chroma store."""
