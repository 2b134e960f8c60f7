"""Reading and checking a workflow's note."""
