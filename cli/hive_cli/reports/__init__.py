"""Prints the replies that several commands show: lessons, memories and runs."""
