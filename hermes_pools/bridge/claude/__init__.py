"""Claude Code's own files on this machine, and their mirrors in the repository."""
