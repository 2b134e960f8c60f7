"""The places where `assimilate` looks, and what it keeps of each search."""
