"""Finding what exists already for a task: parts to use, code to reuse, a workflow of parts."""
