"""Finding entries by their words: ranked search, and the recall of archived entries."""
