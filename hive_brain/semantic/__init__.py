"""The meaning side: the embedding model, its cached vectors and the Chroma store."""
