"""The `memory` tool, for any agent: its arguments, its effect and its answers."""
