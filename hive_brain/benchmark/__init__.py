"""Measurements that users can run on their own vault."""
