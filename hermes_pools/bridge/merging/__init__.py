"""Merging a pool with its file in the repository, and what a machine remembers for that."""
