"""The daemon's process: its life, the watcher and the HTTP API."""
