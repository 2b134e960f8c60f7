"""The operations on memories: remember, evolve, forget, resolve, consolidate, list and export."""
