"""The adapter for coding agents other than Hermes: their hooks, and an MCP server. It does not need Hermes."""
