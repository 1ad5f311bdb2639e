"""Words, Markdown and JSON with comments. Nothing here knows of pools."""
