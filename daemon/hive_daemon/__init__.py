"""The daemon: it watches the vault, serves the API and runs the duties."""
