"""Entries, budgets, the store, the history and the writes that wait. Nothing here knows of folders or git."""
