"""Entries, operations, budgets, the stores and their history. Knows no Hermes, git or terminal."""
