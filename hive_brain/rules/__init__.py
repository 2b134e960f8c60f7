"""The operations on lessons: proposing, deciding, listing, and checking files against them."""
