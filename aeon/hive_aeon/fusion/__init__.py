"""Finding the parts that exist already, and putting them together."""
