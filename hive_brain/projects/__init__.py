"""The repositories that people work in: their names, and their files."""
