"""The conversations that history keeps, and their store."""
