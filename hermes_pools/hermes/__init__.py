"""The adapter for Hermes sessions, and the only code that imports Hermes."""
