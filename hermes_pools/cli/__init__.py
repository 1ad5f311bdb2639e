"""The commands. Each module parses, calls and prints."""
