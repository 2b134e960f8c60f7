"""The journal: a note in the vault for each conversation that did real work."""
