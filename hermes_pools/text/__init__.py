"""Words, Markdown, and settings files that keep their comments. Nothing here knows of pools."""
