"""The context index: everything that an agent could use for a task."""
