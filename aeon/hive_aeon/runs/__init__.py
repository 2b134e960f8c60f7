"""Running a workflow, and the record of its runs."""
