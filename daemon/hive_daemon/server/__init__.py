"""The running daemon: its life, the watcher and the HTTP application."""
