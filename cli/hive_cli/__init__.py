"""The `hive-brain` command."""
