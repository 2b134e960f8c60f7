"""Typed memories as a whole: which of them hold, and how they relate."""
