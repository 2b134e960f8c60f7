"""The `agent` step: a bounded loop in which a model works in one folder with tools."""
