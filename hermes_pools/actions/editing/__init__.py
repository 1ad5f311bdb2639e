"""Editing a pool as plain text: the draft's format, which entry a changed text was, and applying the result."""
