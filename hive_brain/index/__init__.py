"""What is derived from the notes: the catalog, two keyword engines, and the indexer."""
